"""How much of a real class's wrong answers the largest groups hold: `python benchmarks/groups.py FOLDER`.

FOLDER is as for `attempts.py`. Each check has two examples, and inputs generated from those.
"""

import json
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

from inputs import generated_lab

from gridlab.grading.grader import Grader
from gridlab.lab.answers import submission

LARGEST = 10
CHECKS = {
    "search": (
        "def search(x, seq):\n    return sum(item < x for item in seq)",
        "check.example(5, [1, 4, 10], gives=2)\ncheck.example(0, [2, 3], gives=0)",
        "lambda x, seq: seq == sorted(seq)",
    ),
    "remove_extras": (
        "def remove_extras(lst):\n    return list(dict.fromkeys(lst))",
        "check.example([1, 1, 2, 3], gives=[1, 2, 3])\ncheck.example([5, 1, 5], gives=[5, 1])",
        "lambda lst: True",
    ),
}


def sizes(name, attempts):
    """Of the groups, largest first."""
    lab = generated_lab(name, *CHECKS[name]).lab
    notebook, test = lab.tasks[name]
    with closing(Grader(lab)) as grader:
        results = [grader.grade(submission(lab, {notebook.answer_to(test): code})).result for code in attempts]
    groups = Counter(group for result in results if not result.failure and (group := result.tasks[name].group))
    return [size for _, size in groups.most_common()]


def main():
    for name in CHECKS:
        found = sizes(name, json.loads(Path(sys.argv[1], f"{name}.json").read_bytes())["wrong"].values())
        held, wrong = sum(found[:LARGEST]), sum(found)
        print(
            f"{name}: {LARGEST} of {len(found)} groups hold {held} of {wrong} ({held / wrong:.0%}): {found[:LARGEST]}"
        )


if __name__ == "__main__":
    main()
