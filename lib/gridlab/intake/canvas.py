"""Canvas's names, which many a plain file resembles: how to read them, and whether to."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from statistics import median

from gridlab.intake.clues import Clues
from gridlab.intake.names import Name, readings
from gridlab.intake.parcels import Parcel, one_or_two

Named = tuple[Parcel, Name]

_SUBJECTS = "cs|cse|csc|csci|cosc|comp|compsci|cis|ece|eng|engr|math|maths|stat|stats|phys|chem|data|info|lab|hw|week"


def read_names(parcels: list[Parcel], clues: Clues) -> list[Named]:
    """Where a name has more than two numbers in a row, the roster or the rest of the class tells which are Canvas's."""
    found = [(parcel, names) for parcel in parcels if (names := readings(parcel.name, "canvas"))]
    numbers = [int(names[0].when) for _, names in found if len(names) == 1 and names[0].when]
    usual = median(numbers) if numbers else 0

    def fit(name: Name) -> tuple[bool, bool]:
        return clues.knows_from_canvas(name.name, name.id), usual / 3 < int(name.when or 0) < usual * 3

    return [(parcel, max(names, key=fit)) for parcel, names in found]


def is_canvas(named: list[Named], others: int, clues: Clues) -> bool:
    """`others` counts the work that is not so named. Raises if one student may be made of what is several."""
    # In a plain folder a student's helper.py has the number of their notebook. Canvas gives it one of its own.
    numbers = {name.when for parcel, name in named if parcel.has_work}
    helped = {name.id for _, name in named if name.file.endswith(".py") and name.when not in numbers}
    named = [(parcel, name) for parcel, name in named if parcel.has_work] or named
    names = [name for _, name in named]
    users = {name.id for name in names}
    known = {name.id for name in names if clues.knows_from_canvas(name.name, name.id)}
    known_otherwise = sum(clues.knows(parcel.stem) or clues.knows(name.when) for parcel, name in named)
    if any("LATE" in name.late or name.id.startswith("anon_") for name in names):
        return True
    if known_otherwise > len(known) and 2 * known_otherwise >= len(named):
        return False
    if not known and all(map(_starts_with_course_code, names)):
        return False
    # Canvas writes one word in lower case. Names that were retyped as StudentA pass only if every file has one.
    if all(name.name.isupper() or " " in name.name or (others and name.name != name.name.lower()) for name in names):
        return False
    piles: dict[object, list[Named]] = defaultdict(list)
    for parcel, name in named:
        piles[parcel.above, name.id].append((parcel, name))
    shared = [pile for pile in piles.values() if len({name.name for _, name in pile}) > 1]
    if 2 * sum(map(len, shared)) > len(named):  # No user has two names.
        return False
    doubtful = [pile for pile in piles.values() if _may_be_several(pile, clues.notebooks)]
    doubtful = [pile for pile in doubtful if len(pile) > 2 or pile[0][1].id not in helped]
    outweighed = len({name.name for name in names}) > 2 * sum(len(pile) - 1 for pile in doubtful)
    if not shared and (outweighed or 2 * len(known) >= len(users)):
        return True
    (first, name), (second, _), *_ = (shared or doubtful)[0]
    raise one_or_two(first, second, name.id, "canvas")


def first_name(file: str, known: Collection[str]) -> str:
    """Canvas calls a second lab.ipynb lab-1.ipynb."""
    first = re.sub(r"-(\d+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=\.\w+$)", "", file)
    return first if first in known else file


def _starts_with_course_code(name: Name) -> bool:
    """As cs_101_20301234_lab.ipynb does. A Canvas with that many files has few users with so low a number."""
    is_short = len(name.name) <= 4 and len(name.id) <= 3 and len(name.when) >= 7
    return is_short or bool(re.fullmatch(_SUBJECTS, name.name))


def _may_be_several(pile: list[Named], notebooks: Sequence[str]) -> bool:
    """One user's files that Canvas would have renamed, or are too many, or bear a name as short as a course's code."""
    files = [name.file for _, name in pile]
    if len(set(files)) < len(files):
        return True
    spare = len({first_name(file, {*files, *notebooks}) for file in files}) - len(notebooks)
    return spare > 1 or (spare == 1 and len(pile[0][1].name) <= 4)
