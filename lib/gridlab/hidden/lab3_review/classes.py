"""Whether a function really uses the student's class, however that is designed. Doubt goes the student's way."""

from typing import Any

FRACTION = [("Fraction", "farey", [2, 6])]
CARD = [("Card", "poker_hand_ranking", [["2h", "2s", "5d", "7c", "9h"], ["3d", "5d", "8d", "Jd", "Kd"]])]

_COMPLAINTS = {
    "missing": "There is no class called {name}. Keep that name, and define it outside any function.",
    "borrowed": "{name} is a library's class here, not one that you wrote. Does an import replace yours?",
    "constant": "{function} gives the same result for different inputs, so {name} makes no difference to it.",
    "ignored": "{function} makes a {name}, but never reads its attributes or calls its methods.",
    "unused": "{function} does its work without your {name} class.",
}


def really_used(finding: object, name: str, function: str, inputs: list[Any]) -> str | None:
    """The judge of what `watch` found."""
    if finding == "used":
        return None
    return _COMPLAINTS.get(str(finding), _COMPLAINTS["unused"]).format(name=name, function=function)


def watch(answers: dict[str, Any], name: str, function: str, inputs: list[Any]) -> str:
    """Call the function while watching the class. This is a probe's snippet, so it uses nothing from outside itself."""
    import dis
    import inspect
    import itertools
    import types

    cls: Any = answers.get(name)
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

    def get(self: Any, key: str) -> Any:
        if not building and key != "__class__":
            seen.add("read")
        return old_get(self, key)

    spies: dict[str, Any] = {"__getattribute__": get}
    # Python reads a tuple, a string and the like without asking for an attribute, so silence proves nothing there.
    if not issubclass(cls, (tuple, list, dict, set, frozenset, str, int, float, complex)):
        spies["__init__"] = init
    before = dict(vars(cls))
    try:
        for key, spy in spies.items():
            setattr(cls, key, spy)
        results = [answers[function](item) for item in inputs]
    finally:
        for key in spies.keys() & vars(cls).keys():
            setattr(cls, key, before[key]) if key in before else delattr(cls, key)
    if repr(results[0]) == repr(results[1]):
        return "constant"
    if seen:
        return "used" if "read" in seen else "ignored"

    # Static methods, a cache and a ready-made pack all leave no trace, so see whether the code can reach the class.
    waiting: list[Any] = [answers[function]]
    visited = {}
    while waiting:
        item = waiting.pop()
        if id(item) in visited:
            continue
        visited[id(item)] = item
        if item is cls or isinstance(item, cls):
            return "used"
        if isinstance(item, types.CodeType):
            waiting += item.co_consts
            steps = [step for step in dis.get_instructions(item) if step.opname != "EXTENDED_ARG"]
            for step, after in itertools.pairwise(steps):
                if step.opname == "LOAD_GLOBAL":
                    target = answers.get(step.argval)
                    # Looking up a table that is kept in the class is not using the class.
                    if target is cls and after.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                        member = getattr(cls, after.argval, None)
                        target = cls if callable(member) else member
                    waiting.append(target)
        elif inspect.isfunction(item) and item.__globals__ is answers:
            waiting += [item.__code__, item.__defaults__, inspect.getclosurevars(item).nonlocals]
        elif isinstance(item, (dict, list, tuple, set, frozenset)):
            waiting += [*item, *item.values()] if isinstance(item, dict) else item
        elif isinstance(item, type) and item.__module__ == answers.get("__name__"):
            waiting += vars(item).values()
        else:
            waiting.append(getattr(item, "__wrapped__", None))
    return "unused"
