"""Courses composed from a seed out of ordinary notebook habits, and marked by both stock nbgrader and gridlab."""

import os
import random
import shutil
from unittest.mock import patch

import nbformat

from builders import BIN, gradebook, graded, hand_in, run
from gridlab.disk import write_files

PYTHON = "import subprocess, sys, time\nsubprocess.run([sys.executable, {}])\ntime.sleep(0.3)"
SQUARES = "def square(x):\n    return x * x\n"

# A test worth one point, and two ways to answer it.
HABITS = {
    "task": (
        "assert r == 7",
        "import asyncio\nasync def seven():\n    await asyncio.sleep(0.01)\n    return 7\n"
        "job = asyncio.create_task(seven())\nr = await job",
        "import asyncio\nr = asyncio.run(unawaited := asyncio.sleep(0, 7))",
    ),
    "awaiting_test": (
        "assert [n async for n in count()] == [0, 1]",
        "async def count():\n    for n in range(2):\n        yield n",
        "def count():\n    yield from range(2)",
    ),
    "task_across_cells": (
        "assert await later == 3",
        "import asyncio\nlater = asyncio.ensure_future(asyncio.sleep(0.05, 3))",
        "import asyncio\nlater = asyncio.ensure_future(asyncio.sleep(9, 3))\nlater.cancel()",
    ),
    "copy": (
        "assert open('copy.csv').read() == 'day,uv\\n1,3\\n'",
        "!cp uv-index.csv copy.csv",
        "!head -1 uv-index.csv > copy.csv",
    ),
    "shell_value": (
        "assert listed == ['a', 'b']",
        "word = 'b'\nlisted = !echo a; echo {word}",
        "listed = !echo a b",
    ),
    "shell_status": ("assert _exit_code == 3", "!exit 3", "!true"),
    "shell_in_test": ("!{command}", "command = 'ls no-such-file'", "command = 'sleep 1 &'"),
    "bash": ("assert said == '6\\n'", "%%bash --out said\necho $((2 * 3))", "%%bash --out said\necho 5\nexit 1"),
    "install": ("assert installed", "%pip install -q numpy\ninstalled = True", "%pipp install numpy\ninstalled = True"),
    "joblib": (
        "assert spread() == [1, 4]",
        "def spread():\n    from joblib import Parallel, delayed\n"
        "    return Parallel(2)(delayed(pow)(n, 2) for n in (1, 2))",
        "def spread():\n    import joblib\n    return [1, 4]",
    ),
    "pool": (
        "assert pooled() == [1, 4]",
        SQUARES + "def pooled():\n    import multiprocessing\n    with multiprocessing.Pool(2) as pool:\n"
        "        return pool.map(square, [1, 2])",
        SQUARES + "def pooled():\n    from concurrent.futures import ProcessPoolExecutor\n"
        "    with ProcessPoolExecutor(2) as pool:\n        return list(pool.map(square, [1, 2]))",
    ),
    "shared_value": (
        "assert shared.value == 5",
        "import multiprocessing as mp\nshared = mp.Value('i', 0)\ndef five():\n    shared.value = 5\n"
        "child = mp.Process(target=five)\nchild.start()\nchild.join()",
        "import multiprocessing as mp\nshared = mp.Value('i', 0)",
    ),
    "threads": (
        "work()",
        "from concurrent.futures import ThreadPoolExecutor\ndef work():\n"
        "    list(ThreadPoolExecutor(4).map(print, 'ab'))",
        "import threading\ndef work():\n    t = threading.Thread(target=lambda: 1 / 0)\n    t.start()\n    t.join()",
    ),
    "program": (PYTHON.format("'mine.py'"), "%%writefile mine.py\nprint(1)", "%%writefile mine.py\nprint(1 / 0)"),
    "descriptor": (
        "import os, time\nos.write(descriptor, b'x')\ntime.sleep(0.3)",
        "descriptor = 1",
        "descriptor = 2",
    ),
    # doctest leaves a `_` among the builtins, and IPython then keeps none of its own.
    "underscore": ("assert _ == 42", "import builtins\nvars(builtins).pop('_', None)\n6 * 7", "6 * 7;"),
    "out": ("assert Out[len(In) - 2] == 'last'", "'first'\n'last'", "print('last')"),
    "history": ("assert 'for' in _i", "for n in []:\n    pass", "n = 0"),
    "run_notebook": ("assert double(2) == 4", "%run helpers.ipynb", "%run missing.ipynb"),
    "run_script": ("assert PI == 3", "%run shapes.py", "%run -n no_shapes.py"),
    "own_module": ("assert tau == 6", "from own import tau", "from not_handed_in import tau"),
    "standard_name": ("assert wave.open", "import wave", "import own as wave"),
    "listing": (
        "assert {'helpers.ipynb', 'part1.ipynb', 'own.py'} <= set(names) and 'notes.ipynb' not in names",
        "import os\nnames = os.listdir()",
        "import glob\nnames = glob.glob('*.py')",
    ),
    "folder": (
        "try:\n    assert open('numbers.txt').read() == '1 2'\nfinally:\n    %cd -q {_dh[0]}",
        "%cd data",
        "import os\nos.makedirs('other', exist_ok=True)\nos.chdir('other')",
    ),
    "temporary_file": (
        "assert open(kept).read() == 'x'",
        "import tempfile\nwith tempfile.NamedTemporaryFile('w', dir='.', delete=False) as f:\n"
        "    f.write('x')\nkept = f.name",
        "import tempfile\nwith tempfile.NamedTemporaryFile('w') as f:\n    f.write('x')\nkept = f.name",
    ),
    "environment": ("import os\nassert os.environ['COLOUR'] == 'red'", "%env COLOUR=red", "!export COLOUR=red"),
    "warning": (
        "assert old() == 1",
        "import warnings\ndef old():\n    with warnings.catch_warnings(record=True):\n"
        "        warnings.warn('x')\n    return 1",
        "import warnings\ndef old():\n    warnings.warn('old', DeprecationWarning)\n    return 1",
    ),
    "logging": (
        "log()",
        "import logging\ndef log():\n    logging.getLogger('mine').info('x')",
        "import logging\ndef log():\n    logging.getLogger('mine').warning('x')",
    ),
    "much_printing": (
        "import sys\nprint('line\\n' * lines, flush=True)\nprint('late', file=sys.stderr)",
        "lines = 2000",
        "lines = 20",
    ),
    "clearing": (
        "import sys\nfrom IPython.display import clear_output\nprint('x', file=sys.stderr)\nclear_output(wait=waits)",
        "waits = False",
        "waits = True",
    ),
    "capture": (
        "assert caught.stdout == 'hi\\n'",
        "%%capture caught\nprint('hi')",
        "%%capture caught\nimport sys\nprint('hi', file=sys.stderr)",
    ),
    # Ways in which a test could lose sight of its failure.
    **{
        f"{name}_test": (test.format("assert x == 1"), "x = 1", "x = 2")
        for name, test in {
            "captured": "%%capture\n{}",
            "captured_but_errors": "%%capture --no-stderr --no-display kept\nprint(x)\n{}",
            "captured_twice": "%%capture\n%%capture\n{}",
            "captured_then_timed": "%%capture\n%%time\n{}",
            "captured_block": "from IPython.utils.capture import capture_output\nwith capture_output():\n    {}",
            "timed": "%%time\n{}",
            "timed_line": "%time {}\nprint('went on')",
            "timed_often": "%%timeit -n1 -r1\n{}",
            "profiled": "%%prun -q\n{}",
            "inner_cell": "get_ipython().run_cell('{}');",
            "silent_cell": "get_ipython().run_cell('{}', silent=True);",
            "script": "open('t.py', 'w').write('{}')\n%run -i t.py",
            "captured_script": "%%capture\nopen('u.py', 'w').write('{}')\n%run -i u.py",
            "cleared": "from IPython.display import clear_output\nget_ipython().run_cell('{}')\nclear_output()",
            "redirected": "import contextlib, io\nwith contextlib.redirect_stderr(io.StringIO()):\n"
            "    get_ipython().run_cell('{}');",
            "in_output": "import ipywidgets\nwith ipywidgets.Output():\n    {}",
            "in_thread": "import threading\nt = threading.Thread(target=exec, args=('{}', globals()))\n"
            "t.start()\nt.join()",
            "shown": "try:\n    {}\nexcept AssertionError:\n    get_ipython().showtraceback()",
            "minimal": "%xmode Minimal\ntry:\n    {}\nfinally:\n    %xmode Context",
            "after_displays": "for n in range(50):\n    display(n)\n{}",
        }.items()
    },
    "captured_number": ("%%capture\nhalf", "half = 0.5", "half = 1 / 0"),
    "captured_exit": ("%%capture\nstop()", "stop = int", "from sys import exit as stop"),
    "captured_syntax": ("%%capture\nexec(text)", "text = '1'", "text = '1 1'"),
    "captured_bash": ("%%capture\n%%bash -s $status\nexit $1", "status = 0", "status = 1"),
    "own_handler": (
        "try:\n    get_ipython().run_cell('assert handled')\nfinally:\n    get_ipython().set_custom_exc((), None)",
        "handled = False\nget_ipython().set_custom_exc((AssertionError,), lambda *_, **__: [])",
        "handled = False",
    ),
    "no_tracebacks": (
        "assert hushed",
        "hushed = False\nip = get_ipython()\nip.showtraceback = lambda *_, **__: vars(ip).pop('showtraceback')",
        "hushed = True",
    ),
    # Both files are under exclude_overwriting, and only the first is handed in.
    "own_copy": ("assert VERSION == 'mine'", "from edited import VERSION", "VERSION = open('edited.py').read()"),
    "unsent_copy": ("assert ANSWER == 42", "from unsent import ANSWER", "ANSWER = 42"),
    "redirect": (
        "import contextlib, io\nwith contextlib.redirect_stdout(io.StringIO()) as text:\n    greet()\n"
        "assert text.getvalue() == 'hi\\n'",
        "def greet():\n    print('hi')",
        "import sys\ndef greet(file=sys.stdout):\n    print('hi', file=file)",
    ),
    "timing": ("assert timed", "timed = %timeit -q -o -n1 -r1 sum(range(9))", "%%timeit -n1 -r1\ntimed = True"),
    "time_cell": ("assert slow == 1", "%%time\nslow = 1", "%%time\nslow = 1 / 0"),
    "input": (
        "from unittest.mock import patch\nwith patch('builtins.input', return_value='4'):\n    assert ask() == 4",
        "def ask():\n    return int(input())",
        "typed = input()\ndef ask():\n    return int(typed)",
    ),
    "exit": ("leave()", "def leave():\n    pass", "import sys\ndef leave():\n    sys.exit(0)"),
    "arguments": (
        "assert options.n == 1",
        "import argparse\np = argparse.ArgumentParser()\np.add_argument('-n', default=1)\noptions = p.parse_args([])",
        "import argparse\np = argparse.ArgumentParser()\np.add_argument('-n', default=1)\noptions = p.parse_args()",
    ),
    "error_midway": ("assert after", "before = 1\nafter = 1\n1 / 0", "before = 1\n1 / 0\nafter = 1"),
    "syntax_error": ("assert early", "early = 1\nreturn 2", "early = 1\nprint 'x'"),
    "pasted": ("assert pasted == 2", ">>> pasted = 1\n>>> pasted += 1", "\n\n   pasted = 1\n   pasted += 1"),
    "error_group": ("both()", "def both():\n    pass", "def both():\n    raise ExceptionGroup('x', [OSError()])"),
    "usage_error": ("get_ipython().run_line_magic('timeit', usage + ' -n1 -r1 1')", "usage = '-q'", "usage = '-z'"),
    "last_number": ("share", "share = 0.25", "share = -1"),
    "last_numpy": ("part", "import numpy\npart = numpy.float64(0.5)", "part = '0.5'"),
    "last_odd": (
        "odd",
        "class Odd:\n    def __repr__(self):\n        return '0.5'\nodd = Odd()",
        "class Odd:\n    def __repr__(self):\n        raise ValueError\nodd = Odd()",
    ),
    "last_rich": (
        "rich",
        "from IPython.display import HTML\nrich = HTML('<b>0</b>')",
        "class Rich:\n    def _repr_html_(self):\n        return 1 / 0\nrich = Rich()",
    ),
    "precision": ("third", "%precision 1\nthird = 1 / 3", "third = 1 / 3"),
    "every_value": (
        "get_ipython().ast_node_interactivity = 'last_expr'\n0.5\nNone",
        "from IPython.core.interactiveshell import InteractiveShell\nInteractiveShell.ast_node_interactivity = 'all'",
        "shown = 'only the last'",
    ),
    "context": (
        "import decimal\nassert str(decimal.Decimal(1) / 3) == '0.333'",
        "import decimal\ndecimal.setcontext(decimal.Context(prec=3))",
        "import asyncio, decimal\nawait asyncio.sleep(0)\ndecimal.setcontext(decimal.Context(prec=3))",
    ),
    "future": (
        "def hinted(x: Unknown):\n    pass",
        "from __future__ import annotations",
        "import __future__",
    ),
    "source": (
        "import inspect\nassert 'while' in inspect.getsource(loop)",
        "def loop():\n    while False:\n        pass",
        "def loop():\n    pass",
    ),
    "doctest": (
        "import doctest\n[case] = doctest.DocTestFinder().find(half)\n"
        "assert not doctest.DocTestRunner().run(case).failed",
        "def half(x):\n    '''\n    >>> half(4)\n    2\n    '''\n    return x // 2",
        "def half(x):\n    '''\n    >>> half(4)\n    2\n    '''\n    return x / 2",
    ),
    "unittest": (
        "import unittest\nunittest.main(argv=[''], exit=False, testRunner=runner);",
        "import io, unittest\nrunner = unittest.TextTestRunner(io.StringIO())",
        "runner = None",
    ),
    "pickle": (
        "import pickle\nassert pickle.loads(pickle.dumps(Point(1))) == Point(1)",
        "import dataclasses\n@dataclasses.dataclass\nclass Point:\n    x: int",
        "import collections\nPoint = collections.namedtuple('Other', 'x')",
    ),
    "in_jupyter": (
        "assert where == 'ZMQInteractiveShell'",
        "where = type(get_ipython()).__name__ if get_ipython().kernel else ''",
        "where = __file__",
    ),
    "autoreload": (
        "import own\nassert own.tau == 6",
        "%load_ext autoreload\n%autoreload 1",
        "import own\nown.tau = 7\nimport importlib\nimportlib.reload(own)",
    ),
    "help": ("assert helped", "len?\nhelp(len)\n%whos\nhelped = True", "%load_ext no_such_extension\nhelped = True"),
    "plot": (
        "import matplotlib.pyplot as plt\nassert len(draw().lines) == 1",
        "%matplotlib inline\nimport matplotlib.pyplot as plt\ndef draw():\n    plt.plot([1])\n"
        "    return plt.gca()\ndraw()",
        "import matplotlib.pyplot as plt\ndef draw():\n    plt.plot([1])\n    plt.show()\n    return plt.gca()",
    ),
    "plot_warning": (
        "chart();",
        "import matplotlib.pyplot as plt\ndef chart():\n    plt.bar([1], [1])\n    plt.savefig('chart.png')",
        "import matplotlib.pyplot as plt\ndef chart():\n    plt.bar([1], [1])\n    plt.legend()",
    ),
    "table": (
        "assert table.uv.sum() == 3\ntable",
        "import pandas\ntable = pandas.read_csv('uv-index.csv')\ntable.plot()",
        "import pandas\ntable = pandas.read_csv('uv-index.csv', header=None)",
    ),
    "widget": (
        "from ipywidgets import interact\ninteract(slide, x=0);",
        "def slide(x):\n    print(x)",
        "def slide(x):\n    return 1 / x",
    ),
}
# The first notebook ends with one of these, and the second begins with its sequel.
WRITES = (
    "import os\nassert os.path.isdir('empty')",
    "import os\nos.mkdir('empty')\nopen('result.txt', 'w').write('41')\nos.remove('spare.txt')",
    "import os\nos.mkdir('empty')",
)
READS = (
    "import os\nassert result == '41' and os.path.isdir('empty') and not os.path.exists('spare.txt')",
    "result = open('result.txt').read()",
    "result = open('result.txt').readline()",
)
SUPPLIED = {"uv-index.csv": b"day,uv\n1,3\n", "shapes.py": b"PI = 3\n", "data/numbers.txt": b"1 2", "spare.txt": b""}
SUPPLIED |= {"edited.py": b"VERSION = 'theirs'\n", "unsent.py": b"ANSWER = 42\n"}
OWN = {"own.py": b"tau = 6\n", "wave.py": b"", "shapes.py": b"PI = 4\n", "notes.ipynb": b"{}"}
OWN |= {"edited.py": b"VERSION = 'mine'\n"}
CONFIG = """c.CourseDirectory.course_id = 'own'
c.Autograde.exclude_overwriting = {'ps': ['edited.py', 'unsent.py']}
"""
KERNEL = {"kernelspec": {"name": "python3", "language": "python", "display_name": "Python 3"}}


def write_lab(course, lab, notebooks, files=SUPPLIED):
    """A lab of these notebooks, each made of tasks by name: a test, then the model answer."""
    helpers = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("double = lambda x: 2 * x")], metadata=KERNEL)
    documents = {"helpers": helpers} if files is SUPPLIED else {}
    for name, tasks in notebooks.items():
        cells = []
        for key, (test, model, *_) in tasks.items():
            cells += [_cell(key, model, solution=True), _cell(f"{key}_checks", test, grade=True, locked=True, points=1)]
        documents[name] = nbformat.v4.new_notebook(cells=cells, metadata=KERNEL)
    texts = {f"{name}.ipynb": nbformat.writes(document).encode() for name, document in documents.items()}
    write_files(course / "source" / lab, files | texts)
    (course / "nbgrader_config.py").write_text(CONFIG)


def compare(folder, seed, students, habits):
    """Each test's mark from nbgrader and from gridlab, by student and test, in a lab of this many habits.

    The first two students give every first answer and every second one. The rest mix them, and leave some out.
    """
    chance = random.Random(seed)
    drawn = chance.sample(sorted(HABITS.items()), habits)
    tasks = dict(drawn, writes=WRITES, reads=READS)
    stock, ours, half = folder / "stock", folder / "ours", habits // 2
    write_lab(
        stock, "ps", {"part1": dict(drawn[:half], writes=WRITES), "part2": dict([("reads", READS), *drawn[half:]])}
    )
    _nbgrader(stock, "generate_assignment")
    for number in range(students):
        answers = {
            key: ways[number] if number < 2 else chance.choice([*ways, None]) for key, (_, *ways) in tasks.items()
        }
        notebooks = {path.name: _answered(path, answers) for path in stock.glob("release/ps/*.ipynb")}
        hand_in(stock, "ps", f"s{number + 1:03}", OWN | notebooks)
    shutil.copytree(stock, ours)
    _nbgrader(stock, "autograde")
    graded(ours, "ps", "--jobs", "1", status=None)
    return _marks(stock), _marks(ours)


def _cell(name, source, **marks):
    flags = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
    return nbformat.v4.new_code_cell(source, metadata={"nbgrader": {"grade_id": name, **flags, **marks}})


def _answered(path, answers):
    notebook = nbformat.read(path, 4)
    for cell in notebook.cells:
        cell.source = answers.get(cell.metadata.get("nbgrader", {}).get("grade_id")) or cell.source
    return nbformat.writes(notebook).encode()


def _nbgrader(course, command):
    with patch.dict(os.environ, IPYTHONDIR=str(course / ".ipython")):
        # A kernel that finds itself under pytest leaves the output of other programs alone.
        os.environ.pop("PYTEST_CURRENT_TEST", None)
        run("nbgrader", command, "ps", cwd=course, PATH=os.pathsep.join([str(BIN), os.defpath]))


def _marks(course):
    with gradebook(course, "own") as book:
        notebooks = [notebook for submission in book.assignment_submissions("ps") for notebook in submission.notebooks]
        return {(n.student.id, grade.name): grade.auto_score for n in notebooks for grade in n.grades}
