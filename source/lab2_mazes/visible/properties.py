"""Judges and probes for answers that involve chance, where there is no one value to expect."""

from typing import Any

from labkit.runner.values import stand_in_for_list

_Maze = list[list[int]]

# A fair maze is refused only for a coincidence as rare as calling this many coin tosses in a row.
_TOSSES = 40


def random_maze(maze: Any, rows: int, columns: int) -> str | None:
    """What a single maze shows to be wrong with `createRandomMaze(rows, columns)`."""
    if not isinstance(maze, list) or not all(isinstance(row, list) for row in maze):
        return "The result should be a list of rows, and each row a list of numbers."
    if len(maze) != rows:
        return f"The number of rows should be {rows}, but it is {len(maze)}."
    for row in maze:
        if len(row) != columns:
            return f"Each row should have length {columns}, but one has length {len(row)}."
    for row in maze:
        for cell in row:
            if cell not in (0, 1):
                kind = "text" if isinstance(cell, str) else "something else"
                return f"Each cell should be the number 0 or the number 1, but one is {kind}."
    same_down = (rows - 1) * columns >= _TOSSES and all(row == maze[0] for row in maze)
    same_across = rows * (columns - 1) >= _TOSSES and all(len(set(row)) == 1 for row in maze)
    if same_down or same_across:
        alike = "cell" if same_down and same_across else "row" if same_down else "column"
        return f"Every {alike} is the same, but each cell should get a coin toss of its own."
    return None


def draw_mazes(
    answers: dict[str, Any], rows: int, columns: int, count: int, until_fair: bool = False
) -> list[str] | None:
    """Probe: that many mazes, each written like '01/10', or None if one cannot be written so.

    `until_fair` stops as soon as the tosses are 1,000 times likelier with a fair coin than with one that is off by
    2.5 percentage points either way. This is Wald's sequential test.
    """
    import math
    from contextlib import suppress

    from labkit.runner import faults

    if not callable(answers.get("createRandomMaze")):
        raise faults.missing("createRandomMaze", answers)
    mazes: list[Any] = []
    walls = 0
    while len(mazes) < count:
        mazes.append(maze := answers["createRandomMaze"](rows, columns))
        if isinstance(maze, list) and len(maze) != rows:
            return None
        if until_fair:
            with suppress(TypeError, ValueError):
                walls += sum([list(row).count(1) for row in maze])
            cells = len(mazes) * rows * columns
            commoner = max(walls, cells - walls)
            if commoner * math.log(1.05) + (cells - commoner) * math.log(0.95) < math.log(1 / 1000):
                break
    # They are read only when all are drawn, so a maze that a later call overwrites shows as a repeat.
    digit = {0: "0", 1: "1"}.__getitem__
    try:
        return ["/".join(["".join(map(digit, row)) for row in maze]) for maze in mazes]
    except (KeyError, TypeError):
        return None


def well_drawn(drawn: Any, rows: int, columns: int, count: int) -> str | None:
    """Judge of `draw_mazes`: they are all mazes of the right size."""
    blank = "/".join(["0" * columns] * rows)
    if not isinstance(drawn, list) or [str(maze).replace("1", "0") for maze in drawn] != [blank] * count:
        return f"createRandomMaze({rows}, {columns}) did not give a {rows} by {columns} maze of 0s and 1s every time."
    return random_maze([[int(cell) for cell in row] for row in str(drawn[0]).split("/")], rows, columns)


def all_different(drawn: Any, rows: int, columns: int, count: int) -> str | None:
    """Judge of `draw_mazes`, for mazes so large that chance never repeats one."""
    if complaint := well_drawn(drawn, rows, columns, count):
        return complaint
    if len(set(drawn)) < count:
        return f"In {count} calls of createRandomMaze({rows}, {columns}), the same maze came more than once."
    return None


def scripted_search(answers: dict[str, Any], unsolvable: list[_Maze], wait: int, solvable: _Maze) -> dict[str, Any]:
    """Probe: run `findSolvableMaze` while `createRandomMaze` deals `wait` unsolvable mazes and then a solvable one.

    Only an answer that could have a limit on its tries pays for a very long search. A wait of thousands is stretched
    past any number in the answer up to 200,000, a limit that stops under one real search in a million. If the answer
    names no number above 9, the wait is 500, or outlasts Python's limit on recursion if the calls pile up.
    """
    import inspect
    import sys
    import time
    import traceback

    from labkit.runner import faults
    from labkit.runner.dependencies import reached

    find, real = answers.get("findSolvableMaze"), answers.get("createRandomMaze")
    if not callable(find):
        raise faults.missing("findSolvableMaze", answers)
    if fault := faults.wrong_signature("findSolvableMaze", find, (1, 1)):
        raise fault
    plain = real if inspect.isfunction(real) and not real.__closure__ else None
    signature = inspect.signature(plain or (lambda r, c: None))

    class OffScript(BaseException):
        pass

    def relay(*arguments: Any, _deal: Any, **named: Any) -> Any:
        return _deal(*arguments, **named)

    def long_search() -> dict[str, Any]:
        if numbers := [x for x in reached(find, answers) if type(x) in (int, float) and abs(x) > 9]:
            return search(wait, max([wait, *(int(x) + 100 for x in numbers if wait <= x <= 200_000)]), solvable)
        past_recursion = min(wait, max(sys.getrecursionlimit(), 3000) // 500 * 500 + 500)
        return search(wait, past_recursion, solvable, enough_for_a_loop=500)

    def search(least: int, most: int, last: _Maze, enough_for_a_loop: int | None = None) -> dict[str, Any]:
        size = len(last), len(last[0])
        report: dict[str, Any] = {"size": size, "calls": 0, "wait": most}
        deadline = time.process_time() + 1

        def deal(*arguments: Any, **named: Any) -> _Maze:
            asked = (signature.bind(*arguments, **named).args if named else arguments)[:2]
            dealt = report["calls"]
            report["calls"] += 1
            if asked != size:
                report["asked"] = asked
            if asked != size or dealt > report["wait"]:
                raise OffScript
            if dealt == enough_for_a_loop and sum(1 for _ in traceback.walk_stack(None)) < dealt:
                report["wait"] = dealt
            # The stretch must never run a slow but right answer out of time.
            if dealt >= least and dealt % 500 == 0 and time.process_time() > deadline:
                report["wait"] = dealt
            return [*map(list.copy, unsolvable[dealt % len(unsolvable)] if dealt < report["wait"] else last)]

        answers["createRandomMaze"] = deal
        if plain:  # The answer may hold the function under another name, or as a default value.
            plain.__code__, plain.__kwdefaults__ = relay.__code__, {"_deal": deal}
        try:
            maze = report["maze"] = find(*size)
            report["shared"] = isinstance(maze, list) and len(set(map(id, maze))) < len(maze)
        except OffScript:
            pass
        return report

    before = (plain.__code__, plain.__kwdefaults__) if plain else None
    silenced = "print" not in answers  # A line for each try would be most of a long search's time.
    answers.setdefault("print", lambda *_, **__: None)
    try:
        # An answer that tosses its own coins is found out on a tiny maze, before it can hang on a large one.
        rehearsal = search(0, 0, [[0, 0], [0, 0]])
        if not rehearsal["calls"]:
            return rehearsal
        return long_search() if wait > 1000 else search(wait, wait, solvable)
    finally:
        if silenced:
            del answers["print"]
        if plain and before:
            plain.__code__, plain.__kwdefaults__ = before
        answers["createRandomMaze"] = real
        if real is None:
            del answers["createRandomMaze"]


def first_solvable(report: Any, unsolvable: list[_Maze], wait: int, solvable: _Maze) -> str | None:
    """Judge of `scripted_search`: the search stopped at the solvable maze and returned it."""
    report = report if isinstance(report, dict) else {}
    call, calls, maze = f"findSolvableMaze{report.get('size')}", report.get("calls"), report.get("maze")
    if not isinstance(calls, int) or calls < 1:
        return f"{call} did not call createRandomMaze."
    if "asked" in report:
        return f"{call} called createRandomMaze{report['asked']}, which is not the size that was asked for."
    if isinstance(report.get("wait"), int):
        wait = max(min(wait, 500), report["wait"])
    story = f"{call} was dealt prepared mazes, and number {wait + 1} was the first solvable one."
    if calls > wait + 1:
        return f"{story} It went on to ask for another."
    if maze is None:
        return f"{story} It returned None after maze number {calls}."
    if calls <= wait:
        return f"{story} It stopped at maze number {calls}."
    if other := stand_in_for_list(maze):
        return f"{story} The result has a {other} where a list should be."
    if maze != solvable:
        is_grid = isinstance(maze, list) and all(isinstance(row, list) for row in maze)
        what = "a different maze, or a changed one" if is_grid else "something other than a maze"
        return f"{story} It returned {what}."
    if report.get("shared"):
        return f"{story} Two rows of the result are one and the same list."
    return None
