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
from gridlab.lab.answer_runner import AnswerRunner
from gridlab.lab.plans import load_plans
from gridlab.lab.source import load_source
from labkit.checks.plan import Group
from labkit.checks.scoring import score
from labkit.checks.trial import passes, try_cases

IMPORTS = "from collections import OrderedDict\nfrom labkit import MODEL, Check, Given, Steps"


def generated_lab(name, model, examples, allows=""):
    """A lab of one task, with its inputs, and what `release` says of them."""
    header = f"# %%writefile {name}\n" if name.endswith(".py") else ""
    check = [f'check = Check("{name}", points=1)', examples, allows and f"check.allows({allows})"]
    cells = [
        IMPORTS + "\nimport pandas as pd" * ("pd." in examples),
        f"{header}### BEGIN SOLUTION\n{model}\n### END SOLUTION",
        "\n".join([*check, "check.agrees_with(MODEL)", "check.report()"]),
    ]
    with tempfile.TemporaryDirectory() as root:
        Path(root, "source/hw").mkdir(parents=True)
        Path(root, "source/hw/hw.py").write_text("".join(f"# %%\n{cell}\n\n" for cell in cells), encoding="utf-8")
        generated = with_generated_inputs(load_source(open_course(Path(root)), "hw").lab)
    assert not generated.faults, generated.faults
    return generated


def marker(lab):
    """Gives a function from an answer's code to its share of the marks, and whether it passes the self-check."""
    [(notebook, test)] = lab.tasks.values()
    plans = load_plans(lab)
    plan, answers = plans[test], AnswerRunner(notebook, test, lab.files)
    assert not isinstance(plan, str), plan
    shown = [Group(g.about, 1, [*g.practice], None) if g.is_generated else g for g in plan.groups]
    practice = replace(plan, groups=[group for group in shown if group.cases])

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
        f"{counts['refused']} of {counts['right']} right ones lose points or fail it"
    )


def main():
    totals = {"examples alone": Counter(), "with allows": Counter()}
    for name, parts in exercises():
        for label, allows in zip(totals, ["", *parts["allows"]]) if name in (sys.argv[1:] or [name]) else ():
            start = time.process_time(), time.perf_counter()
            generated = generated_lab(name, parts["model"][0], parts["check"][0], allows)
            print(f"{name}, {label}: {time.perf_counter() - start[1]:.1f} s")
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
