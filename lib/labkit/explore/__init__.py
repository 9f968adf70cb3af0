"""Explorers: make one the last line of a cell, and play with your own answer.

Each takes the name of the function or program that it runs, in case a lab calls it something else.

Each loads on first use, and ipywidgets with it, so that importing this package costs a grader nothing.
"""

import inspect
from importlib import import_module
from typing import Any

_MODULES = {
    "grids": ["halloween", "numbering", "bingo", "tic_tac_toe", "sudoku"],
    "matrices": ["transpose", "product", "minor", "rotation", "determinant"],
    "mazes": ["random_maze", "maze", "route", "search", "density"],
    "review": ["minefield", "nesting", "farey"],
    "hands": ["poker", "odds"],
    "plain": ["still"],
}
_NO_WIDGETS = (
    "This explorer needs the package ipywidgets. Run  %pip install ipywidgets  in a new cell, then close Jupyter and "
    "start it again. Your checks work without it."
)
__all__ = [name for names in _MODULES.values() for name in names]


def answers_used(explorer: str, /, *arguments: Any, **options: Any) -> dict[str, str]:
    """The functions and programs that such a call of an explorer runs, by the parameter that names each."""
    call = inspect.signature(__getattr__(explorer)).bind(*arguments, **options)
    call.apply_defaults()
    return {parameter: name for parameter, name in call.arguments.items() if isinstance(name, str)}


def __getattr__(name: str) -> Any:
    module = next((module for module, names in _MODULES.items() if name in names), None)
    if module is None:
        raise AttributeError(f"There is no explorer called {name}. Choose from: {', '.join(__all__)}.")
    try:
        return getattr(import_module(f"{__name__}.{module}"), name)
    except ImportError as error:
        if error.name != "ipywidgets":
            raise
        return lambda *_, **__: print(_NO_WIDGETS)


def __dir__() -> list[str]:
    return __all__
