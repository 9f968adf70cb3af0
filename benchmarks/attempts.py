"""Measure on real students' code: generated inputs, the whole job beside nbgrader, mends, and `similar`.

The folder holds one JSON file for each exercise, with `function`, `cases` (`arguments` and `result` as Python
literals), and `right` and `wrong`, which map an id to code. Each student gets one attempt at each exercise.
"""

import argparse
import ast
import difflib
import json
import random
import time
from contextlib import closing
from pathlib import Path
from statistics import mean

import nbformat
from grading import beside_stock, scratch_folder, timed
from inputs import REAL, real_attempts

from gridlab.course.folder import open_course
from gridlab.desk.similar import find_similar
from gridlab.grading.grader import Grader
from gridlab.lab.answers import submission
from gridlab.lab.source import load_source

LAB, MOST_LINES = "attempts", 4
CLASSES, CLASS_SIZE, COPIES, LARGE_CLASS = 20, 200, 10, 3000


def as_checks(name, cases):
    examples = [f"check.example(*{case['arguments']}, gives={case['result']})" for case in cases]
    return "\n".join([f'check = Check("{name}", points=1)', *examples, "check.report()"])


def as_asserts(name, cases):
    return "\n".join(f"assert {name}(*{case['arguments']}) == {case['result']}" for case in cases)


def as_loop(name, cases):
    pairs = "".join(f"    ({case['arguments']}, {case['result']}),\n" for case in cases)
    return f"for arguments, expected in [\n{pairs}]:\n    assert {name}(*arguments) == expected"


TESTS = {"checks": as_checks, "asserts": as_asserts, "loop": as_loop}


def lab_for(exercises, root, tests):
    """A lab with the course's own cases and no catalogue. `tests` makes a test cell of them."""

    def cell(name, source, **marks):
        flags = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
        return nbformat.v4.new_code_cell(source, id=name, metadata={"nbgrader": {"grade_id": name, **flags, **marks}})

    setup = "from collections import OrderedDict" + ("\nfrom labkit import Check" if tests is as_checks else "")
    cells = [cell("setup", setup, locked=True)]
    for name, exercise in exercises.items():
        model = next(iter(exercise["right"].values()))
        cells.append(cell(name, f"### BEGIN SOLUTION\n{model}\n### END SOLUTION", solution=True))
        cells.append(cell(f"{name}_checks", tests(name, exercise["cases"]), grade=True, locked=True, points=1))
    (root / "source" / LAB).mkdir(parents=True)
    (root / "nbgrader_config.py").write_bytes((Path(__file__).parents[1] / "nbgrader_config.py").read_bytes())
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), root / "source" / LAB / f"{LAB}.ipynb")
    timed(root, "gridlab", "release", LAB)
    return load_source(open_course(root), LAB).lab


def marks_and_mends(course, lab, exercises, size, sample):
    """No attempt is used twice. A mend counts if it is small, and the changed cell then earns full marks."""
    cells = {name: lab.notebooks[0].answer_to(lab.tasks[name][1]) for name in exercises}
    drawn = {}
    for name, exercise in exercises.items():
        pool = [(label, code) for label in ("right", "wrong") for code in exercise[label].values()]
        drawn[name] = random.Random(0).sample(pool, min(size, len(pool)))
    submissions = [
        (f"s{n:04}", submission(lab, {cells[name]: pool[n][1] for name, pool in drawn.items() if n < len(pool)}))
        for n in range(max(map(len, drawn.values())))
    ]
    results, hints = beside_stock(course, LAB, submissions, sample)
    everything = []
    with closing(Grader(lab)) as grader:

        def is_mended(name, code, mended):
            if not mended or not is_small(code, mended):
                return False
            return grader.grade(submission(lab, {cells[name]: mended}), name).result.tasks[name].score == 1

        for name, pool in drawn.items():
            full = [student["tasks"][name]["score"] == 1 for student in results]
            right = [passed for (label, _), passed in zip(pool, full) if label == "right"]
            mended = [
                is_mended(name, code, student["tasks"][name]["mended"])
                for (label, code), passed, student in zip(pool, full, hints)
                if label == "wrong" and not passed
            ]
            print(f"{name}: {sum(right)} of {len(right)} right attempts earn full marks; ", end="")
            print(f"{len(mended)} of {len(pool) - len(right)} wrong ones fail; {share(mended)}")
            everything += mended
    print(f"all: {share(everything)}")


def share(mended):
    return f"{sum(mended)} of {len(mended)} mended ({mean(mended or [0]):.0%})"


def is_small(code, mended):
    """At most four lines and half of the answer, by a plain comparison without comments and docstrings."""

    def lines(text):
        tree = ast.parse(text)
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef) and ast.get_docstring(node):
                del node.body[0]
        return [line for line in ast.unparse(tree).split("\n") if line]

    before, after = lines(code), lines(mended)
    blocks = difflib.SequenceMatcher(None, before, after).get_opcodes()
    changed = sum(max(i2 - i1, j2 - j1) for tag, i1, i2, j1, j2 in blocks if tag != "equal")
    return changed <= min(MOST_LINES, len(before) / 2)


def disguised(code):
    """With other names, without its comments, and laid out anew."""
    nodes = list(ast.walk(tree := ast.parse(code)))
    own = {n.arg for n in nodes if isinstance(n, ast.arg)}
    own |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    names = {name: f"v{number}" for number, name in enumerate(sorted(own))}
    for node in nodes:
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
        elif isinstance(node, ast.arg):
            node.arg = names[node.arg]
    return "# My own work\n" + ast.unparse(tree)


def copies(lab, exercises):
    pools = {name: [*exercise["right"].values(), *exercise["wrong"].values()] for name, exercise in exercises.items()}
    leading = []
    for seed in range(CLASSES):
        dice = random.Random(seed)
        drawn = {name: dice.sample(pool, CLASS_SIZE - COPIES) for name, pool in pools.items()}
        answers = {f"s{n:04}": {name: drawn[name][n] for name in pools} for n in range(CLASS_SIZE - COPIES)}
        answers |= {f"s{n:04}c": {name: disguised(drawn[name][n]) for name in pools} for n in range(COPIES)}
        leading.append(sum(p.students[1] == p.students[0] + "c" for p in find_similar(lab, answers).pairs[:COPIES]))
    print(
        f"copies among the first {COPIES} pairs of {CLASS_SIZE} notebooks: mean {mean(leading):.1f}, {sorted(leading)}"
    )
    answers = {f"s{n:04}": {name: f"{dice.choice(pools[name])}\n# {n}" for name in pools} for n in range(LARGE_CLASS)}
    start = time.perf_counter()
    find_similar(lab, answers)
    print(f"leads among {LARGE_CLASS} notebooks: {time.perf_counter() - start:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--students", type=int, default=300, help="the size of the class, as far as the attempts go")
    parser.add_argument("--sample", type=int, default=10, help="how many of them stock nbgrader grades")
    parser.add_argument("--tests", choices=TESTS, default="checks", help="how the cases are written")
    parser.add_argument("--no-copies", action="store_true", help="leave out `similar`")
    options = parser.parse_args()
    found = [json.loads(path.read_bytes()) for path in sorted(options.folder.glob("*.json"))]
    exercises = {exercise["function"]: exercise for exercise in found}
    for name, exercise in exercises.items():
        if name in REAL:
            real_attempts(name, exercise)
    with scratch_folder() as scratch:
        lab = lab_for(exercises, course := scratch / "empty", TESTS[options.tests])
        marks_and_mends(course, lab, exercises, options.students, options.sample)
        if not options.no_copies:
            copies(lab, exercises)


if __name__ == "__main__":
    main()
