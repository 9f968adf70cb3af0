"""Build the site with JupyterLite's own command, then add the labs' Python and pages."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import jinja2
from jupyter_core.paths import jupyter_path
from jupyterlite_pyodide_kernel.constants import PYODIDE_KERNEL_NPM_NAME, PYODIDE_KERNEL_PLUGIN_ID
from markdown_it.token import Token

from gridlab.authoring.site.runtime import FOLDER, asset, runtime
from gridlab.disk import write_files
from gridlab.errors import GridlabError
from gridlab.render.markdown import markdown_tokens
from labkit.source import STANDALONE_MARK, definitions

_WIDGETS = "@jupyter-widgets/jupyterlab-manager"
_PUBLISHED_AT = 1577836800  # The time of every published file, by which the page tells it from a student's own.
_KERNEL = {"name": "python", "display_name": "Python (Pyodide)", "language": "python"}
_PAGE = {
    "appUrl": "./tree",
    "faviconUrl": "./notebooks/favicon.ico",
    # Without a server, these three show only what is untrue or missing.
    "disabledExtensions": [f"@jupyter-notebook/notebook-extension:{n}" for n in ("checkpoints", "tab-icon", "trusted")],
    "settingsOverrides": {
        "@jupyterlab/apputils-extension:themes": {"adaptive-theme": True},
        "@jupyterlab/notebook-extension:tracker": {"codeCellConfig": {"lineNumbers": True}},  # Hints cite them.
    },
    "exposeAppInBrowser": True,
    "gridlabPublishedAt": _PUBLISHED_AT,
    "gridlabStandaloneMark": STANDALONE_MARK,
}

MARK = b'<meta name="generator" content="gridlab site">'
_LONGEST = 400


@dataclass(frozen=True)
class _Link:
    path: str
    title: str
    about: str


def build_site(labs: Mapping[str, Mapping[str, bytes]], output: Path) -> None:
    """`labs` has each lab's released files. What else lies in an earlier site's folder, such as .git, stays."""
    _require_room(output)
    files = {f"{lab}/{name}": content for lab, released in labs.items() for name, content in released.items()}
    contents = {path: content for path, content in files.items() if path.split("/")[1] != "labkit"}
    own_parts = {path.replace("/labkit/", "/", 1): files[path] for path in files.keys() - contents.keys()}
    notebooks = {p: for_the_site(content, output / "files" / p) for p, content in contents.items() if _is_notebook(p)}
    per_lab = {path: content for path, content in own_parts.items() if not path.endswith(".py")}
    python, kernel_settings = runtime(_extension(PYODIDE_KERNEL_NPM_NAME), per_lab)
    with tempfile.TemporaryDirectory(prefix="gridlab-") as scratch:
        site = _build_jupyterlite(Path(scratch), contents | notebooks)
        write_files(site / FOLDER, python)
        _configure(site, kernel_settings)
        write_files(site, {"index.html": front_page(notebooks), ".nojekyll": b""})
        _publish(site, output)


def _require_room(output: Path) -> None:
    front = output / "index.html"
    if output.is_file() or (any(output.glob("[!.]*")) and not (front.is_file() and MARK in front.read_bytes())):
        raise GridlabError(f"{output} holds something other than a site from gridlab. Name a new or empty folder.")


def _is_notebook(path: str) -> bool:
    return path.endswith(".ipynb") and path.count("/") == 1


def for_the_site(released: bytes, published: Path) -> bytes:
    """The notebook with the browser's kernel, and a stamp by which the page notices and merges a later release."""
    notebook = json.loads(released)
    text = json.dumps([[cell["source"], cell["metadata"].get("nbgrader")] for cell in notebook["cells"]])
    stamp = {
        "version": 2,
        "release": hashlib.sha256(text.encode()).hexdigest()[:12],
        "cells": _hashes(notebook),
        "defines": [sorted(definitions("".join(cell["source"]))) for cell in notebook["cells"]],
        "earlier": _hashes_of_version_1(published),
    }
    notebook["metadata"] |= {"kernelspec": _KERNEL, "gridlab": stamp}
    return json.dumps(notebook).encode()


def _hashes(notebook: dict[str, Any]) -> list[str]:
    sources = ["".join(cell["source"]).encode() for cell in notebook["cells"]]
    return [hashlib.md5(source, usedforsecurity=False).hexdigest() for source in sources]


def _hashes_of_version_1(published: Path) -> dict[str, list[str]]:
    """Work with a stamp of version 1 lacks its hashes. The site that is being replaced can tell them, by release."""
    try:
        notebook = json.loads(published.read_bytes())
        stamp = notebook["metadata"]["gridlab"]
        return {stamp["release"]: _hashes(notebook)} if stamp["version"] == 1 else dict(stamp["earlier"])
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def _extension(name: str) -> Path:
    for folder in [Path(sys.prefix, "share/jupyter/labextensions"), *map(Path, jupyter_path("labextensions"))]:
        if (folder / name).is_dir():
            return folder / name
    raise GridlabError(f"The Jupyter extension {name} is missing. Install gridlab again, with its site extra.")


def _build_jupyterlite(scratch: Path, contents: Mapping[str, bytes]) -> Path:
    options = {
        "apps": ["notebooks", "tree", "edit"],
        "contents": ["contents"],
        "ignore_contents": [],
        "output_dir": "site",
        "no_sourcemaps": True,
        "no_unused_shared_packages": True,
        "ignore_sys_prefix": True,  # The instructor's extensions, nbgrader's among them, need a server.
        "federated_extensions": [str(_extension(name)) for name in (PYODIDE_KERNEL_NPM_NAME, _WIDGETS)],
        "source_date_epoch": _PUBLISHED_AT,
    }
    config = {"LiteBuildConfig": options, "ContentsManager": {"allow_hidden": True}}
    write_files(scratch / "contents", contents)
    (scratch / "jupyter_lite_config.json").write_text(json.dumps(config))
    # As in gridlab.cli: an optional grammar that takes seconds to load.
    main = "import sys; sys.modules['rfc3987_syntax'] = None; from jupyterlite_core.app import main; main()"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("JUPYTERLITE_")}
    command = [sys.executable, "-c", main, "build"]
    done = subprocess.run(command, cwd=scratch, env=environment, capture_output=True, text=True, errors="replace")
    if done.returncode:
        said = (done.stderr.strip() or done.stdout.strip()).rpartition("\n")[2]
        raise GridlabError(f"JupyterLite could not build the site: {said}")
    return scratch / "site"


def _configure(site: Path, kernel_settings: dict[str, Any]) -> None:
    ours = {name: asset(name) for name in ("work.js", "update.js", "work.css")}
    write_files(site / "extensions/gridlab", ours)
    settings = json.loads((site / "jupyter-lite.json").read_bytes())
    page = settings["jupyter-config-data"]
    page["federated_extensions"].append({"name": "gridlab", "load": "work.js", "extension": "./extension"})
    page |= {**_PAGE, "litePluginSettings": {PYODIDE_KERNEL_PLUGIN_ID: kernel_settings}}
    (site / "jupyter-lite.json").write_text(json.dumps(settings, indent=1))


def _publish(site: Path, output: Path) -> None:
    """The front page goes first, so that a build that is cut short can be run again."""
    write_files(output, {"index.html": (site / "index.html").read_bytes()})
    for entry in site.iterdir():
        if entry.is_dir():
            shutil.rmtree(output / entry.name, ignore_errors=True)
            shutil.copytree(entry, output / entry.name, copy_function=shutil.copyfile)
        else:
            shutil.copyfile(entry, output / entry.name)


def front_page(notebooks: Mapping[str, bytes]) -> bytes:
    """A link to each notebook, under its first heading and with the paragraph after that."""
    links = [_link(path, content) for path, content in notebooks.items()]
    template = jinja2.Environment(autoescape=True).from_string(asset("front.html").decode())
    return template.render(labs=links).encode()


def _link(path: str, notebook: bytes) -> _Link:
    prose = ["".join(cell["source"]) for cell in json.loads(notebook)["cells"] if cell["cell_type"] == "markdown"]
    tokens = markdown_tokens("\n\n".join(prose))
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and (title := _plain(tokens[index + 1])):
            after = tokens[index + 3 : index + 5]
            about = _plain(after[1]) if after and after[0].type == "paragraph_open" else ""
            sentences = re.match(r".*[.?!](?= |$)", about[:_LONGEST])  # The rest may lead into a list.
            return _Link(path, title, sentences[0] if sentences else "")
    return _Link(path, str(PurePosixPath(path).with_suffix("")), "")


def _plain(inline: Token) -> str:
    parts = [part for part in inline.children or [] if part.type in ("text", "code_inline", "math_inline", "softbreak")]
    return "".join(" " if part.type == "softbreak" else part.content for part in parts).strip()
