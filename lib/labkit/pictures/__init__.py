"""Still pictures of the labs' data. Make one the last line of a cell to see it; matplotlib loads only then."""

from .boards import bingo, board, building, matrices, minefield, sudoku
from .deck import cards
from .mazes import maze
from .sequences import nesting, number_line

__all__ = ["bingo", "board", "building", "cards", "matrices", "maze", "minefield", "nesting", "number_line", "sudoku"]
