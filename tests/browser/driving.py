"""Start JupyterLab and Chromium, and use a notebook as a student would. The screenshots are made with this too."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
PATIENCE = 60  # Seconds. Only a failure waits this long.
NO_BROWSER = "No browser was found. Put chromium on PATH, or give its path in GRIDLAB_BROWSER."


def find_browser():
    if chosen := os.environ.get("GRIDLAB_BROWSER"):
        return shutil.which(chosen)
    names = [
        "chromium-headless-shell",  # It has no windows and menus of its own, which cost more than most pages do.
        *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"),
    ]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium(*flags):
    expect.set_options(timeout=PATIENCE * 500)
    options = {"executable_path": find_browser(), "args": flags}
    with sync_playwright() as playwright, playwright.chromium.launch(**options) as browser:
        yield browser


class Server(NamedTuple):
    address: str
    token: str

    def url(self, path):
        return f"{self.address}{path}{'&' if '?' in path else '?'}token={self.token}"


@contextmanager
def serve(folder, *options, env=None):
    """JupyterLab for `folder`, on a free loopback port, with none of the user's settings."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        home, token = Path(home), secrets.token_hex(16)
        private = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
        private += ["JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR"]
        environment = os.environ | {name: str(home / name) for name in private} | {"JUPYTER_TOKEN": token}
        environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        settings = home / "JUPYTERLAB_SETTINGS_DIR/@jupyterlab/apputils-extension"
        settings.mkdir(parents=True)
        (labconfig := home / "JUPYTER_CONFIG_DIR/labconfig").mkdir(parents=True)
        (labconfig / "page_config.json").write_text('{"buildCheck": false}')  # It starts node for every page.
        (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false", "checkForUpdates": false}')
        (settings / "themes.jupyterlab-settings").write_text('{"adaptive-theme": true}')
        command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
        command += ["--expose-app-in-browser", "--LabApp.extension_manager=readonly"]
        command += ["--ServerApp.jpserver_extensions=jupyter_lsp=False", *options]
        with (home / "log").open("w") as log:
            process = subprocess.Popen(command, cwd=folder, env=environment | (env or {}), stdout=log, stderr=log)
        try:
            yield Server(_wait_for_address(process, home), token)
        finally:
            process.terminate()
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                process.kill()


def _wait_for_address(process, home):
    deadline = time.monotonic() + PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        if "is running at" in (home / "log").read_text():
            for file in (home / "JUPYTER_RUNTIME_DIR").glob("jpserver-*.json"):
                return json.loads(file.read_text())["url"]
        time.sleep(0.1)
    raise RuntimeError(f"JupyterLab did not start:\n{(home / 'log').read_text()}")


def copy_lab(lab, folder):
    """Put a released lab in `folder`, with the current labkit beside it. Returns the notebook's relative path."""
    unwanted = shutil.ignore_patterns("labkit", "__pycache__", ".ipynb_checkpoints")
    shutil.copytree(ROOT / "release" / lab, folder / lab, ignore=unwanted)
    for program in (folder / lab).glob("*.py"):  # Left by running the released notebook in place.
        program.unlink()
    shutil.copytree(ROOT / "lib/labkit", folder / lab / "labkit")
    return f"{lab}/{lab}.ipynb"


def model_answer(lab, task):
    cells = json.loads((ROOT / "source" / lab / f"{lab}.ipynb").read_text(encoding="utf-8"))["cells"]
    return next("".join(cell["source"]) for cell in cells if cell["id"] == task)


class Notebook:
    """A notebook that is open in a page."""

    _PANEL = "window.jupyterapp.shell.currentWidget"

    def __init__(self, page, server, path):
        self.page = page
        page.set_default_timeout(PATIENCE * 1000)
        if page.url.startswith(server.address):  # JupyterLab takes seconds to load, so a page may serve twice.
            self.command("docmanager:open", path=path)
        else:
            page.goto(server.url(f"lab/workspaces/{secrets.token_hex(4)}/tree/{path}"))
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
        )
        page.evaluate("window.jupyterapp.restored.then(() => window.jupyterapp.shell.collapseLeft())")

    def command(self, name, **arguments):
        """Carry out a JupyterLab command. It fails, and does not hang, if a cell waits for ever."""
        self.page.evaluate(
            """([name, args, seconds]) => new Promise((done, fail) => {
                setTimeout(() => fail(new Error(name + ' did not finish')), seconds * 1000);
                window.jupyterapp.commands.execute(name, args).then(() => done(), fail);
            })""",
            [name, arguments, 2 * PATIENCE],
        )

    def run_all(self):
        self.command("notebook:run-all-cells")

    def cells(self):
        """The cells as they would be saved."""
        return json.loads(self.page.evaluate(f"JSON.stringify({self._PANEL}.content.model.toJSON().cells)"))

    def cell(self, key):
        """Scroll to the cell with this id, or else to the first code cell that holds this text."""
        index = self.page.evaluate(
            f"""async key => {{
                const notebook = {self._PANEL}.content, cells = [...notebook.model.cells];
                const cell = cells.find(c => c.id == key)
                    ?? cells.find(c => c.type == 'code' && c.sharedModel.source.includes(key));
                if (!cell) throw new Error('No cell is called or holds ' + key);
                await notebook.scrollToItem(cells.indexOf(cell), 'start');
                return cells.indexOf(cell);
            }}""",
            key,
        )
        return self.page.locator(f".jp-Notebook .jp-Cell[data-windowed-list-index='{index}']")

    def type(self, key, code):
        self.cell(key).locator(".cm-content").click(position={"x": 5, "y": 8})
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(code)

    def add_below(self, key, code):
        self.cell(key).locator(".jp-InputPrompt").click()
        self.command("notebook:insert-cell-below")
        self.page.evaluate(f"code => {self._PANEL}.content.activeCell.model.sharedModel.setSource(code)", code)

    def run(self, key, code=None):
        """Run a cell, after typing new code into it if that is given."""
        if code is None:
            self.cell(key).locator(".jp-InputPrompt").click()
        else:
            self.type(key, code)
        self.command("notebook:run-cell")

    def explorer(self, name):
        view = self.cell(f"explore.{name}(").locator(".labkit")
        expect(view.locator("svg")).to_be_visible()
        return view

    def drag(self, explorer, label, share):
        """Drag a slider's handle to this share of its track."""
        slider = explorer.locator(".widget-hslider", has=self.page.get_by_text(label, exact=True))
        slider.locator(".noUi-handle").hover()
        track = slider.locator(".noUi-base").bounding_box()
        self.page.mouse.down()
        self.page.mouse.move(track["x"] + share * track["width"], track["y"], steps=4)
        self.page.mouse.up()

    def shut_down(self):
        self.page.evaluate(f"{self._PANEL}.sessionContext.shutdown()")
        self.page.evaluate(f"{self._PANEL}.dispose()")

    def restart(self):
        self.page.evaluate(f"{self._PANEL}.sessionContext.restartKernel()")


def button(explorer, name):
    return explorer.get_by_role("button", name=name, exact=True).or_(explorer.get_by_title(name, exact=True))


def press(explorer, name):
    """Click a button or, by a name such as "row 0, column 1", a cell."""
    button(explorer, name).click()
