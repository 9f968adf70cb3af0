"""Let a plain test import a module that holds answers, although that file is not in the submission's folder."""

import ast
from collections.abc import Mapping

from labkit.source import parse, statements


def with_modules(test: str, withheld: Mapping[str, bytes]) -> str:
    """The test, carrying the modules that it imports. They stay out of sys.modules, so no answer can import them."""
    parts = []
    for statement in statements(test):
        if (name := module_of(statement)) in withheld:
            blank = f"__import__('types').ModuleType({name.removesuffix('.py')!r})"
            module = f"(lambda m: exec({withheld[name]!r}, vars(m).update(__file__={name!r}) or vars(m)) or m)({blank})"
            line = f"exec({statement!r}, {{'__builtins__': {{'__import__': lambda *_: {module}}}}}, globals())"
            statement = line + "\n" * statement.count("\n")
        parts.append(statement)
    return "".join(parts)


def module_of(statement: str) -> str:
    """The file, if the statement imports one module and does nothing else."""
    match parse(statement).body if "import" in statement else []:
        case [ast.Import([ast.alias(name)]) | ast.ImportFrom(str(name), _, 0)]:
            return f"{name}.py"
    return ""
