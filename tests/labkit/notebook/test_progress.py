"""After Restart and Run All, the progress card says of each task what the grader will say."""

import json
import re

import pytest
from jupyter_client.manager import start_new_kernel

from builders import cell_of, edited, solved
from gridlab.disk import write_files
from gridlab.grading.workers import grade

RIGHT = "def row_sums(m):\n    return [sum(row) for row in m]"
WRONG = "def row_sums(m):\n    return [0 for row in m]"
HELPED = "def row_sums(m):\n    return [add(row) for row in m]"
ADD, BAD_ADD = "def add(row):\n    return sum(row)", "def add(row):\n    return 0"
BAD_PROGRAM = "%%writefile largest.py\nprint(0)"
STUB = None
# The task, its answer cell, a new cell above its check and one below, whether it passes, and whether versions differ.
NOTEBOOKS = {
    "right below wrong": ("row_sums", WRONG, "", RIGHT, False, True),
    "wrong below right": ("row_sums", RIGHT, "", WRONG, True, True),
    "right above the check": ("row_sums", WRONG, RIGHT, "", True, True),
    "wrong above the check": ("row_sums", RIGHT, WRONG, "", False, True),
    "a copy below": ("row_sums", RIGHT, "", f"{RIGHT}  # again", True, False),
    "right below the stub": ("row_sums", STUB, "", RIGHT, True, False),
    "a stub after the answer": (
        "row_sums",
        RIGHT,
        "def row_sums(m):\n    raise NotImplementedError()",
        "",
        True,
        False,
    ),
    "a helper spoilt below": ("row_sums", HELPED, ADD, BAD_ADD, True, False),
    "a helper mended below": ("row_sums", HELPED, BAD_ADD, ADD, False, False),
    "a helper only below": ("row_sums", HELPED, "", ADD, True, False),
    "a builtin hidden below": ("row_sums", RIGHT, "", "sum = 0", True, False),
    "a variable changed below": (
        "row_sums",
        "k = 0\n" + RIGHT.replace("(row)", "(row) * k"),
        "k += 1",
        "k += 1",
        True,
        False,
    ),
    "a program spoilt below": ("largest", "model", "", BAD_PROGRAM, True, True),
    "a program mended below": ("largest", BAD_PROGRAM, "", "model", False, True),
    "a program added to": ("largest", "model", "%%writefile -a largest.py\nprint('more')", "", False, False),
}
# A new kernel takes seconds, so one is made to forget instead.
RESTART = """
__import__("gc").freeze()  # The reset would look through every module for garbage.
%reset -f
import os, sys
os.chdir({folder!r})
for event in ("pre_run_cell", "post_run_cell"):
    hooks = get_ipython().events.callbacks[event]
    hooks[:] = [hook for hook in hooks if not hook.__module__.startswith("labkit")]
for name in [name for name in sys.modules if name.startswith("labkit")]:
    del sys.modules[name]
get_ipython().history_manager.reset()
"""


@pytest.fixture(scope="module")
def run():
    manager, client = start_new_kernel()

    def run(source, cell_id=""):
        request = client.session.msg("execute_request", {"code": source, "silent": False}, metadata={"cellId": cell_id})
        client.shell_channel.send(request)
        texts = []
        while (said := client.get_iopub_msg(timeout=60))["content"].get("execution_state") != "idle" or (
            said["parent_header"].get("msg_id") != request["header"]["msg_id"]
        ):
            texts += [said["content"].get("data", {}).get("text/plain", ""), *said["content"].get("traceback", ())]
        return "".join(texts)

    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.mark.parametrize("notebook", NOTEBOOKS)
def test_the_progress_card_predicts_the_mark(run, lab4, tmp_path, notebook):
    task, *sources, passes, has_rivals = NOTEBOOKS[notebook]
    model = cell_of(json.loads(solved(lab4)["lab4.ipynb"]), task)["source"]
    answer, above, below = (model if source == "model" else source for source in sources)

    def add_cells(notebook):
        place = notebook["cells"].index(check := cell_of(notebook, f"{task}_checks"))
        new = [{**check, "id": key, "source": text, "metadata": {}} for key, text in (("a", above), ("b", below))]
        notebook["cells"][place : place + 1] = [new[0], check, new[1]]

    files = edited(solved(lab4, **{task: answer}), add_cells)
    verdict = grade(lab4, files).result.tasks[task].verdict
    assert (verdict.status == "passed") is passes
    for name, on_disk in {"saved": files, "unsaved": solved(lab4, **{task: STUB})}.items():
        write_files(tmp_path / name, {**lab4.files, **on_disk})
        run(RESTART.format(folder=str(tmp_path / name)))
        for cell in json.loads(files["lab4.ipynb"])["cells"]:
            if cell["cell_type"] == "code" and cell["source"]:
                run(cell["source"], cell["id"])
        [line] = [line for line in run("progress()", "last").splitlines() if line.startswith(verdict.title)]
        assert bool(re.search("the check passes|all . checks pass", line)) is passes, (name, line)
        assert ("2 different versions" in line) is has_rivals, (name, line)
