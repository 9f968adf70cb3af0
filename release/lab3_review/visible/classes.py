"""Whether a function really uses the student's class, however that is designed. Doubt goes the student's way."""

from typing import Any

FRACTION = [("Fraction", "farey", [2, 6])]
# Whichever single job a Card has, be it suits, runs, tens or aces, one of these hands depends on it.
_HANDS = ["2h 2s 5d 7c 9h", "3d 5d 8d Jd Kd", "3s Ah 2d 5c 4h", "10c Jc Qc Kc Ac"]
CARD = [("Card", "poker_hand_ranking", [hand.split() for hand in _HANDS])]

_COMPLAINTS = {
    "missing": "There is no class called {name}. Keep that name, and define it outside any function.",
    "borrowed": "{name} is a library's class here, not one that you wrote. Does an import replace yours?",
    "constant": "{function} gives the same result for different inputs, so {name} makes no difference to it.",
    "ignored": "{function} makes a {name}, but never reads its attributes or calls its methods.",
    "token": "{function} reads its {name} objects, but gives the same result whatever they hold.",
    "unused": "{function} does its work without your {name} class.",
}


def really_used(finding: object, name: str, function: str, inputs: list[Any]) -> str | None:
    """The judge of what `watch` found."""
    if finding == "used":
        return None
    return _COMPLAINTS.get(str(finding), _COMPLAINTS["unused"]).format(name=name, function=function)


def watch(answers: dict[str, Any], name: str, function: str, inputs: list[Any]) -> str:
    """Call the function while watching the class. This is a probe's snippet, so it uses nothing from outside itself."""
    import inspect
    import itertools
    import sys

    from labkit.runner.dependencies import reached

    named: Any = answers.get(name)
    cls: Any = named if isinstance(named, type) else getattr(named, "__wrapped__", None)  # It may be cached.
    if function not in answers:
        return "unused"
    if not isinstance(cls, type):
        answers[function](inputs[0])  # An untouched stub shows itself here.
        return "missing"
    methods = [item for item in vars(cls).values() if inspect.isfunction(item) and item.__globals__ is answers]
    if not methods and any(base.__module__ == "fractions" for base in cls.__mro__):
        return "borrowed"

    seen = set()
    building = 0
    lying = False
    made: dict[int, Any] = {}  # While lying, each new object gives out the attributes of the first.
    old_init, old_get = (inspect.getattr_static(cls, key) for key in ("__init__", "__getattribute__"))

    def init(self: Any, *args: Any, **kwargs: Any) -> None:
        nonlocal building
        seen.add("built")
        building += 1
        try:
            if old_init is not object.__init__:
                old_init(self, *args, **kwargs)
        finally:
            building -= 1
        if lying:
            made[id(self)] = self

    def get(self: Any, key: str) -> Any:
        if building or key == "__class__":
            return old_get(self, key)
        seen.add("read")
        value = old_get(self, key)
        if id(self) in made and not callable(value) and (lie := old_get(next(iter(made.values())), key)) != value:
            seen.add("lied")
            return lie
        return value

    def believed(results: list[Any]) -> bool:
        """Whether the results change when the objects lie. A lie can start an endless loop, so steps are counted."""
        steps, tracer = itertools.count(), sys.gettrace()

        class Endless(BaseException):
            pass

        def count(*_: object) -> Any:
            if next(steps) > 20_000:
                raise Endless
            return count

        sys.settrace(count)
        try:
            return any(repr(answers[function](item)) != repr(result) for item, result in zip(inputs, results))
        except (Exception, Endless, SystemExit):
            return True
        finally:
            sys.settrace(tracer)

    spies: dict[str, Any] = {"__getattribute__": get}
    # Python reads a tuple, a string and the like without asking for an attribute, so silence proves nothing there.
    if not issubclass(cls, (tuple, list, dict, set, frozenset, str, int, float, complex)):
        spies["__init__"] = init
    before = dict(vars(cls))
    try:
        for key, spy in spies.items():
            setattr(cls, key, spy)
        results = [answers[function](item) for item in inputs]
        lying = seen == {"built", "read"}
        token = lying and not believed(results) and "lied" in seen
    finally:
        for key in spies.keys() & vars(cls).keys():
            setattr(cls, key, before[key]) if key in before else delattr(cls, key)
    if repr(results[0]) == repr(results[1]):
        return "constant"
    if token:
        return "token"
    if seen:
        return "used" if "read" in seen else "ignored"

    # Static methods, a cache and a ready-made pack all leave no trace, so see whether the code can reach the class.
    within_reach = reached(answers[function], answers, containers=True)
    return "used" if any(item is cls or cls in type(item).__mro__ for item in within_reach) else "unused"
