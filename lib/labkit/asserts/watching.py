"""Beside the student's code: run a plain test, and tell which call of the answer lies behind its failure."""

import ast
import inspect
import sys
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from enum import IntEnum
from types import FrameType
from typing import Any

from labkit.asserts.claims import Claim, Relation, mirrored
from labkit.asserts.instrumenting import CELL_FILE, HELPERS_FILE, PlainTest, instrumented
from labkit.asserts.judging import Listener
from labkit.replay.recorder import record
from labkit.runner import faults
from labkit.runner.calls import identity
from labkit.runner.console import Console
from labkit.runner.messages import Raised, Reply, as_reply
from labkit.runner.timeout import time_limit
from labkit.runner.values import encode, is_library

_KEPT_CALLS = 30
_UNCHANGEABLE = (int, float, str, bytes, tuple, type(None))


class ValueSource(IntEnum):
    """How a value comes from the answer. Of a claim's two sides, the one with the higher is the answer's."""

    NONE = 0
    VARIABLE = 1
    ARGUMENT = 2
    PRINTED = 3
    RESULT = 4


@dataclass(frozen=True)
class Call:
    """A call that the test made of the answer, with its arguments as they were before. `reply` is as for a check."""

    number: int
    name: str
    arguments: list[Any]
    keywords: list[list[Any]]  # Each a name and a value.
    reply: dict[str, Any]
    makes: str = ""  # The variable that is given the result, if that is an object of the student's class.


@dataclass(frozen=True)
class Side:
    """One side of a claim. `text` is the test's expression for it, or '' if it is just what its source gave."""

    value: Any = None
    source: ValueSource = ValueSource.NONE
    calls: list[Call] = field(default_factory=list)
    text: str = ""
    is_known: bool = False  # It is not, if an error came first.
    variable: str = ""


@dataclass(frozen=True)
class Observation:
    """How a test cell failed. `own` is the answer's side of the claim, and `earlier` the calls before on its object.

    The values are encoded in the sandbox, and plain outside.
    """

    relation: Relation | None = None
    own: Side = Side()
    wanted: Side = Side()
    tolerance: tuple[float, float] = (0, 0)
    is_refuted: bool = False  # The claim was tested and is untrue, as opposed to an error on the way.
    has_message: bool = False
    earlier: list[Call] = field(default_factory=list)
    error: Raised = Raised("")
    line: int = 0


def answer(
    name: str, arguments: tuple[PlainTest, float, int], namespace: dict[str, Any], console: Console
) -> dict[str, Any]:
    """The arguments are the test, the seconds for a call or 0 for any, and the number of a call to record or 0.

    The value holds the observation, or else that call and its recording.
    """
    test, seconds, followed = arguments
    watch = _Watch(test, namespace, console, followed)

    def run() -> Reply:
        watch.observe(seconds)
        return as_reply(watch.followed.reply if watch.followed else {})

    if not followed:
        return {"value": [_as_data(watch.observe(seconds)), None, None]}
    recording = record(name, namespace, run, watch.is_followed)
    return {"value": [None, _as_data(watch.followed), recording]}


def _as_data(part: Any) -> Any:
    if isinstance(part, (Observation, Side, Call)):
        return {name: _as_data(value) for name, value in vars(part).items()}
    return list(map(_as_data, part)) if isinstance(part, list) and part and isinstance(part[0], Call) else part


@dataclass(eq=False)
class _Made:
    """A call, with what cannot leave this process. `site` is the function's expression in the test."""

    call: Call
    site: ast.AST
    owner: Any = None
    error: BaseException | None = None


@dataclass(frozen=True)
class _Origin:
    source: ValueSource = ValueSource.NONE
    made: tuple[_Made, ...] = ()
    is_direct: bool = False
    variable: str = ""
    is_fresh: bool = False  # The calls stand in the expression itself.

    @property
    def rank(self) -> tuple[int, ...]:
        last = self.made[-1].call.number if self.made and not self.is_fresh else 0
        return self.source, self.is_fresh, last, self.is_direct


class _Watch(Listener):
    """Follows the values that come from the answer through the test's variables, up to the claim that fails."""

    def __init__(self, test: PlainTest, namespace: dict[str, Any], console: Console, followed: int) -> None:
        super().__init__(instrumented(test.source, test.helpers))
        self._answers, self._namespace, self._console, self._to_follow = test.answers, namespace, console, followed
        self._count, self._is_following = 0, False
        self._made: deque[_Made] = deque(maxlen=_KEPT_CALLS)
        self._variables: dict[str, _Origin] = {}
        self._touched: dict[int, tuple[Any, _Origin]] = {}  # Each object is kept alive, so that its key stays its own.
        self._sides: dict[ast.AST, tuple[Any, _Origin]] = {}
        self._is_settled = False  # An item has refuted the claim, though its list goes on being made.
        self._failure: tuple[BaseException, Observation] | None = None
        self._restart: Callable[[], None] = lambda: None
        self.followed: Call | None = None

    def observe(self, seconds: float) -> Observation | None:
        try:
            with ExitStack() as stack:
                if seconds:
                    self._restart = stack.enter_context(time_limit(seconds))
                self.run(self._namespace)
        except BaseException as error:
            self._is_following = False
            places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
            line = next((line for file, line in places if file == CELL_FILE), 0)
            seen = self._failure[1] if self._failure and self._failure[0] is error else self._outside(error, places)
            return replace(seen, error=faults.as_raised(error), line=line)
        return None

    def is_followed(self, frame: FrameType) -> bool:
        return self._is_following and frame.f_code.co_filename not in (CELL_FILE, HELPERS_FILE)

    # What the test tells.

    @contextmanager
    def testing(self, number: int) -> Iterator[None]:
        mark, frame = self._count, sys._getframe(2)
        self._sides.clear()
        self._is_settled = False
        try:
            with super().testing(number):
                yield
        except BaseException as error:
            self._is_following = False
            if not (self._failure and self._failure[0] is error and self._failure[1].own.source):
                self._failure = error, self._failed(self.test.claims[self.test.nodes[number]], mark, frame, error)
            raise

    def mark(self) -> int:
        return self._count

    def note(self, number: int, mark: int, value: Any) -> Any:
        node = self.test.nodes[number]
        origin = self._origin(node, mark, sys._getframe(1))
        if not (flow := self.test.flows.get(node)):
            if not self._is_settled and node in self.test.sides:
                self._sides.pop(node, None)
                self._sides[node] = value, origin
            self._is_settled |= node in self.test.items and (encode(value) in (False, None, "", []))
            return value
        for name in flow.targets:
            held = self._variables.get(name, _Origin()) if flow.adds else _Origin()
            made = (*held.made, *origin.made)[-_KEPT_CALLS:]
            is_direct = origin.is_direct and flow.is_whole
            self._variables[name] = _Origin(max(held.source, origin.source), made, is_direct, origin.variable)
            if is_direct and origin.is_fresh and made[-1].owner is value and value is not None:
                made[-1].call = replace(made[-1].call, makes=name)
        return value

    def callee(self, number: int, function: Any) -> Any:
        site = self.test.nodes[number]
        owner = function.__self__ if inspect.ismethod(function) else None
        if owner is not None and self._name_of(type(owner)):
            receiver = getattr(getattr(site, "value", None), "id", f"{type(owner).__name__}(…)")
            name = f"{receiver}.{function.__name__}"
        elif not (name := self._name_of(function)):
            return function
        return lambda *given, **named: self._call(name, site, owner, function, given, named)

    def _name_of(self, function: Any) -> str:
        """The name by which the student defined a function or a class, or '' if it is not theirs."""
        module = getattr(function, "__module__", None)
        if f"{module}.py" in self._answers:
            return str(getattr(function, "__name__", ""))
        names = (name for name in self._answers if self._namespace.get(name) is function)
        return next(names, "") if callable(function) and not is_library(module) else ""

    def _call(
        self, name: str, site: ast.AST, owner: Any, function: Any, given: tuple[Any, ...], named: dict[str, Any]
    ) -> Any:
        self._count += 1
        self._is_following = False
        before = [encode(argument) for argument in given]
        call = Call(self._count, name, before, [[key, encode(value)] for key, value in named.items()], {})
        self._made.append(made := _Made(call, site, owner))
        self._console.screen.clear()
        self._restart()
        if is_followed := call.number == self._to_follow:
            self.followed, self._is_following = call, True
        try:
            value = function(*given, **named)
        except BaseException as error:
            self._is_following, made.error = False, error
            call.reply.update(faults.describe(error, name, getattr(function, "__globals__", self._namespace)).reply())
            raise
        self._is_following = is_followed and inspect.isgenerator(value)  # Its lines run only later.
        call.reply.update(value=encode(value), printed=self._console.screen.take()[:2000])
        if repr(after := [encode(argument) for argument in given]) != repr(before):
            call.reply["changed"] = after
        if isinstance(function, type):
            made.owner = value
        for touched in (*given, *named.values(), owner):
            if not isinstance(touched, _UNCHANGEABLE):
                self._touched[identity(touched)] = touched, _Origin(ValueSource.ARGUMENT, (made,), touched is not owner)
        self._touched[identity(sys.stdout)] = sys.stdout, _Origin(ValueSource.PRINTED, (made,))
        return value

    # Where a value comes from.

    def _origin(self, node: ast.AST, mark: int, frame: FrameType) -> _Origin:
        """For an expression that began to be worked out after `mark` calls."""
        inside = set(ast.walk(node))
        if made := [made for made in self._made if made.call.number > mark]:
            outer = next((n for n in inside if isinstance(n, ast.Call) and n.func is made[-1].site), None)
            nested = set(ast.walk(outer)) - {made[-1].site} if outer else set()
            return _Origin(
                ValueSource.RESULT, tuple(m for m in made if m.site not in nested), outer is node, is_fresh=True
            )
        origins = [self._origin_of(name.id, frame) for name in inside if isinstance(name, ast.Name)]
        origin = max(origins, key=lambda origin: (origin.rank, origin.variable), default=_Origin())
        match node:
            case ast.Call(ast.Attribute(ast.Name(), "getvalue")) if origin.source is ValueSource.PRINTED:
                return replace(origin, is_direct=True)
        return origin if isinstance(node, ast.Name) else replace(origin, is_direct=False)

    def _origin_of(self, name: str, frame: FrameType) -> _Origin:
        value = frame.f_locals.get(name, frame.f_globals.get(name))
        held, (_, touched) = self._variables.get(name), self._touched.get(identity(value), (None, None))
        if held and held.source is ValueSource.RESULT:
            last = touched.made[-1] if touched else held.made[-1]
            is_later = last.call.number > held.made[-1].call.number
            return touched if touched and is_later and (last.owner is value or "changed" in last.call.reply) else held
        if not held and name in self._answers and not callable(value) and not inspect.ismodule(value):
            held = _Origin(ValueSource.VARIABLE, is_direct=True, variable=name) if name in self._namespace else None
        return touched or held or _Origin()

    # What is told of a failure.

    def _failed(self, claims: list[Claim], mark: int, frame: FrameType, error: BaseException) -> Observation:
        claim = self._reached(claims, mark)
        if claim.relation is Relation.RAISES:
            kinds = self._side(claim.right, mark, frame)[0].value
            made = tuple(made for made in self._made if made.call.number > mark)[-1:]
            own = Side(None, ValueSource.RESULT if made else ValueSource.NONE, [m.call for m in made])
            seen = Observation(claim.relation, own, Side(kinds), has_message=bool(claim.message))
            return replace(seen, earlier=self._earlier(made))
        has_raised = bool(self._made) and self._made[-1].error is error
        is_verdict = not has_raised and _is_verdict(error, frame)
        if not is_verdict and any(claim.left in ast.walk(item) for item in self.test.items):
            return self._outside(error, [])  # What was noted may be of an earlier item.
        left, right = (self._side(node, mark, frame) for node in (claim.left, claim.right))
        is_mirrored = right[1].rank > left[1].rank
        (own, origin), (wanted, _) = (right, left) if is_mirrored else (left, right)
        if has_raised and self._made[-1] not in origin.made:
            return self._outside(error, [])
        tolerance = [_worked_out(node, frame) for node in (claim.relative, claim.absolute)]
        relative, absolute = (float(x[0]) if x and isinstance(x[0], (int, float)) else 0.0 for x in tolerance)
        relation = mirrored(claim.relation) if is_mirrored else claim.relation
        is_refuted = own.is_known and is_verdict
        earlier, has_message = self._earlier(origin.made), bool(claim.message)
        return Observation(relation, own, wanted, (relative, absolute), is_refuted, has_message, earlier)

    def _reached(self, claims: list[Claim], mark: int) -> Claim:
        """The one of a statement's claims that was being tested."""
        sides = [(claim, side) for claim in claims for side in (claim.left, claim.right) if side]
        if self._made and (last := self._made[-1]).error and last.call.number > mark:
            return next((claim for claim, side in sides if last.site in ast.walk(side)), claims[0])
        latest = next(reversed(self._sides), None)
        return next((claim for claim, side in sides if side is latest), claims[0])

    def _side(self, node: ast.expr | None, mark: int, frame: FrameType) -> tuple[Side, _Origin]:
        if node is None:
            return Side(), _Origin()
        if node in self._sides:
            values, origin = [self._sides[node][0]], self._sides[node][1]
        else:
            sites = [made.call.number for made in self._made if made.call.number > mark and made.site in ast.walk(node)]
            values, origin = (
                _worked_out(node, frame),
                self._origin(node, sites[-1] - 1 if sites else self._count, frame),
            )
        value, calls = encode(values[0]) if values else None, [made.call for made in origin.made]
        is_altered = (
            values and origin.source is ValueSource.RESULT and repr(value) != repr(calls[-1].reply.get("value"))
        )
        text = "" if origin.is_direct and not is_altered else _worded(node, origin)
        return Side(value, origin.source, calls, text, bool(values), origin.variable), origin

    def _outside(self, error: BaseException, places: list[tuple[str, int]]) -> Observation:
        """Outside a claim: the last call, if it raised the error or stands in the statement that did."""
        if not self._made:
            return Observation()
        last, (file, line) = self._made[-1], ([("", 0)] + [p for p in places if p[0] in (CELL_FILE, HELPERS_FILE)])[-1]
        tree = self.test.cell if file == CELL_FILE else self.test.helpers
        simple = [node for node in ast.walk(tree) if isinstance(node, (ast.Expr, ast.Assign, ast.Return))]
        here = [node for node in simple if node.lineno <= line <= (node.end_lineno or 0)]
        sites = [made.site for made in self._made]
        alone = any([part for part in ast.walk(node) if part in sites] == [last.site] for node in here)
        if last.error is not error and not alone:
            return Observation()
        return Observation(own=Side(None, ValueSource.RESULT, [last.call]), earlier=self._earlier((last,)))

    def _earlier(self, made: tuple[_Made, ...]) -> list[Call]:
        if not made or made[-1].owner is None:
            return []
        return [m.call for m in self._made if m.owner is made[-1].owner and m.call.number < made[0].call.number]


def _is_verdict(error: BaseException, frame: FrameType) -> bool:
    """Whether an error says that a claim is untrue: an AssertionError, or what the test itself chose to raise."""
    *_, (last, _) = traceback.walk_tb(error.__traceback__)
    return isinstance(error, AssertionError) or (last is frame and type(error) is Exception)


def _worked_out(node: ast.expr | None, frame: FrameType) -> list[Any]:
    """The value, if finding it out takes no call. Otherwise empty."""
    if node and not any(isinstance(part, (ast.Call, ast.NamedExpr)) for part in ast.walk(node)):
        with suppress(Exception):
            return [eval(ast.unparse(node), frame.f_globals, frame.f_locals)]
    return []


def _worded(node: ast.expr, origin: _Origin) -> str:
    """The expression, with `result` in the place of its one call of the answer."""
    if len(origin.made) != 1 or not origin.is_fresh:
        return ast.unparse(node)
    calls = [part for part in ast.walk(node) if isinstance(part, ast.Call) and part.func is origin.made[0].site]
    return ast.unparse(node).replace(ast.unparse(calls[0]), "result") if calls else ast.unparse(node)
