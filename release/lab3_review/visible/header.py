"""The check of a header docstring: `find` reads it from the cells run so far, and `filled_in` judges one line."""

import re
from typing import Any

_LABEL = re.compile(r"^[^\w\n]*(Name|Class|Lab|Description)[ \t]*:", re.MULTILINE)


def find(answers: dict[str, Any], label: str) -> str | None:
    """The text of the latest header. This is a probe's snippet, so it uses nothing from outside itself."""
    import ast
    import re
    import warnings

    labels = re.compile(r"\b(?:Name|Class|Lab|Description)[ \t]*:", re.IGNORECASE)
    history = answers.get("In")
    if not isinstance(history, list):
        history = answers.get("_ih", [])  # IPython's second name for it, in case the student reused the first.
    for source in reversed(history):
        if not labels.search(source):
            continue
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # A backslash in the text is no concern of this check.
                cell = ast.parse(source)
        except (SyntaxError, ValueError):
            continue
        text = ast.get_docstring(cell) or ""
        # A cell of code may open with a docstring that happens to use one of the words.
        if len(labels.findall(text)) >= (1 if len(cell.body) == 1 else 3):
            if not labels.sub("", text).strip():
                raise NotImplementedError
            return text
    return None


def filled_in(text: object, label: str) -> str | None:
    """What is wrong with this label's line, if anything. Its text may run on to the next label."""
    if not isinstance(text, str):
        return "There is no header yet. It is text between triple quotes at the very top of its cell. Run that cell."
    _, *parts = _LABEL.split(text)
    values = [value for found, value in zip(parts[::2], parts[1::2]) if found == label]
    if not values:
        return f"No line of the header starts with '{label}:'. Keep its spelling, its capital and its colon."
    if not any(value.strip() for value in values):
        return f"There is nothing after '{label}:' yet. Fill it in, then run the header cell again."
    return None
