"""The shape of a class's inputs: the examples' steps in other orders, and with other values."""

import ast
import functools
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from gridlab.lab.inputs.file import written
from gridlab.lab.inputs.shapes import Assumption, Dice, Shape
from labkit.runner.steps import Steps
from labkit.source import bindings, parse

_BLANK = "__blank__"
_BUILT_IN = {"__len__": "len({})", "__str__": "str({})"}
_LONGEST = 14
_FOCUS = (0, 0.6, 0.9)  # The share of an input's steps that come back to an earlier subject.


class Sequences(Shape):
    """A template is a step with blanks for its values. Those of the stub's methods that no example calls are added."""

    def __init__(self, samples: list[Steps], name: str, stub: str, shape_of: Callable[[list[Any]], Shape]) -> None:
        lines = [[_split(line) for line in steps.lines] for steps in samples]
        # What an example makes before it does anything is how every input starts.
        self._starts = [[template for template, _ in steps[: _setting_up(steps)]] for steps in lines]
        self._last = [steps[-1][0] for steps in lines]
        methods = _methods(name, stub)
        values: dict[object, list[Any]] = defaultdict(list)
        self._blanks: dict[str, list[object]] = {}
        for template, own in (step for steps in lines for step in steps):
            self._blanks[template] = _blanks(template, len(own), methods)
            for blank, value in zip(self._blanks[template], own):
                values[blank].append(value)
        self._moves = [template for steps in lines for template, _ in steps[_setting_up(steps) :]]
        self._add_uncalled(name, methods, values)
        self._moves = list(dict.fromkeys(self._moves))
        self._shapes = {blank: shape_of(own) for blank, own in values.items()}

    def fits(self, value: Any) -> bool:
        return isinstance(value, Steps) and all(
            template in self._blanks and all(self._shapes[b].fits(x) for b, x in zip(self._blanks[template], own))
            for template, own in map(_split, value.lines)
        )

    def draw(self, dice: Dice) -> Any:
        weights = [dice.choice((1, 1, 3)) * (1 + (_BLANK in move)) for move in self._moves]
        moves = dice.choices(self._moves, weights, k=dice.size(0, 8)) if self._moves else []
        # The questions with which the examples end show what the steps have left behind.
        ending = [last for last in dict.fromkeys(self._last) if dice.chance(0.7)] or self._last[:1]
        lines: list[str] = []
        focus = dice.choice(_FOCUS)
        for template in dice.choice(self._starts) + moves + ending:
            lines.append(self._filled(template, dice, lines if dice.chance(focus) else []))
        return Steps(*lines)

    def vary(self, value: Any, dice: Dice) -> Any:
        lines = list(value.lines)
        dice.used += [x for line in lines for x in _split(line)[1]]
        place = dice.randrange(len(lines))
        template, own = _split(lines[place])
        if own and dice.chance(0.6):
            changed = dice.randrange(len(own))
            own = [
                self._shapes[b].vary(x, dice) if n == changed else x
                for n, (b, x) in enumerate(zip(self._blanks[template], own))
            ]
            lines[place] = _joined(template, own)
        elif self._moves and len(lines) < _LONGEST and dice.chance(0.7):
            lines.insert(place + 1, self._filled(dice.choice(self._moves), dice, lines if dice.chance(0.5) else []))
        elif 0 < place < len(lines) - 1:
            del lines[place]
        return Steps(*lines)

    def assumptions(self, subject: str) -> Iterator[Assumption]:
        shown = [template.replace(_BLANK, "…") for template in self._moves]
        yield Assumption("the steps", f"only {', '.join(shown)}")
        for blank, shape in self._shapes.items():
            if isinstance(blank, tuple):
                blank = f"value {blank[1] + 1} in {blank[0].replace(_BLANK, '…')}"
            yield from shape.assumptions(str(blank))

    def _filled(self, template: str, dice: Dice, others: list[str]) -> str:
        """If it can be, the step is about the same thing as one of the others: that is where state shows."""
        shapes = [self._shapes[blank] for blank in self._blanks[template]]
        values = [shape.fitting(dice) for shape in shapes]
        if shapes and (subjects := [x for line in others for x in subject_of(line) if shapes[0].fits(x)]):
            values[0] = dice.choice(subjects)
        return _joined(template, values)

    def _add_uncalled(self, name: str, methods: dict[str, ast.FunctionDef], values: dict[object, list[Any]]) -> None:
        made = (template for start in self._starts for template in start if f"= {name}(" in template)
        if not (variable := next((own for template in made for own in bindings(template)), "")):
            return
        for method, node in methods.items():
            parameters = [parameter.arg for parameter in node.args.args[1:]]
            decorators = [*map(ast.unparse, node.decorator_list)]
            call = "" if decorators == ["property"] else f"({', '.join([_BLANK] * len(parameters))})"
            template = _BUILT_IN.get(method, f"{{}}.{method}{call}").format(variable)
            is_asked = method in _BUILT_IN or (not method.startswith("_") and decorators in ([], ["property"]))
            is_called = any(f".{method}(" in known for known in self._blanks)
            if is_asked and not is_called and all(parameter in values for parameter in parameters):
                self._blanks[template] = [*parameters]
                self._moves.append(template)


def template_of(line: str) -> str:
    return _split(line)[0]


def subject_of(line: str) -> list[Any]:
    """What a step is about, such as the item in `add(item, n)`: its first value, if it has one."""
    return _split(line)[1][:1]


def _setting_up(steps: list[tuple[str, list[Any]]]) -> int:
    return next((n for n, (template, _) in enumerate(steps) if not bindings(template)), len(steps))


def _methods(name: str, stub: str) -> dict[str, ast.FunctionDef]:
    """Students are asked for those in the stub. The model's others may be its own helpers."""
    classes = [node for node in parse(stub).body if isinstance(node, ast.ClassDef) and node.name == name]
    return {node.name: node for own in classes for node in own.body if isinstance(node, ast.FunctionDef)}


def _blanks(template: str, count: int, methods: dict[str, ast.FunctionDef]) -> list[object]:
    """Parameters of one name take the same kind of value, in whichever method."""
    match parse(template).body:
        case [ast.Expr(ast.Call(ast.Attribute(ast.Name(), method), arguments))] if method in methods:
            parameters = [parameter.arg for parameter in methods[method].args.args[1:]]
            if [*map(ast.unparse, arguments)] == [_BLANK] * count and count <= len(parameters):
                return [*parameters[:count]]
    return [(template, n) for n in range(count)]


@functools.lru_cache(5000)
def _split(line: str) -> tuple[str, list[Any]]:
    """The step's template, and the values that stand in its blanks."""
    values: list[Any] = []

    class Blanking(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> Any:
            if isinstance(node, (ast.JoinedStr, ast.Subscript, ast.Lambda)):
                return node
            try:
                values.append(ast.literal_eval(node))
            except (ValueError, TypeError):
                return self.generic_visit(node)
            return ast.Name(_BLANK, ast.Load())

    return ast.unparse(Blanking().generic_visit(ast.parse(line.strip()))), values


def _joined(template: str, values: list[Any]) -> str:
    parts = template.split(_BLANK)
    texts = [written(value) for value in values]
    return "".join(part + text for part, text in zip(parts, [*texts, ""]))
