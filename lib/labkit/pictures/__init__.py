"""Still pictures of the labs' data. Make one the last line of a cell to see it; matplotlib loads only then."""

from labkit.pictures.boards import bingo, board, building, matrices, minefield, sudoku
from labkit.pictures.mazes import maze
from labkit.pictures.sequences import cards, nesting, number_line

__all__ = ["bingo", "board", "building", "cards", "matrices", "maze", "minefield", "nesting", "number_line", "sudoku"]
