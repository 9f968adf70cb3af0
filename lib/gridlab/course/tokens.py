"""The instructor's tokens for an LMS. They must not stay in the environment, where students' code could look."""

import os
import sys

from gridlab.errors import GridlabError

VARIABLES = {"canvas": "CANVAS_TOKEN"}

_taken: dict[str, str] = {}


def take_tokens() -> None:
    """Move them out of the environment. Call this before any other process starts."""
    for name in os.environ.keys() & VARIABLES.values():
        _taken[name] = os.environ[name].strip()
        if sys.platform != "win32":
            _wipe(name)
        del os.environ[name]


def token_for(lms: str) -> str:
    name = VARIABLES[lms]
    if not (token := _taken.get(name, "")):
        raise GridlabError(f"{name} is not set. Make an access token in your {lms.title()} account, and put it there.")
    if not all("!" <= character <= "~" for character in token):
        raise GridlabError(f"{name} holds a space or a character that no token has. Copy the token again.")
    return token


def _wipe(name: str) -> None:
    """/proc and ps show the environment that a process started with, even once a variable is unset."""
    import ctypes

    getenv = ctypes.CDLL(None).getenv
    getenv.restype = ctypes.c_void_p
    if address := getenv(name.encode()):
        ctypes.memset(address, 0, len(ctypes.string_at(address)))
