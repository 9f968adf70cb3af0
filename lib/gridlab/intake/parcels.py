"""Where in a download the students begin. A folder or zip is either one student's, or is opened to find several."""

import re
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field

from gridlab.errors import GridlabError
from gridlab.intake.clues import Clues
from gridlab.intake.files import DOWNLOAD, SUBMISSION, File, in_zip, printable
from gridlab.intake.names import readings, source_of
from gridlab.lms.spelling import words

_MAX_DEPTH = 6
_ENDINGS = re.compile(r"(\.ipynb)?(\.tar)?\.[^.]*$", re.IGNORECASE)
_CLASS_FOLDER = re.compile(
    r"(late[\W_]*)?(submitted|(re)?submissions|downloads?|uploads|inbox)|late|"
    r"(sec|section|class|tutorial)([\W_]+\w+|\d+|[a-z])?|(week|lab|hw|homework|assignment|batch)[\W_]*\d\d?"
)
_STUDENT_NUMBER = re.compile(r"[a-z]\d{3,}|[a-zA-Z]{0,4}\d{6,}[a-zA-Z]?")  # But not cs101, a room or a year.
# What students call their own files and folders.
_WORK_WORDS = (
    "answers?|assignment|attempt|backup|copy|draft|ex|exercise|final|fixed|homework|hw|lab|main|mine|my|new|notebook|notes|"
    "of|old|part|problem|q|question|scratch|solutions?|submission|task|tests?|untitled|v|version|work"
)


@dataclass(frozen=True)
class Parcel:
    """A file, or a folder with all that is in it, from one sender. What lies inside says nothing of who that is."""

    name: str
    above: tuple[str, ...]  # The folders and zips that were opened to reach it.
    files: list[File]  # Their parts start with its name.
    has_work: bool

    @property
    def is_folder(self) -> bool:
        return len(self.files[0].parts) > 1

    @property
    def stem(self) -> str:
        return (self.name if self.is_folder else _ENDINGS.sub("", self.name)).strip() or self.name


@dataclass
class _Outline:
    """The notebooks and zips in a parcel, by name alone."""

    name: str
    stem: str
    children: list["_Outline"] = field(default_factory=list)
    is_domain: bool = False  # As CAMPUS is in CAMPUS\s001/.


@dataclass(frozen=True)
class _Neighbours:
    """What the parcels that are plainly one student's tell of the others."""

    exist: bool
    shapes: set[str]
    names: set[str]


def find_parcels(
    files: list[File], clues: Clues, stack: ExitStack, zipped: bool, above: tuple[str, ...] = ()
) -> list[Parcel]:
    """The download's parcels, with every folder or zip of several students replaced by what it holds."""
    parcels = _parcels(files, above)
    if any(parcel.name == clues.lab for parcel in parcels):
        parcels = [parcel for parcel in parcels if parcel.name not in clues.other_labs]
    alone = sum(parcel.has_work for parcel in parcels) <= 1
    outlines = [_outline(parcel, alone) for parcel in parcels]
    outlines = [o for o, parcel in zip(outlines, parcels) if parcel.has_work or o.children or source_of(o.name)]
    opened = _classes(outlines, clues, zipped) if len(above) < _MAX_DEPTH else set()
    found = []
    for parcel in parcels:
        if parcel.name in opened:
            inside = _inside(parcel, True, stack)
            found += find_parcels(inside, clues, stack, zipped or not parcel.is_folder, (*above, parcel.stem))
        else:
            found.append(parcel)
    return found


def _parcels(files: list[File], above: tuple[str, ...] = ()) -> list[Parcel]:
    named: dict[tuple[str, bool], list[File]] = {}
    for file in files:
        named.setdefault((file.parts[0], len(file.parts) > 1), []).append(file)
    return [Parcel(name, above, own, any(file.is_work for file in own)) for (name, _), own in named.items()]


def shape(name: str) -> str:
    """What the ids of one class have in common: s001 and S417 have one shape. A name without digits has none."""
    masked = re.sub(r"\d+", lambda digits: "0" * len(digits[0]) if len(digits[0]) > 2 else "0", name.casefold())
    return masked if "0" in masked else ""


def looks_like_a_student_number(name: str) -> bool:
    return bool(_STUDENT_NUMBER.fullmatch(name))


def one_or_two(first: Parcel, second: Parcel, student: str, source: str) -> GridlabError:
    return GridlabError(
        printable(
            f"{first.name} and {second.name} may be from one {source.title()} student, {student}, or from two. "
            f"Nothing was taken in. Add --from {source} or --from plain to say which."
        )
    )


def _inside(parcel: Parcel, may_be_download: bool, stack: ExitStack) -> list[File]:
    files = parcel.files
    if not parcel.is_folder and files[0].is_zip:
        files = in_zip(files[0], DOWNLOAD if may_be_download else SUBMISSION, stack)
    return [file.at(file.parts[1:]) for file in files if len(file.parts) > 1]


def _outline(parcel: Parcel, alone: bool, depth: int = 0, zips: int = 3) -> _Outline:
    """`zips` is how many more may be opened. Several side by side in one of several parcels are a student's own."""
    outline = _Outline(parcel.name, parcel.stem)
    is_senders = source_of(parcel.name) and not (alone and source_of(parcel.name) == "canvas")
    if is_senders or depth == _MAX_DEPTH or not (parcel.is_folder or zips):
        return outline
    with ExitStack() as stack:
        inside = _parcels(_inside(parcel, alone or not depth, stack))
        inside = [child for child in inside if child.has_work] or [c for c in inside if source_of(c.name)]
        if not parcel.is_folder:
            zips -= 1
        if len(inside) > 1 and not alone:
            zips = 0
        outline.children = [_outline(child, alone and len(inside) == 1, depth + 1, zips) for child in inside]
    outline.is_domain = any(f"{parcel.name}\\{child.name}/" in child.files[0].shown for child in inside)
    return outline


def _classes(outlines: list[_Outline], clues: Clues, zipped: bool) -> set[str]:
    """The names of those that hold students, and not one student's files."""
    if clues.source not in ("", "plain"):
        return {outline.name for outline in outlines if _holds_names_of(clues.source, outline)}
    clear = [outline for outline in outlines if _is_plainly_one(outline, clues)]
    shapes = {shape(name) for name in [*clues.senders, *(outline.stem for outline in clear)]} - {""}
    neighbours = _Neighbours(bool(clear), shapes, {outline.stem.casefold() for outline in clear})
    verdicts = {outline.name: _holds_class(outline, clues, neighbours) for outline in outlines}
    among_classes = any(verdicts.values()) and not clear
    in_download = any(source_of(outline.name) for outline in outlines if not outline.children)
    for outline in outlines:
        if verdicts[outline.name] or _is_students(outline, clues, neighbours) or not _names_in(outline, clues):
            continue
        if not _holds_the_lab(outline, clues) and (
            _is_named_for_a_class(outline, clues)
            or (len(outlines) == 1 and _wraps_a_class(outline, clues, zipped))
            or (among_classes and len(outline.children) == 1)
            or (in_download and _senders_in(outline))
        ):
            verdicts[outline.name] = True
    for outline in outlines:
        if verdicts[outline.name] is None and not clues.source and not source_of(outline.name):
            raise _unclear(outline)
    return {name for name, verdict in verdicts.items() if verdict}


def _holds_class(outline: _Outline, clues: Clues, neighbours: _Neighbours) -> bool | None:
    """By what is inside. None when it could be several students, and nothing settles it."""
    if not outline.children or clues.knows(outline.stem):
        return False
    names = [child.stem for child in outline.children if _who(child, outline, clues)]
    known = [name for name in names if clues.knows(name) or shape(name) in neighbours.shapes]
    numbered = Counter(shape(name) for name in names if re.search(r"\d{3}", name))
    in_series = max(numbered.values(), default=0) > 1 and not neighbours.exist
    if shape(outline.stem) in neighbours.shapes:
        return None if len(_senders_in(outline)) > 2 or sum(map(clues.knows, names)) > 2 else False
    if outline.is_domain or len(_senders_in(outline)) > 1:
        return True
    if _holds_the_lab(outline, clues):  # A student's, unless it is the blank copy that lies beside a class.
        many = len(set(names)) > 2 and not (neighbours.exist or looks_like_a_student_number(outline.stem))
        if _is_named_for_a_class(outline, clues) and len(names) > 1:
            return True
        return None if len(known) > 1 or in_series or many else False
    if looks_like_a_student_number(outline.stem) and len(known) < 2:
        return None if sum(map(looks_like_a_student_number, names)) > 1 else False
    if len(known) == 1 and known[0].casefold() in neighbours.names:  # A second upload, or a copy of a friend's.
        return None
    if in_series or any(not shape(name) or shape(name) != shape(outline.stem) for name in known):
        return True
    below = [_holds_class(child, clues, neighbours) for child in outline.children]
    if any(below):
        return True
    return None if None in below or len(_names_in(outline, clues)) > 1 else False


def _is_students(outline: _Outline, clues: Clues, neighbours: _Neighbours) -> bool:
    own = outline.stem
    return clues.knows(own) or shape(own) in neighbours.shapes or looks_like_a_student_number(own)


def _is_named_for_a_class(outline: _Outline, clues: Clues) -> bool:
    return outline.stem == clues.lab or bool(_CLASS_FOLDER.fullmatch(outline.stem.casefold()))


def _wraps_a_class(outline: _Outline, clues: Clues, zipped: bool) -> bool:
    """Of a folder or zip that is all there is. Only one on disk with two notebooks in it may as well be a student's."""
    if source_of(outline.name):
        return False
    is_zip = outline.name != outline.stem
    loose = any(not child.children and not child.name.endswith(".zip") for child in outline.children)
    return bool(_senders_in(outline)) or len(_names_in(outline, clues)) > (2 if loose and not (zipped or is_zip) else 1)


def _senders_in(outline: _Outline) -> set[str]:
    """Those whom the names in it would stand for, if an LMS gave them."""
    names = [readings(child.name, source)[0] for child in outline.children if (source := source_of(child.name))]
    return {name.name or name.id for name in names}


def _is_plainly_one(outline: _Outline, clues: Clues) -> bool:
    """A file, or a folder in which no name could be someone's."""
    if not outline.children:
        return f"{outline.stem}.ipynb" not in clues.notebooks and not source_of(outline.name)
    return not _names_in(outline, clues)


def _holds_the_lab(outline: _Outline, clues: Clues) -> bool:
    """The lab's notebook, or a folder for it as in nbgrader's submitted/."""
    children = {child.name: child for child in outline.children}
    if not children.keys().isdisjoint(clues.notebooks):
        return True
    if clues.lab in children:
        return _holds_the_lab(children[clues.lab], clues)
    return not children.keys().isdisjoint(clues.other_labs)


def _holds_names_of(source: str, outline: _Outline) -> bool:
    return any(readings(child.name, source) or _holds_names_of(source, child) for child in outline.children)


def _names_in(outline: _Outline, clues: Clues, owner: _Outline | None = None) -> set[str]:
    """The uppermost names that could be someone's."""
    names = set()
    for child in outline.children:
        name = _who(child, owner or outline, clues)
        names |= {name} if name else _names_in(child, clues, owner or outline)
    return names


def _who(child: _Outline, parent: _Outline, clues: Clues) -> str:
    """What is left of a name without the lab's, its folder's, and words such as draft 2. That may be someone's."""
    text = f" {' '.join(words(re.sub(r'[(][0-9]+[)]', '', child.stem)))} "
    own = [parent.stem, clues.lab, *(name.removesuffix(".ipynb") for name in clues.notebooks)]
    for name in sorted(own, key=len, reverse=True):
        text = text.replace(f" {' '.join(words(name))} ", " ")
    common = "|".join([_WORK_WORDS, *(re.escape(word) for word in words(clues.lab) if len(word) > 2)])
    return "" if _is_date(child.stem) else re.sub(rf" ({common})( \d\d?)?(?= )", "", text).strip()


def _is_date(name: str) -> bool:
    return bool(re.fullmatch(r"20\d\d[-_.]\d\d[-_.]\d\d[\d\W_T]*", name))


def _unclear(outline: _Outline) -> GridlabError:
    while len(outline.children) == 1 and outline.children[0].children:
        outline = _Outline(f"{outline.name}/{outline.children[0].name}", "", outline.children[0].children)
    held = " and ".join(child.name for child in outline.children[:2])
    return GridlabError(
        printable(
            f"{outline.name}, which holds {held}, may be one student's or a folder of students. Nothing was taken in. "
            "If it is one student's, add --from plain. If not, add a roster, or take that folder in by itself."
        )
    )
