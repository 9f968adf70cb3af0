"""One attempt's files, arranged as they will lie in its folder: zips opened, and the notebook at the top."""

import os
import re
from collections.abc import Collection, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace

from gridlab.intake.files import File, in_zip, past_limits
from gridlab.store.names import printable, safe_name
from gridlab.store.submissions import MB, SUBMISSION, TIMESTAMP

_MAX_DEPTH = 3


@dataclass(frozen=True)
class Contents:
    files: dict[str, File]  # By path within the folder.
    hashes: dict[str, bytes]
    refused: list[File]

    @property
    def instead_of_a_notebook(self) -> str:
        if self.refused:
            return f"{printable(self.refused[0].shown)} was refused, as {self.refused[0].refused}"
        names = [path.rpartition("/")[2] for path in self.files]
        if not names:
            return "sent no file of their own"
        more = f" and {len(names) - 3} more" if len(names) > 3 else ""
        return f"sent only {printable(', '.join(names[:3]))}{more}"


def arrange(files: list[File], notebooks: Collection[str], stack: ExitStack) -> Contents:
    """`notebooks` are the lab's own file names. The files can be read until the stack closes."""
    opened = _within_limits([file for file in _open_zips(files, stack) if ".ipynb_checkpoints" not in file.parts])
    usable = [_as_notebook(file) if file.is_notebook else file for file in opened if not file.refused]
    contents = Contents({}, {}, [file for file in opened if file.refused])
    found = [file.parts for file in usable if file.parts[-1].endswith(".ipynb")]
    home = min(found, key=lambda parts: (parts[-1] not in notebooks, len(parts), parts), default=("",))[:-1]
    taken: dict[str, bool] = {}
    # The notebook's neighbours come first, and a true .ipynb before a renamed one, so that they keep their names.
    for file in sorted(usable, key=lambda f: (f.parts[: len(home)] != home, not f.shown.endswith(".ipynb"), f.parts)):
        parts = file.parts[len(home) :] if file.parts[: len(home)] == home else file.parts
        if parts[0].casefold() == TIMESTAMP:
            contents.refused.append(replace(file, refused="it is not a time of submission that can be relied on"))
        elif not (checksum := file.checksum()):
            contents.refused.append(replace(file, refused="it cannot be read, so download it again"))
        else:
            path = _free_path(parts, taken)
            contents.files[path], contents.hashes[path] = file, checksum
    return contents


def _open_zips(files: list[File], stack: ExitStack) -> list[File]:
    """The limits count for all of a student's zips together, so nesting gains nothing."""
    unpacked: list[File] = []

    def expand(files: Iterable[File], depth: int) -> Iterable[File]:
        for file in files:
            if not file.is_zip:
                yield file
            elif depth == _MAX_DEPTH or sum(member.is_zip for member in unpacked) > 50:
                yield replace(file, refused=f"zips may be {_MAX_DEPTH} deep at most, and hold 50 others")
            else:
                folder = (*file.parts[:-1], file.parts[-1][:-4] or "zip")
                members = in_zip(file.at(folder), SUBMISSION, stack)
                if excess := past_limits(unpacked + members, SUBMISSION):
                    yield replace(file, refused=excess)
                else:
                    unpacked.extend(members)
                    yield from expand(members, depth + 1)

    return list(expand(files, 0))


def _within_limits(files: list[File]) -> list[File]:
    """What is taken in can be graded: notebooks and small files come first, and what does not fit is refused."""
    reason = f"a submission may hold {SUBMISSION.files:,} files and {SUBMISSION.size // MB} MB"
    checked, count, size = [], 1, 100  # Room for a timestamp.txt.
    for file in sorted(files, key=lambda file: (not file.parts[-1].endswith(".ipynb"), file.size)):
        if not file.refused and (count == SUBMISSION.files or size + file.size > SUBMISSION.size):
            file = replace(file, refused=reason)
        if not file.refused:
            count, size = count + 1, size + file.size
        checked.append(file)
    return checked


def _as_notebook(file: File) -> File:
    stem = re.sub(r"\.ipynb|\.(txt|json)$", "", file.parts[-1], flags=re.IGNORECASE).lstrip(".")
    return file.at((*file.parts[:-1], f"{stem or 'notebook'}.ipynb"))


def _free_path(parts: tuple[str, ...], taken: dict[str, bool]) -> str:
    """A path that clashes with no other, even where case is ignored. `taken` says which paths are folders."""
    path = ""
    for depth, part in enumerate(map(safe_name, parts), 1):
        is_folder = depth < len(parts)
        stem, ending = os.path.splitext(part)
        copy = 1
        while (key := (path + part).casefold()) in taken and not (is_folder and taken[key]):
            copy += 1
            part = f"{stem} ({copy}){ending}"
        taken[key] = is_folder
        path += part + ("/" if is_folder else "")
    return path
