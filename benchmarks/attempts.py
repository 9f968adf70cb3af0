"""Measure on real students' code: `python benchmarks/attempts.py FOLDER [SAMPLE]`.

FOLDER holds one JSON file for each exercise, with `function`, `cases` (`arguments` and `result` as Python literals),
and `right` and `wrong`, which map an id to code. SAMPLE limits how many wrong attempts at each are searched.
"""

import ast
import json
import random
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean, median

import nbformat

from gridlab.course.folder import open_course
from gridlab.desk.similar import find_similar
from gridlab.grading.grader import Grader
from gridlab.grading.help import help_with
from gridlab.lab.answers import submission
from gridlab.lab.source import load_source

CLASSES, CLASS_SIZE, COPIES, LARGE_CLASS = 20, 200, 10, 3000


def lab_for(exercises):
    """A lab with the course's own cases and no catalogue."""

    def cell(name, source, **marks):
        flags = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
        return nbformat.v4.new_code_cell(source, id=name, metadata={"nbgrader": {"grade_id": name, **flags, **marks}})

    cells = [cell("setup", "from collections import OrderedDict\nfrom labkit import Check", locked=True)]
    for name, exercise in exercises.items():
        model = max(exercise["right"].values(), key=len)
        cells.append(cell(name, f"### BEGIN SOLUTION\n{model}\n### END SOLUTION", solution=True))
        cases = [f"check.example(*{case['arguments']}, gives={case['result']})" for case in exercise["cases"]]
        source = "\n".join([f'check = Check("{name}", points=1)', *cases, "check.report()"])
        cells.append(cell(f"{name}_checks", source, grade=True, locked=True, points=1))
    with tempfile.TemporaryDirectory() as root:
        Path(root, "source/attempts").mkdir(parents=True)
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), f"{root}/source/attempts/attempts.ipynb")
        return load_source(open_course(Path(root)), "attempts").lab


def marks_and_mends(lab, name, exercise, sample):
    """Prints the figures for one exercise, and gives whether each wrong attempt was mended and how long that took."""
    grader = Grader(lab)
    answer = lab.notebooks[0].answer_to(lab.tasks[name][1])

    def verdict(code):
        return grader.grade(submission(lab, {answer: code}), name).result.tasks[name].verdict

    full = sum(verdict(code).status == "passed" for code in exercise["right"].values())
    wrong = random.Random(0).sample(list(exercise["wrong"].values()), min(sample, len(exercise["wrong"])))
    searches = []
    for code in wrong:
        if (failed := verdict(code)).status == "failed":
            start = time.perf_counter()
            mend = help_with(grader, submission(lab, {answer: code}), {name: failed}, {})[name].mend
            seconds = time.perf_counter() - start
            searches.append((bool(mend) and verdict(mend.mended).status == "passed", seconds))
    print(f"{name}: {full} of {len(exercise['right'])} right attempts earn full marks; {len(wrong)} wrong ones tried")
    report(name, searches)
    return searches


def report(name, searches):
    mended, seconds = zip(*searches)
    rate = f"{sum(mended)} of {len(mended)} failing attempts mended ({mean(mended):.0%})"
    print(f"{name}: {rate}; median {median(seconds):.2f} s, mean {mean(seconds):.2f} s, most {max(seconds):.1f} s")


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
    found = [json.loads(path.read_bytes()) for path in sorted(Path(sys.argv[1]).glob("*.json"))]
    exercises = {exercise["function"]: exercise for exercise in found}
    sample = int(sys.argv[2]) if sys.argv[2:] else sys.maxsize
    lab = lab_for(exercises)
    report("all", [s for name, exercise in exercises.items() for s in marks_and_mends(lab, name, exercise, sample)])
    copies(lab, exercises)


if __name__ == "__main__":
    main()
