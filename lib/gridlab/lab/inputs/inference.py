"""Work out the shape that some values share."""

import ast
import importlib
import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import replace
from operator import itemgetter
from typing import Any

from gridlab.lab.inputs.clues import Clues
from gridlab.lab.inputs.lines import lines_shape
from gridlab.lab.inputs.relations import relations
from gridlab.lab.inputs.scalars import Number, Text
from gridlab.lab.inputs.shapes import (
    Choice,
    Coded,
    Either,
    GridShape,
    Items,
    Nested,
    Record,
    Shape,
    Trait,
    order_traits,
)
from gridlab.lab.inputs.steps import Sequences
from gridlab.lab.model_answer import ModelAnswer
from labkit.runner.calls import split_given
from labkit.runner.messages import Given
from labkit.runner.steps import Steps
from labkit.runner.values import leaves
from labkit.source import parse

_FIELDS = re.compile(r"(\d+|[^\W\d]+)")
_MANY = 16
_NO_COINCIDENCE = 5  # Two lists that have just this many items, or more, were meant to.


def shape_of_inputs(examples: list[tuple[Any, ...]], clues: Clues, model: ModelAnswer) -> Shape:
    if all(len(example) == 1 and isinstance(example[0], Steps) for example in examples):
        steps = Sequences([example[0] for example in examples], model.name, model.stub, lambda xs: shape_of(xs, clues))
        return Record([steps], [""])

    def of(alike: list[tuple[Any, ...]]) -> Shape:
        given, passed = split_given(alike[0])
        names = [*_parameters(model), *(f"argument {n + 1}" for n in range(len(passed)))][: len(passed)]
        files = tuple(frozenset([name]) for name in given.files) if given else ()
        return _record(alike, [""] * bool(given) + names, replace(clues, choices=files + clues.choices))

    return _by(examples, lambda example: (len(example), _layout(split_given(example)[0])), of)


def shape_of(samples: list[Any], clues: Clues) -> Shape:
    return _by(samples, _family, lambda alike: _of_one_family(alike, clues))


def _parameters(model: ModelAnswer) -> list[str]:
    functions = [n for n in parse(model.source).body if isinstance(n, ast.FunctionDef) and n.name == model.name]
    return [
        parameter.arg for function in functions[-1:] for parameter in function.args.posonlyargs + function.args.args
    ]


def _by(samples: list[Any], key: Callable[[Any], Hashable], shape: Callable[[list[Any]], Shape]) -> Shape:
    groups: dict[Hashable, list[Any]] = defaultdict(list)
    for sample in samples:
        groups[key(sample)].append(sample)
    shapes = [shape(group) for group in groups.values()]
    return shapes[0] if len(shapes) == 1 else Either(shapes)


def _family(value: Any) -> str:
    if type(value) in (int, float):
        return "number" if math.isfinite(value) else "other"
    return "sequence" if type(value) in (list, tuple) else type(value).__name__


def _layout(given: Given | None) -> Hashable:
    return given and (tuple(given.files), tuple(given.variables))


def _of_one_family(samples: list[Any], clues: Clues) -> Shape:
    match _family(samples[0]):
        case "bool":
            return Choice([False, True])
        case "number":
            return Number(samples, clues)
        case "str":
            return _text(samples, clues)
        case "sequence":
            return _sequence(samples, clues)
        case "dict":
            return _dict(samples, clues)
        case "set" | "frozenset":
            items = _items([sorted(sample, key=repr) for sample in samples], clues, is_ordered=False)
            return Coded(items, _opened(type(samples[0]), lambda value: sorted(value, key=repr)), type(samples[0]))
        case "ndarray" if all(sample.size for sample in samples):
            inner = shape_of([sample.tolist() for sample in samples], clues)
            return Coded(inner, lambda array: array.tolist(), importlib.import_module("numpy").array)
        case "DataFrame" | "Series":
            return _by(samples, lambda table: tuple(getattr(table, "columns", ())), lambda alike: _table(alike, clues))
        case "Given":
            return _given(samples, clues)
    return Choice(samples)


def _opened(kind: type, open_it: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def opened(value: Any) -> Any:
        if type(value) is not kind:
            raise TypeError
        return open_it(value)

    return opened


def _text(samples: list[str], clues: Clues) -> Shape:
    """A choice if the model looks for these very texts, a form if they are laid out alike, and else any text."""
    known = {text for group in clues.choices if not group.isdisjoint(samples) for text in group} - {""}
    others = set(samples) - known
    # The last of the choices is often just the model's `else`.
    is_choice = (
        bool(known) and len(others) <= 1 and "" not in others and max(map(len, samples)) <= 3 * max(map(len, known))
    )
    strict = Choice([*samples, *sorted(known)]) if is_choice else _codes(samples, clues) or _form(samples, clues)
    if strict and clues.assumes:
        return strict
    return Either([strict, strict, Text(samples, clues)]) if strict else Text(samples, clues)


def _codes(samples: list[str], clues: Clues) -> Shape | None:
    """For playing cards, squares of a board and the like: any first part goes with any last character."""
    heads, tails = {text[:-1] for text in samples}, {text[-1:] for text in samples}
    are_short = all(2 <= len(text) <= 3 and text.isalnum() for text in samples)
    are_mixed = any(map(str.isdigit, heads)) != any(map(str.isdigit, tails))
    if not (are_short and are_mixed and len({*samples}) > 3):
        return None

    def with_alternatives(seen: set[str]) -> list[str]:
        groups = [*clues.choices, *(frozenset(text) for text in clues.texts)]
        return sorted(seen.union(*(group for group in groups if 2 * len(seen & group) > len(seen))))

    return Choice([head + tail for head in with_alternatives(heads) for tail in with_alternatives(tails)])


def _form(samples: list[str], clues: Clues) -> Shape | None:
    """For times, dates, addresses and the like: the marks between the fields stay, and numbers keep to their range."""

    def layout(text: str) -> list[str]:
        return [("9" if part.isdigit() else "a") if n % 2 else part for n, part in enumerate(_FIELDS.split(text))]

    first = layout(samples[0])
    marks, kinds = first[::2], first[1::2]
    is_marked = "9" in kinds or any(mark.strip() and " " not in mark for mark in marks[1:-1]) or clues.is_positional
    if not 2 <= len(kinds) <= 6 or not is_marked or any(layout(text) != first for text in samples):
        return None
    columns = [list(column) for column in zip(*(_FIELDS.split(text)[1::2] for text in samples))]
    widths = [min(map(len, column)) if len({*map(len, column)}) == 1 else 0 for column in columns]

    def field(column: list[str]) -> Shape:
        if not column[0].isdigit():
            return _text(column, replace(clues, is_positional=False))
        numbers = [int(part) for part in column]
        near = [x for x in clues.numbers if x == int(x) and min(numbers) <= x <= 2 * max(numbers) and x not in (24, 60)]
        number = Number(numbers, clues)
        return (
            number.between(min(*numbers, 1) if max(numbers) < 100 else min(numbers), max(numbers + near))
            if clues.assumes
            else number
        )

    def opened(text: str) -> tuple[Any, ...]:
        parts = _FIELDS.split(text)[1::2]
        if layout(text) != first or any(len(x) != w for x, w, k in zip(parts, widths, kinds) if w and k == "9"):
            raise ValueError
        return tuple(int(part) if part.isdigit() else part for part in parts)

    def closed(parts: tuple[Any, ...]) -> str:
        texts = [str(part).zfill(width) if type(part) is int else part for part, width in zip(parts, widths)]
        return "".join(mark + text for mark, text in zip(marks, [*texts, ""]))

    record = Record([*map(field, columns)], [f"part {n + 1}" for n in range(len(kinds))])
    return Coded(record, opened, closed, f"laid out like {samples[0]!r}")


def _sequence(samples: list[Any], clues: Clues) -> Shape:
    def of(kind: Any, inner: Shape, inside: Any) -> Shape:
        return inner if kind is inside else Coded(inner, _opened(kind, inside), kind)

    kinds = list(dict.fromkeys(map(type, samples)))
    lengths = {len(sample) for sample in samples}
    is_mixed = all(len({*map(_family, sample)}) > 1 for sample in samples)
    if kinds == [tuple] and is_mixed and len(lengths) > 1:
        return _by(samples, len, lambda alike: _sequence(alike, clues))
    is_laid_out = len({tuple(map(_family, sample)) for sample in samples}) == 1
    is_pair = lengths == {2} and len(samples) > 2 and clues.is_positional and _family(samples[0][0]) != "sequence"
    if is_laid_out and 0 < min(lengths) <= 6 and (kinds == [tuple] or is_pair or (is_mixed and len(samples) > 1)):
        record = _record([*map(tuple, samples)], [f"item {n}" for n in range(min(lengths))], clues)
        shapes = [of(kind, record, tuple) for kind in kinds]
    else:
        inner = _list([*map(list, samples)], clues)
        shapes = [of(kind, inner, list) for kind in kinds]
    return shapes[0] if len(shapes) == 1 else Either(shapes)


def _record(samples: list[tuple[Any, ...]], names: list[str], clues: Clues) -> Record:
    return Record([shape_of(list(column), clues) for column in zip(*samples)], names, relations(samples, names, clues))


def _list(samples: list[list[Any]], clues: Clues) -> Shape:
    items = [item for sample in samples for item in sample]
    rows = [item for item in items if type(item) is list]
    if rows and len(rows) < len(items) and (flat := [*leaves(samples)]):
        return Nested(shape_of(flat, clues), int(clues.assumes and "[]" not in repr(samples)))
    is_even = all(len({len(row) if type(row) in (list, str) else 0 for row in sample}) <= 1 for sample in samples)
    if is_even and rows and all(rows) and len({_family(x) for row in rows for x in row}) == 1:
        are_pairs = {*map(len, rows)} == {2} and clues.is_positional and {*map(len, samples)} != {2}
        if not are_pairs and type(rows[0][0]) not in (list, tuple, dict):
            return _grid(samples, clues)
    if is_even and len(items) > 2 and all(type(x) is str and len(x) > 1 for x in items):
        symbols = set("".join(items))
        if len(symbols) <= 5 and len(symbols) * 3 <= len("".join(items)) and not "".join(items).islower():
            grid = _grid([[*map(list, sample)] for sample in samples], clues)
            return Coded(grid, lambda texts: [*map(list, texts)], lambda cells: [*map("".join, cells)])
    return _items(samples, clues)


def _items(samples: list[list[Any]], clues: Clues, is_ordered: bool = True, item: Shape | None = None) -> Items:
    items = [x for sample in samples for x in sample]
    shape = Items(item or (shape_of(items, clues) if items else Number([1, 2], clues)))
    shape.usual = 11 if all(type(x) in (int, float, str, bool) for x in items) else 7
    traits = _list_traits(shape.item, items, clues) if is_ordered else []
    shape.tidy = traits if isinstance(shape.item, (Number, Text)) else []
    if clues.assumes:
        lengths = {len(sample) for sample in samples}
        shape.least = min(1, *lengths)
        is_meant = clues.is_positional or min(lengths) >= _NO_COINCIDENCE or min(lengths) in clues.thresholds
        if len(lengths) == 1 and len(samples) > 1 and min(lengths) > 1 and is_meant and is_ordered and not item:
            shape.least = shape.most = min(lengths)
        shared = [trait for trait in traits if max(lengths) > 1 and all(map(trait.is_met_by, samples))]
        shape.traits = _without_clashes(shared, samples)
    return shape


def _list_traits(item: Shape, items: list[Any], clues: Clues) -> list[Trait]:
    """Those that a list of these items might have."""
    record, opened = (item.inner, item.opened) if isinstance(item, Coded) else (item, tuple)
    if isinstance(record, Record):

        def part(place: int) -> Callable[[Any], Any]:
            return lambda whole: opened(whole)[place]

        # One of a few choices, such as a command, is bound to come again.
        free = [place for place, field in enumerate(record.fields) if not isinstance(field, Choice)]
        return [trait for place in free for trait in order_traits(part(place), record.names[place])]
    if all(type(x) in (int, float) for x in items) or all(type(x) is str for x in items):
        return order_traits(lambda x: x)
    return []


def _without_clashes(traits: list[Trait], samples: list[list[Any]]) -> list[Trait]:
    """Records are sorted by one thing at most, and equal items show no order."""
    orders = [t for t in traits if t.is_order and any(not t.is_met_by(sample[::-1]) for sample in samples)]
    return [trait for trait in traits if not trait.is_order] + orders[:1]


def _grid(samples: list[list[list[Any]]], clues: Clues) -> GridShape:
    filled = [[x for row in sample for x in row] for sample in samples if sample]
    cells = [x for sample in filled for x in sample]
    are_symbols = len(set(cells)) <= 5 and all(type(x) is str and len(x) <= 1 for x in cells)
    are_symbols |= {*cells} <= {0, 1} and len(cells) > 3
    symbols = sorted({*cells, *(x for group in clues.choices if group & {*cells} for x in group if len(x) <= 1)})
    grid = GridShape(
        Choice(symbols) if are_symbols else shape_of(cells, clues), may_be_empty=len(filled) < len(samples)
    )
    if not clues.assumes:
        grid.may_be_empty = True
        return grid
    sizes = {(len(sample), len(sample[0])) for sample in samples if sample}
    grid.is_square = all(height == width for height, width in sizes)
    height, width = max(sizes)
    is_meant = len(samples) > 1 or clues.is_positional or height >= _NO_COINCIDENCE or max(height, 3) in clues.numbers
    if len(sizes) == 1 and is_meant:
        grid.height, grid.width = height, width
    if height * width >= _MANY and all(len({*sample}) == len(sample) for sample in filled):
        grid.traits.append(Trait("no repeats", lambda rows: len({*leaves(rows)}) == len(rows) * len(rows[0])))
    if are_symbols and len(symbols) > 2:
        grid.once = [symbol for symbol in symbols if all(sample.count(symbol) == 1 for sample in filled)]
        grid.filler = Choice([symbol for symbol in symbols if symbol not in grid.once] or symbols)
    symmetric = Trait(
        "symmetric",
        lambda rows: rows == [*map(list, zip(*rows))],
        lambda rows: [[rows[min(r, c)][max(r, c)] for c in range(len(rows))] for r in range(len(rows))],
    )
    if height > 2 and len(samples) > 1 and all(map(symmetric.is_met_by, samples)):
        grid.traits.append(symmetric)
    return grid


def _dict(samples: list[dict[Any, Any]], clues: Clues) -> Shape:
    keys = list(samples[0])
    is_named = any(key in clues.texts for key in keys) or len({*map(_family, samples[0].values())}) > 1
    if keys and is_named and all(sample.keys() == set(keys) for sample in samples):
        record = _record([tuple(sample[key] for key in keys) for sample in samples], [*map(repr, keys)], clues)
        return Coded(record, lambda value: tuple(value[key] for key in keys), lambda parts: dict(zip(keys, parts)))
    pairs = [pair for sample in samples for pair in sample.items()] or [("a", 1)]
    free = replace(clues, is_positional=False)
    entry = Record(
        [shape_of(list(column), free if n else clues) for n, column in enumerate(zip(*pairs))], ["key", "value"]
    )
    items = _items([[*sample.items()] for sample in samples], clues, is_ordered=False, item=entry)
    items.called = "entries"
    if clues.assumes and all(type(value) in (int, float, str) for _, value in pairs) and max(map(len, samples)) > 1:
        distinct = order_traits(itemgetter(1), "the values")[0]
        items.traits += [distinct] if all(distinct.is_met_by([*sample.items()]) for sample in samples) else []
    links = Trait(
        "each neighbour is a key", lambda pairs: all(x in dict(pairs) for _, xs in pairs for x in xs), _linked
    )
    if all(type(value) is list for _, value in pairs) and all(links.is_met_by([*x.items()]) for x in samples):
        items.traits += [links] if clues.assumes and any(value for _, value in pairs) else []
    return Coded(items, _opened(dict, lambda value: [*value.items()]), dict)


def _linked(pairs: list[tuple[Any, list[Any]]]) -> list[tuple[Any, list[Any]]]:
    """A graph in which each stray neighbour has become one of its nodes."""
    keys = [key for key, _ in pairs]
    return [
        (key, [*dict.fromkeys(x if x in keys else keys[sum(repr(x).encode()) % len(keys)] for x in neighbours)])
        for key, neighbours in pairs
    ]


def _table(samples: list[Any], clues: Clues) -> Shape:
    """A DataFrame or a Series is a list of rows, each with its label first if the rows are not just numbered."""
    first, pandas = samples[0], importlib.import_module("pandas")
    is_labelled = any(table.index.tolist() != list(range(len(table))) for table in samples)
    names = [*first.columns] if first.ndim == 2 else ["value"]

    def opened(table: Any) -> list[tuple[Any, ...]]:
        columns = [table[name].tolist() for name in names] if first.ndim == 2 else [table.tolist()]
        return list(zip(*[table.index.tolist()] * is_labelled, *columns))

    def closed(rows: list[tuple[Any, ...]]) -> Any:
        columns = [[row[n] for row in rows] for n in range(len(names) + is_labelled)]
        index = pandas.Index(columns.pop(0), name=first.index.name) if is_labelled else None
        if first.ndim == 1:
            return pandas.Series(columns[0], index=index, name=first.name)
        return pandas.DataFrame(dict(zip(names, columns)), index=index)

    tables = [opened(table)[:200] for table in samples]
    if not any(tables):
        return Choice(samples)
    row = _record([row for rows in tables for row in rows], ["label"] * is_labelled + [*map(str, names)], clues)
    items = _items(tables, clues, item=row)
    items.least, items.called = 1, "rows"  # Without a row, a column has no type.
    items.traits += order_traits(itemgetter(0), "label")[:1] if is_labelled and not clues.assumes else []
    return Coded(items, opened, closed)


def _given(samples: list[Given], clues: Clues) -> Shape:
    files, variables = list(samples[0].files), list(samples[0].variables)

    def opened(given: Given) -> tuple[Any, ...]:
        return (given.typed, *(given.files[name] for name in files), *(given.variables[name] for name in variables))

    def closed(parts: tuple[Any, ...]) -> Given:
        return Given(dict(zip(files, parts[1:])), parts[0], dict(zip(variables, parts[1 + len(files) :])))

    rows, names = [*map(opened, samples)], ["the typing", *files, *variables]
    columns = [list(column) for column in zip(*rows)]
    fields = [
        lines_shape(column, not n, clues, shape_of) if n <= len(files) else shape_of(column, clues)
        for n, column in enumerate(columns)
    ]
    among_variables = [(None,) * (1 + len(files)) + row[1 + len(files) :] for row in rows]
    return Coded(Record(fields, names, relations(among_variables, names, clues)), opened, closed)
