"""Which files in a lab's folder are its notebooks. Besides .ipynb, one may be text in a format of jupytext's."""

import re
from pathlib import Path

_CELL = {
    ".py": re.compile(r"^# ?%%(?:\s|$)", re.MULTILINE),
    ".md": re.compile(r"^`{3,}(?:python|ipython|\{code-cell\})|^<!-- #region", re.MULTILINE),
}
_ANSWER = re.compile(r"BEGIN SOLUTION")
_MARK = re.compile(r"\bCheck\(|BEGIN HIDDEN TESTS|^\s*assert\b|(?i:marked by a person:)", re.MULTILINE)
_METADATA = re.compile(r"\bnbgrader(?:=\{|:\s+(?:\{|grade))|\"grade_id\"")
_JUPYTEXT_HEADER = re.compile(r"^(?:#\s+)?\s*jupytext:", re.MULTILINE)


def notebook_files(folder: Path) -> dict[str, list[Path]]:
    """Each notebook's file by its name, or its files if it is paired. An .ipynb comes first."""
    found = {path.stem: [path] for path in sorted(folder.glob("[!.]*.ipynb"))}
    texts = {
        path: text
        for path in sorted(folder.glob("[!.#]*"))
        if path.suffix in _CELL and path.stem.lower() != "readme" and path.is_file()
        if _CELL[path.suffix].search(text := _text(path))
    }
    has_metadata = bool(texts) and any(_METADATA.search(_text(paths[0])) for paths in found.values())
    for path, text in texts.items():
        is_paired = path.stem in found and _JUPYTEXT_HEADER.search(text)
        # A copy that was exported from a notebook has its tasks, but not its metadata.
        is_export = has_metadata and path.stem in found and not _METADATA.search(text)
        has_tasks = _METADATA.search(text) or (_ANSWER.search(text) and _MARK.search(text))
        if is_paired or (has_tasks and not is_export):
            found.setdefault(path.stem, []).append(path)
    # So that a lab which is only begun, or has a slip in its markers, is told what it lacks.
    return dict(sorted(found.items())) or {path.stem: [path] for path in texts if path.stem == folder.name}


def _text(path: Path) -> str:
    content = path.read_bytes() if path.is_file() else b""
    return content.decode("utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", "ignore")
