"""Measure generated inputs on benchmarks/exercises.txt: `python benchmarks/inputs.py [EXERCISE...]`.

Each check has two examples and `agrees_with(MODEL)`. `attempts.py` does the same for real students' code.
"""

import re
import sys
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from gridlab.authoring.inputs.keeping import with_generated_inputs
from gridlab.course.folder import open_course
from gridlab.grading.grader import Grader
from gridlab.lab.answer_runner import AnswerRunner
from gridlab.lab.answers import submission
from gridlab.lab.plans import load_plans
from gridlab.lab.source import load_source
from labkit.checks.plan import Group
from labkit.checks.scoring import score
from labkit.checks.trial import passes, try_cases

IMPORTS = "import itertools\nfrom collections import OrderedDict\nfrom labkit import MODEL, Check, Given, Steps"
# For real attempts: the model answer, two examples, what is allowed, and small inputs by which to tell who differs.
REAL = {
    "search": (
        "def search(x, seq):\n    return sum(item < x for item in seq)",
        "check.example(5, [1, 4, 10], gives=2)\ncheck.example(0, [2, 3], gives=0)",
        "lambda x, seq: seq == sorted(seq)",
        "[(x, [*seq]) for values in [(-2, 0, 2), (1, 3, 4, 12)] for n in range(5) "
        "for seq in itertools.combinations_with_replacement(values, n) for x in {*values, -3, 0, 1, 2, 13}]",
    ),
    "remove_extras": (
        "def remove_extras(lst):\n    return list(dict.fromkeys(lst))",
        "check.example([1, 1, 1, 2, 3], gives=[1, 2, 3])\ncheck.example([1, 5, 1, 1, 3, 2], gives=[1, 5, 3, 2])",
        "lambda lst: True",
        "[[*lst] for values, most in [((1, 2, 9), 5), ((-1, 0, 11), 3)] for n in range(most + 1) "
        "for lst in itertools.product(values, repeat=n)]",
    ),
}


def generated_lab(name, model, examples, allows="", on=""):
    """A lab of one task, with its inputs, and what `release` says of them."""
    header = f"# %%writefile {name}\n" if name.endswith(".py") else ""
    check = [f'check = Check("{name}", points=1, seconds=0.5)', examples, allows and f"check.allows({allows})"]
    cells = [
        IMPORTS + "\nimport pandas as pd" * ("pd." in examples) + "\nimport numpy as np" * ("np." in examples),
        f"{header}### BEGIN SOLUTION\n{model}\n### END SOLUTION",
        "\n".join([*check, f"check.agrees_with(MODEL, {on})", "check.report()"]),
    ]
    with tempfile.TemporaryDirectory() as root:
        Path(root, "source/hw").mkdir(parents=True)
        Path(root, "source/hw/hw.py").write_text("".join(f"# %%\n{cell}\n\n" for cell in cells), encoding="utf-8")
        generated = with_generated_inputs(load_source(open_course(Path(root)), "hw").lab)
    assert not generated.faults, generated.faults
    return generated


def self_check(plan):
    """The plan as a student's notebook has it."""
    shown = [Group(g.about, 1, [*g.practice], None) if g.is_generated else g for g in plan.groups]
    return replace(plan, groups=[group for group in shown if group.cases])


def real_attempts(name, exercise):
    """An attempt counts as wrong if it differs from the model answer on a legal input, whatever its course said."""
    model, examples, allows, small = REAL[name]
    labs = [generated_lab(name, model, examples, *rest).lab for rest in [(), (allows,), (allows, f"on={small}")]]
    loaded = [load_plans(lab) for lab in labs]
    assumed, allowed, exhaustive = (plan for plans in loaded for plan in plans.values())
    # Without `allows`, only what is assumed is legal.
    within = [case for case in exhaustive.groups[-1].cases if assumed.smaller.is_allowed(case.arguments)]
    legal = replace(exhaustive, groups=[Group("", 1, within, None)])
    checks = {"examples alone": (assumed, legal), "with allows": (allowed, exhaustive)}
    checks = {label: (plan, self_check(plan), oracle) for label, (plan, oracle) in checks.items()}
    lab, totals = labs[1], {label: Counter() for label in checks}
    answer, grader = lab.notebooks[0].answer_to(lab.tasks[name][1]), Grader(lab)
    for label_there in ("right", "wrong"):
        for code, count in Counter(exercise[label_there].values()).items():
            for *_, runner in grader.executor.revisit(submission(lab, {answer: code}), [name]):
                for label, (plan, practice, oracle) in checks.items():
                    is_full, is_unwarned = (passes(own, try_cases(own, runner)) for own in (plan, practice))
                    # A failed input is legal, and so shows a difference.
                    is_right = is_full and is_unwarned and passes(oracle, try_cases(oracle, runner))
                    found = {"right": is_right, "wrong": not is_right, "full": is_full and not is_right}
                    found |= {"unwarned": is_unwarned and not is_right, (label_there, is_full): True}
                    totals[label].update({what: count for what in found if found[what]})
    grader.close()
    for label, counts in totals.items():
        print(
            f"{name}, {label}: {counts['full']} of {counts['wrong']} attempts that differ earn full marks, "
            f"{counts['wrong'] - counts['unwarned']} fail the self-check. Full marks go to {counts['wrong', True]} of "
            f"{len(exercise['wrong'])} that their course failed, and {counts['right', True]} of "
            f"{len(exercise['right'])} that it passed"
        )


def marker(lab):
    """Gives a function from an answer's code to its share of the marks, and whether it passes the self-check."""
    [(notebook, test)] = lab.tasks.values()
    plans = load_plans(lab)
    plan, answers = plans[test], AnswerRunner(notebook, test, lab.files)
    assert not isinstance(plan, str), plan
    practice = self_check(plan)

    def marked(code):
        with answers.runner(f"%%writefile {plan.name}\n{code}" if plan.name.endswith(".py") else code, 0.3) as runner:
            tried = try_cases(plan, runner)
            share = 1 if passes(plan, tried) else min(0.99, score(plan, tried).share)
            return share, passes(practice, try_cases(practice, runner))

    marked.plans = plans  # Its folder lasts as long as it does.
    return marked


def exercises():
    text = Path(__file__).with_name("exercises.txt").read_text(encoding="utf-8")
    for exercise in re.split(r"(?m)^== ", text)[1:]:
        name, *parts = re.split(r"(?m)^-- ", exercise)
        found = defaultdict(list)
        for part in parts:
            kind, _, code = part.partition("\n")
            found[kind].append(code.strip())
        yield name.strip(), found


def report(label, counts):
    print(
        f"{label}: {counts['full']} of {counts['wrong']} wrong answers earn full marks, "
        f"{counts['wrong'] - counts['unwarned']} fail the self-check; "
        f"{counts['refused']:d} of {counts['right']} right ones lose points or fail it"
    )


def main():
    totals = {"examples alone": Counter(), "with allows": Counter()}
    for name, parts in exercises():
        for label, allows in zip(totals, ["", *parts["allows"]]) if name in (sys.argv[1:] or [name]) else ():
            start = time.perf_counter()
            generated = generated_lab(name, parts["model"][0], parts["check"][0], allows)
            print(f"{name}, {label}: {time.perf_counter() - start:.1f} s")
            if sys.argv[1:]:
                print(*(content.decode() for content in generated.files.values()))
            marked = marker(generated.lab)
            for kind in ("right", "wrong"):
                for number, code in enumerate(parts[kind], 1):
                    share, is_unwarned = marked(code)
                    found = {"full": share == 1, "unwarned": is_unwarned}
                    found = found if kind == "wrong" else {"refused": share < 1 or not is_unwarned}
                    totals[label].update({kind: 1, **found})
                    if any(found.values()):
                        print(f"  {kind} answer {number}: {', '.join(what for what in found if found[what])}")
    for label, counts in totals.items():
        report(label, counts)


if __name__ == "__main__":
    main()
