"""Apartment buildings: which doors to visit at Halloween, and what to write on them."""

from gridlab.reference import validate


def halloween(floors: list[list[int]]) -> list[int]:
    """The even apartment numbers on even floors, in order. `floors[0]` is floor 1, and floors may differ in length."""
    if not isinstance(floors, list) or not floors:
        raise ValueError("floors must be a list with at least one floor")
    for level, floor in enumerate(floors, start=1):
        if not isinstance(floor, list) or not floor:
            raise ValueError(f"floor {level} must be a list with at least one apartment number")
        for number in floor:
            validate.whole_number(number, f"an apartment number on floor {level}")
    return [number for floor in floors[1::2] for number in floor if number % 2 == 0]


def numbering(floors: int, apartments: int) -> list[list[str]]:
    """One row of door labels per floor: the floor, then the place on that floor, both counted from 1."""
    validate.whole_number(floors, "floors", least=1)
    validate.whole_number(apartments, "apartments", least=1)
    return [[f"{floor}{place}" for place in range(1, apartments + 1)] for floor in range(1, floors + 1)]
