"""Tic-tac-toe boards."""

from gridlab.reference import validate

# Squares are numbered 0 to 8 in reading order.
ROWS = ((0, 1, 2), (3, 4, 5), (6, 7, 8))
COLUMNS = ((0, 3, 6), (1, 4, 7), (2, 5, 8))
DIAGONALS = ((0, 4, 8), (2, 4, 6))


def winner(board: list[list[str]]) -> str:
    """'X' or 'O' for the winner, '?' for a draw or an unfinished game. Either player may have started."""
    rows, columns = validate.shape(board, "board", cells=("X", "O", " "))
    if (rows, columns) != (3, 3):
        raise ValueError(f"board must be 3×3, not {rows}×{columns}")
    squares = board[0] + board[1] + board[2]
    if abs(squares.count("X") - squares.count("O")) > 1:
        raise ValueError("board is not from a real game: the players did not take turns")
    winners = {squares[a] for a, b, c in ROWS + COLUMNS + DIAGONALS if squares[a] == squares[b] == squares[c] != " "}
    if not winners:
        return "?"
    mark = winners.pop()
    if winners or squares.count(mark) < squares.count("O" if mark == "X" else "X"):
        raise ValueError("board is not from a real game: play went on after a win")
    return mark
