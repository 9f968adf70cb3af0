"""Keep each task's file of inputs in step with the task, and otherwise just as it is."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from gridlab.authoring.inputs.search import Found, Search, can_be_written
from gridlab.errors import GridlabError
from gridlab.lab.answer_runner import LabFolder
from gridlab.lab.cache import with_files
from gridlab.lab.inputs.domain import Domain
from gridlab.lab.inputs.file import (
    HIDDEN,
    PRACTICE,
    Inputs,
    authors_lines,
    digest,
    file_of,
    inputs_file,
    notes_in,
    read_inputs,
    written_input,
)
from gridlab.lab.model import Lab
from gridlab.lab.model_answer import ModelAnswer, NoResult
from gridlab.lab.plans import written_plan
from gridlab.render.text import shortened
from labkit.checks.cases import Case
from labkit.checks.plan import Plan
from labkit.checks.verdict import CaseKind
from labkit.source import called, parse, without_writefile

_SHOWN = 3


@dataclass(frozen=True)
class Generated:
    """The lab as it will be once the new `files` are written. `lines` tell its author of each task's inputs."""

    lab: Lab
    files: dict[str, bytes] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def with_generated_inputs(lab: Lab) -> Generated:
    """Nothing is written."""
    done, folder = Generated(lab), LabFolder({**lab.files, **lab.hidden})
    with folder.entered():
        for task, plan in _generating(lab):
            file = file_of(task)
            try:
                content = _brought_up_to_date(lab, task, plan)
                if content != lab.hidden.get(file):
                    done.files[file] = content
                done.lines.extend(_told(task, plan.name, content, file in done.files))
            except GridlabError as error:
                done.faults.append(str(error))
    if not done.files:
        return done
    replaced = {file: lab.hidden[file] for file in done.files if file in lab.hidden}
    fingerprint = with_files(with_files(lab.fingerprint, replaced), done.files)
    return replace(done, lab=replace(lab, hidden={**lab.hidden, **done.files}, fingerprint=fingerprint))


def task_digest(model: str, test: str, examples: list[str]) -> str:
    """Of the model answer's code, the examples' inputs, and `allows` with whatever else the test cell defines.

    Comments, docstrings, layout, points and titles do not count. Released labs rely on this never changing.
    """
    statements = [part for statement in parse(test).body for part in _about_inputs(statement)]
    trees = [*parse(without_writefile(model)).body, *statements]
    return digest(repr(([word for tree in trees for word in _words(tree)], sorted(examples))))


def _about_inputs(statement: ast.stmt) -> list[ast.AST]:
    match statement:
        case ast.Expr(ast.Call(args=arguments) as call) if called(call) == "allows":
            return [*arguments]
        case ast.Assign(value=ast.Call() as call) if called(call) == "Check":
            return []
    return [statement] if isinstance(statement, (ast.FunctionDef, ast.Assign)) else []


def _words(node: ast.AST) -> Iterator[str]:
    """The same on every Python, which `ast.dump` is not."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    if isinstance(node, ast.Constant):
        yield from [ascii(node.value)] if node.value != "" else []
        return
    yield type(node).__name__
    for name, value in ast.iter_fields(node):
        for item in value if isinstance(value, list) else [value]:
            if name not in ("annotation", "returns") and isinstance(item, (ast.AST, str)):
                yield from [item] if isinstance(item, str) else _words(item)
    yield "."


def _generating(lab: Lab) -> Iterator[tuple[str, Plan]]:
    for task, (notebook, test) in lab.tasks.items():
        calls = [node for node in ast.walk(parse(test.full)) if isinstance(node, ast.Call)] if test.checked_name else []
        comparing = [call for call in calls if called(call) in ("agrees_with", "satisfies")]
        if any(all(keyword.arg != "on" for keyword in call.keywords) for call in comparing):
            try:
                plan = written_plan(notebook, test)
            except Exception:  # The release's own test tells of that.
                continue
            if any(deferred.inputs is None for deferred in plan.deferred):
                yield task, plan


def _brought_up_to_date(lab: Lab, task: str, plan: Plan) -> bytes:
    notebook, test = lab.tasks[task]
    answer, file = notebook.answer_to(test), file_of(task)
    examples = [written_input(plan.name, example) for example in plan.examples]
    made_from = task_digest(answer.model if answer else "", test.full, examples)
    content = lab.hidden.get(file, b"")
    old = read_inputs(file, content, plan.name) if file in lab.hidden else Inputs()
    if content and old.made_from in ("", made_from):  # Without its record, the whole file is the author's.
        return content
    domain = Domain(plan, ModelAnswer(lab, notebook, test, plan))
    _require_usable(domain, task)
    own = {digest(line.text) for line in old.hidden + old.practice} - old.generated
    found = Search(domain, old.withdrawn | own).find(*({line.text for line in x} for x in (old.practice, old.hidden)))
    if not found.hidden and not own:
        raise GridlabError(
            f"No new inputs could be made for {task}: the model answer{' or `allows`' * bool(domain.allows)} refused "
            "all that were tried. Give its check further examples, or your own inputs with on=."
        )
    notes, hidden = _notes(domain, found), [(c.text, c.case) for c in found.hidden]
    if len({repr(case.expected) for _, case in hidden}) == 1 and not domain.is_judged:
        hidden += _other_results(domain, hidden[0][1], task, bool(own))
        notes.append("that one result is usual, since no input with another was found. Add some to the file")
    sections = authors_lines(content, old)
    sections[HIDDEN] += [_line(text, case) for text, case in hidden]
    sections[PRACTICE] += [_line(c.text, c.case) for c in found.practice]
    generated = old.withdrawn | {digest(text) for text in [*dict(hidden), *(c.text for c in found.practice)]}
    return inputs_file(task, notes, sections, made_from, generated)


def _require_usable(domain: Domain, task: str) -> None:
    name = domain.model.name
    for example in domain.examples:
        text = written_input(name, example)[:200]
        if not can_be_written(name, example):
            raise GridlabError(
                f"No inputs can be made from {text}, which is not plain data. Give {task} some with on=."
            )
    try:
        cases = domain.shown_cases
    except NoResult as error:
        raise GridlabError(f"The model answer to {task} fails one of its examples. {error}") from None
    if domain.allows and not any(domain.allows.is_allowed(case.arguments) for case in cases):
        raise GridlabError(f"The `allows` of {task} accepts none of its examples. It takes the answer's arguments.")


def _other_results(domain: Domain, usual: Case, task: str, has_own: bool) -> list[tuple[str, Case]]:
    """The examples that keep a constant from passing."""
    others = [case for case in domain.shown_cases if repr(case.expected) != repr(usual.expected)]
    if not others and not has_own:
        raise GridlabError(
            f"The model answer to {task} gives {shortened(repr(usual.expected), 80)} for every input that was tried, "
            "so a constant would pass. Give its check an example with another result."
        )
    return [(written_input(domain.model.name, case.arguments), case) for case in others]


def _line(text: str, case: Case) -> str:
    expected = case.expected
    result = " ".join(repr(expected[-1] if case.kind is CaseKind.STEPS else expected).splitlines())
    return f"{text}  # {shortened(result, 80)}"


def _notes(domain: Domain, found: Found) -> list[str]:
    """What was assumed, a line to each subject."""
    by_subject: dict[str, dict[str, None]] = defaultdict(dict)
    for subject, holds in domain.shape.assumptions(""):
        by_subject[subject][holds] = None
    notes = [f"{subject}{': ' * bool(subject)}{'; '.join(holds)}" for subject, holds in by_subject.items()]
    notes += ["no ties, since no example settles one"] * found.left_out_ties
    return ["whatever `allows` accepts, of the examples' types", *notes] if domain.allows else notes


def _told(task: str, name: str, content: bytes, is_new: bool) -> Iterator[str]:
    file = file_of(task)
    inputs, notes = read_inputs(file, content, name), notes_in(content)
    counts = f"{len(inputs.hidden)} hidden inputs and {len(inputs.practice)} for practice"
    yield f"  {task}: {counts}, {'new' if is_new else 'as before'} in {file}"
    spread = dict.fromkeys(inputs.hidden[n * len(inputs.hidden) // (_SHOWN + 1)].text for n in range(_SHOWN))
    for label, texts in [("assumed:", notes), ("such as:", [shortened(text, 100) for text in spread])]:
        yield from (f"    {'' if place else label:8} {text}" for place, text in enumerate(texts))
