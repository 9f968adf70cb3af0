"""The terms on which all the cases of one check are judged."""

from collections.abc import Mapping
from dataclasses import dataclass

RULES = ("unchanged", "new", "lists", "bool", "repeatable")


@dataclass(frozen=True)
class Terms:
    """See `Check`. `rules` holds the general rules that are in force."""

    rules: tuple[str, ...] = RULES
    tolerance: float | None = None
    changes: int | None = None
    asks: str = ""
    plot: bool = False
    look: str = ""

    def __post_init__(self) -> None:
        if self.tolerance is not None and not (type(self.tolerance) is not bool and self.tolerance >= 0):
            raise ValueError(f"tolerance is a small number such as 1e-9, not {self.tolerance!r}.")
        if self.changes is not None and (type(self.changes) is not int or self.changes < 0):
            raise ValueError("changes is the place of the argument that is changed. For the first, write changes=0.")
        if self.changes is not None and self.plot:
            raise ValueError("A check judges either a changed argument or a plot. Write one check for each.")


def rules_in_force(choice: bool | Mapping[str, bool]) -> tuple[str, ...]:
    if isinstance(choice, bool):
        return RULES if choice else ()
    if not isinstance(choice, Mapping) or not choice.keys() <= set(RULES):
        names = ", ".join(RULES)
        raise ValueError(f'rules is False, or a dict such as {{"unchanged": False}}. The rules are {names}.')
    return tuple(rule for rule in RULES if choice.get(rule, True))
