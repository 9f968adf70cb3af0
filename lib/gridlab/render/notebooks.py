"""Notebook files. nbformat would check each against its schema, and is too slow for a worker to import."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

CellData = dict[str, Any]


def new_cell(
    kind: str,
    source: str,
    cell_id: str = "",
    metadata: Mapping[str, Any] | None = None,
    outputs: Sequence[Mapping[str, Any]] = (),
) -> CellData:
    """Without an id, it is named for its place in the notebook."""
    cell: CellData = {"cell_type": kind, "id": cell_id, "metadata": metadata or {}, "source": source}
    return cell | {"outputs": outputs, "execution_count": None} if kind == "code" else cell


def notebook_bytes(cells: Iterable[CellData], metadata: Mapping[str, Any]) -> bytes:
    named = [cell | {"id": cell["id"] or f"cell-{place}"} for place, cell in enumerate(cells)]
    return json.dumps({"cells": named, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}).encode()
