"""The files that fitted no student, kept in intake/<lab>/strays/ so that a person can look at them later."""

import hashlib
import shutil
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from gridlab.intake.contents import content_hash
from gridlab.intake.files import SUBMISSION, File, printable, safe_name
from gridlab.intake.store import Store
from gridlab.intake.versioned import damaged, read_record, write_record


@dataclass(frozen=True)
class Stray:
    name: str  # As in the download.
    reason: str
    checksum: str = ""  # Empty if it could not be kept.
    file: str = ""  # The copy's name.


def known_strays(store: Store) -> dict[str, Stray]:
    """By a key that stays the same while the file's name and content do."""
    try:
        return {key: Stray(**fields) for key, fields in read_record(_index(store)).get("files", {}).items()}
    except (TypeError, AttributeError):
        raise damaged(_index(store)) from None


def keep_strays(store: Store, files: list[tuple[File, str]], placed: Collection[bytes]) -> list[str]:
    """Keep these files with their reasons, and give their keys. Earlier ones that are now `placed` are forgotten."""
    before = known_strays(store)
    strays = {key: stray for key, stray in before.items() if bytes.fromhex(stray.checksum) not in placed}
    keys: list[str] = []
    room = SUBMISSION.size
    for file, reason in files:
        fits = not file.refused and file.size <= room and len(keys) < SUBMISSION.files
        checksum = (content_hash(file) if fits else None) or b""
        key = hashlib.sha256(checksum + file.parts[-1].encode()).hexdigest()[:12]
        strays[key] = Stray(printable(file.shown), reason, checksum.hex(), safe_name(file.parts[-1]))
        keys.append(key)
        if copy := path_of(store, key, strays[key]):
            room -= file.size
            if key not in before or not copy.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                with file.open() as source, copy.open("wb") as target:
                    shutil.copyfileobj(source, target)
    if strays != before:
        _save(store, strays)
    return keys


def path_of(store: Store, key: str, stray: Stray) -> Path | None:
    return _index(store).parent / key / stray.file if stray.checksum else None


def work_id(key: str) -> str:
    """The id under which a stray file is graded, once a person has said whose it is."""
    return f"file-{key}"


def _save(store: Store, strays: Mapping[str, Stray]) -> None:
    write_record(_index(store), {"files": {key: asdict(stray) for key, stray in strays.items()}})


def _index(store: Store) -> Path:
    return store.course_root / "intake" / store.lab / "strays" / "index.json"
