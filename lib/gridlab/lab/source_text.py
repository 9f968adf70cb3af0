"""Moving to labkit.source."""

from labkit.source import STANDALONE_ID as STANDALONE_ID
from labkit.source import STANDALONE_MARK as STANDALONE_MARK
from labkit.source import bare as bare
from labkit.source import bindings as bindings
from labkit.source import definitions as definitions
from labkit.source import essence as essence
from labkit.source import global_names as global_names
from labkit.source import is_cut_short as is_cut_short
from labkit.source import same as same
from labkit.source import statements as statements
from labkit.source import without_writefile as without_writefile
from labkit.source import words as words
from labkit.source import written_file as written_file
