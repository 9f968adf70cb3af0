"""Which of a lab's files and folders a text names: by their path, or as a module that it imports."""

import posixpath
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from fnmatch import fnmatch
from pathlib import PurePosixPath
from urllib.parse import unquote

from gridlab.disk import to_text
from labkit.source import commands

LEFTOVERS = (".*", "*~", "#*#", "~$*", "*.bak", "*.orig", "*.pyc", "__pycache__", "Thumbs.db", "Untitled*.ipynb")
_QUOTES = "\"'`"
_IMPORT = re.compile(
    r"(?:^|[;:`>])[ \t]*+(?:from ++([\w.]++) ++)?import ++(\([\w\s,]*+|[\w., *]++)"
    r"|(?:%(?:run|load|load_ext|aimport)(?: ++-\w++)*+ ++|(?:import_module|__import__)\([\"']|python3? -m )([\w./]++)",
    re.MULTILINE,
)
_WORD = re.compile(r"\w+")
_PATH = re.compile(r"""[^\s"'`(),;\]<>]*+<?""")


def named_in(text: str, home: str, paths: Collection[str]) -> set[str]:
    """Those of the paths that the text names. They count from the lab's folder, or from `home`, the text's own."""
    text = _plain(unquote(text)).replace("\\_", "_").replace("\\\\", "/").replace("\\", "/")
    quoted = "".join(f' "{word}" ' for line in commands(text) if line[1:2].isalpha() for word in line.split()[1:])
    text, modules = f" {text} {quoted}", set(_modules(text))
    known = {_plain(path) for path in paths}
    vocabulary = {"__init__", "py", "ipynb", *_WORD.findall(text)}  # Spares most of a large data set a search.
    found = set()
    for path in (path for path in paths if vocabulary.issuperset(_WORD.findall(_plain(posixpath.basename(path))))):
        for name in {_plain(path), posixpath.relpath(_plain(path), _plain(home) or ".")}:
            if _is_imported(name, modules) or any(_names(text, at, name, known) for at in _places(text, name)):
                found.add(path)
    return found


def reached(files: Mapping[str, bytes], listed: Collection[str], texts: Sequence[str]) -> set[str]:
    """The files that are listed, or that the texts name, or that one of those names."""
    paths, found = with_folders(files), set[str]()
    named = {path for path in paths if any(fnmatch(path, posixpath.normpath(pattern)) for pattern in listed)}
    named |= named_in("\n".join(texts), "", paths) if paths else set()
    while new := {n for n in files.keys() - found if with_folders([n]) & named and not matches(n, LEFTOVERS)}:
        found |= new
        code = [name for name in new if name.endswith((".py", ".ipynb", ".md", ".sh"))]
        named = {path for name in code for path in named_in(text_in(files[name]), posixpath.dirname(name), paths)}
    return found


def with_folders(files: Collection[str]) -> set[str]:
    """The files, and every folder that holds one."""
    return {*files, *(str(folder) for file in files for folder in PurePosixPath(file).parents[:-1])}


def matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch(part, pattern) for part in name.split("/") for pattern in patterns)


def text_in(content: bytes) -> str:
    """Only the start of a large file is read: the rest of a data set names nothing."""
    text = to_text(content[:1_000_000])
    return "" if "\0" in text else text


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text)  # A Mac may store an accent apart from its letter.


def _places(text: str, name: str) -> Iterator[int]:
    at = -1
    while (at := text.find(name, at + 1)) >= 0:
        yield at


def _names(text: str, at: int, name: str, known: set[str]) -> bool:
    """Whether `name` stands for itself here, and is neither a part of another path nor an everyday word."""
    before, after = text[max(0, at - 4) : at], text[at + len(name) : at + len(name) + 200]
    if re.search(r"[\w.-]$|(?:[\w/]|\.\.)/$", before) or re.match(r"[\w~-]|\.\w", after):
        return False
    if after.startswith("/"):
        # data/ and data/day{n}.csv name the folder. data/train.csv names one file, and not the answers beside it.
        rest = _PATH.findall(after[1:])[0].rstrip(".:")
        is_pattern = re.search(r"^[^/]*[{*?%$<]", rest) or (after[len(rest) + 1 :][:1] in _QUOTES and "." not in rest)
        return not rest or bool(is_pattern and f"{name}/{rest.partition('/')[0]}" not in known)
    if "." in name or "/" in name:
        return True
    is_key = before[-2:-1] == "[" and after[1:2] == "]" or after[1:2] == ":" and after[0] != "`"
    before = before.removesuffix("./")
    return (before[-1:] in _QUOTES and after[:1] == before[-1:] and not is_key) or before.endswith("](")


def _modules(text: str) -> Iterator[str]:
    """What the text imports, as paths with no extension."""
    for package, names, other in _IMPORT.findall(text):
        members = [part.split()[0] for part in names.lstrip("(").split(",") if part.strip()]
        stem = "../" * (len(package) - len(package.lstrip(".")) - 1) + package.lstrip(".").replace(".", "/")
        yield from (posixpath.join(stem, member.rstrip(".").replace(".", "/")) for member in members)
        yield from filter(None, [stem, other, other.replace(".", "/")])


def _is_imported(name: str, modules: set[str]) -> bool:
    if name.endswith("/__init__.py"):
        return any(module.startswith(name.removesuffix("__init__.py")) for module in modules)
    return name.removesuffix(".py").removesuffix(".ipynb") in modules
