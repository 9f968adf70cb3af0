"""The JSON files in intake/, each of which states the version of its format."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gridlab.disk import write_if_changed
from gridlab.errors import GridlabError


def read_record(path: Path) -> dict[str, Any]:
    """Its fields, or none if there is no such file."""
    try:
        fields: dict[str, Any] = json.loads(path.read_bytes())
        version = fields.pop("version")
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise damaged(path) from None
    if version != 1:
        raise GridlabError(f"{path} has version {version}, but this gridlab reads version 1. Upgrade gridlab.")
    return fields


def write_record(path: Path, fields: Mapping[str, object]) -> None:
    write_if_changed(path, json.dumps({"version": 1, **fields}, indent=1, ensure_ascii=False).encode() + b"\n")


def damaged(path: Path) -> GridlabError:
    return GridlabError(f"{path} is damaged. Delete it, and take in the latest download again.")
