"""One module to an LMS, with all that concerns it, and the class lists and dates that they export."""

from gridlab.lms.base import Lms
from gridlab.lms.blackboard import Blackboard
from gridlab.lms.brightspace import Brightspace
from gridlab.lms.canvas import Canvas
from gridlab.lms.moodle import Moodle

# Each is asked in turn whether a table is its export, and Blackboard's is the least telling.
SYSTEMS: dict[str, Lms] = {lms.name: lms for lms in (Moodle(), Canvas(), Brightspace(), Blackboard())}
