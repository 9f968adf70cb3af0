"""A task's known answers: mistakes with their hints, guesses, and right answers in many styles."""

import re
import tomllib
from dataclasses import dataclass

from gridlab.errors import GridlabError
from gridlab.lab.model import Lab

KINDS = ("wrong", "guess", "right")


@dataclass(frozen=True)
class Known:
    """`spellings` are versions of the answer cell. A mistake's first one is what students are compared with."""

    kind: str
    name: str
    hint: str
    spellings: tuple[str, ...]


def known_answers(lab: Lab, task: str) -> list[Known]:
    """The entries of hidden/<task>.toml, if the lab has that file."""
    name = f"hidden/{task}.toml"
    try:
        data = tomllib.loads(lab.hidden.get(name, b"").decode("utf-8-sig"))
        if data.pop("version", 1) != 1 or not set(data) <= set(KINDS):
            raise ValueError("it may hold only version = 1, [[wrong]], [[guess]] and [[right]]")
        return [
            Known(
                kind,
                entry["name"],
                entry.get("hint", ""),
                (code,) if isinstance(code := entry["code"], str) else (*code,),
            )
            for kind, entries in data.items()
            for entry in entries
        ]
    except (ValueError, TypeError) as error:
        raise GridlabError(f"{name} of {lab.name} cannot be read: {error}.") from None
    except KeyError as error:
        raise GridlabError(f"An entry in {name} of {lab.name} has no {error.args[0]}. Add one.") from None


def cells_of(spelling: str) -> list[str]:
    """A line `# %%` starts a further cell."""
    return [cell.strip("\n") for cell in re.split(r"^# %%\n", spelling, flags=re.MULTILINE) if cell.strip()]
