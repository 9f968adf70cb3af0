import json

import nbformat
import pytest

from gridlab.authoring.handout import Stays, handout_of
from gridlab.errors import GridlabError
from gridlab.lab.mentions import named_in, with_folders
from small_labs import ANSWER, code, notebook_of, source_with, text

PATHS = with_folders(
    [
        *("a.csv", "my pic.png", "cafe\u0301.txt", "helpers.py", "answers", "data/train.csv", "data/key.csv"),
        *("pkg/__init__.py", "pkg/tools.py", "pkg/other.py", "old/a.csv"),
    ]
)


@pytest.mark.parametrize(
    ("said", "named"),
    [
        ("Read a.csv.", {"a.csv"}),
        ("open('./a.csv'), f'{here}/helpers.py'", {"a.csv", "helpers.py"}),
        ("data.csv, a.csv~, a.csv.gz, extra-a.csv, https://example.org/a.csv, ../a.csv", set()),
        ("![](my%20pic.png) and caf\u00e9.txt", {"my pic.png", "cafe\u0301.txt"}),
        ("Your answers use the data and some helpers.", set()),
        ("frame['answers'], {'data': 1}, Check('helpers')", set()),
        ("open('answers')", {"answers"}),
        ("read('data/train.csv'); write('data/mine.csv')", {"data/train.csv"}),
        (r"read('data\\train.csv')", {"data/train.csv"}),
        *((folder, {"data"}) for folder in ("Look in data/.", "Path('./data')", "the `data` folder", "!ls data")),
        *((folder, {"data"}) for folder in ("f'data/day{n}.csv'", "glob('data/*.csv')", "'data/day' + n")),
        *(
            (line, {"helpers.py"})
            for line in ("import os, helpers as h", "from helpers import (a,\n b)", "%run -i helpers")
        ),
        ("Type `import helpers`.", {"helpers.py"}),
        ("import pkg.tools", {"pkg/__init__.py", "pkg/tools.py"}),
        ("from pkg import tools", {"pkg", "pkg/__init__.py", "pkg/tools.py"}),
    ],
)
def test_a_text_names_a_file_by_its_path_or_by_importing_it(said, named):
    assert named_in(said, "", PATHS) == named


def test_a_file_names_those_beside_it():
    assert named_in("from . import other\nopen('../a.csv')", "pkg", PATHS) >= {"pkg/other.py", "a.csv"}


def going(source):
    handout = handout_of(source)
    return {*handout.notebooks, *handout.files} - {"hw.ipynb"}


def test_only_what_is_named_goes_and_the_rest_is_there_for_grading(tmp_path):
    wanted = {"helpers.py": "import deep", "deep.py": "open('words.txt')", "words.txt": "", "pics/a.png": ""}
    strays = ["hw.py", "hw.ipynb~", ".env", ".git/config", "solutions.py", "answers.csv", "hidden/key.txt"]
    strays += ["pics/.DS_Store", "pics/a.png~", "pics/hidden/b.png", "model.txt", "out.csv", "drafts/hw.ipynb"]
    notebooks = {"Untitled.ipynb": notebook_of(code(ANSWER, "pasted", solution=True)), "scratch.ipynb": notebook_of()}
    source = source_with(
        tmp_path,
        text("See pics/ and drafts/. Keep keys in .env, write out.csv, and stay out of hidden/key.txt."),
        code("import helpers\n%run given.ipynb"),
        answer=ANSWER.replace("total = 0", "open('model.txt'); open('out.csv', 'w'); total = 0"),
        tests="### BEGIN HIDDEN TESTS\nassert open('answers.csv')\n### END HIDDEN TESTS",
        files=wanted | dict.fromkeys(strays, "") | notebooks | {"given.ipynb": notebook_of()},
    )
    assert going(source) == {*wanted, "given.ipynb"}
    assert handout_of(source).stays.keys() == {*strays, *notebooks}
    assert [notebook.name for notebook in source.lab.notebooks] == ["given", "hw"]
    assert {"answers.csv", "model.txt", "solutions.py", "hidden/key.txt"} <= source.lab.files.keys()


def test_the_author_can_list_files_but_not_what_nbgrader_leaves_out(tmp_path):
    names = ["a.csv", "b.csv", ".c.csv", "more/d.txt", ".flake8", "e.txt", "f.dat", "secret.csv", "hidden/g.csv"]
    options = {
        "files": dict.fromkeys(names, ""),
        "config": "c.CourseDirectory.include = ['*.ipynb', '*.csv', '*.txt', '.*']\n"
        "c.CourseDirectory.ignore.append('secret*')\nfrom gridlab.course.hooks import configure\nconfigure(c)",
    }
    source = source_with(tmp_path, text("f.dat"), settings='hand_out = ["*.csv", "more/", ".flake8"]', **options)
    assert going(source) == {"a.csv", "b.csv", "more/d.txt", ".flake8"}
    assert handout_of(source).stays["f.dat"] is Stays.EXCLUDED
    with pytest.raises(GridlabError, match='hand_out .* "a.cvs", which fits no file'):
        handout_of(source_with(tmp_path, settings='hand_out = ["a.cvs"]', **options))


def test_a_link_goes_only_by_its_own_name_and_never_if_it_leads_to_hidden(tmp_path):
    source_with(tmp_path, files={"data/a.csv": "", "hidden/key.csv": "", "../../roster.txt": ""})
    links = {"data/b.csv": "../../../roster.txt", "c.csv": "data/a.csv", "d.csv": "hidden/key.csv", ".#hw.py": "gone"}
    for name, target in links.items():
        (tmp_path / "source/hw" / name).symlink_to(target)
    assert going(source_with(tmp_path, text("data/, c.csv and d.csv"))) == {"data/a.csv", "c.csv"}


def test_a_notebook_loses_what_was_saved_with_its_answers(tmp_path):
    question = "![](attachment:a%20b.png)\n### BEGIN SOLUTION\n![](attachment:a.png)\n### END SOLUTION"
    drawn = text(question, "drawn", solution=True, points=1)
    drawn.attachments = {"a b.png": {"image/png": "SHOWN"}, "a.png": {"image/png": "SECRET"}}
    ran, given = code("### BEGIN SOLUTION\nprint(6 * 7)\n### END SOLUTION", "ran", solution=True), code("print(1)")
    ran.outputs, given.outputs = ([nbformat.v4.new_output("stream", text=said)] for said in ("SECRET", "SHOWN"))
    given.metadata |= {"tags": ["skip-execution"], "colab": {"output": "SECRET"}}
    saved = {"widgets": {"state": "SECRET"}, "varInspector": "SECRET"}
    source = source_with(tmp_path, drawn, ran, given, config="c.ClearOutput.enabled = False", **saved)
    nbformat.validate(notebook := handout_of(source).notebooks["hw.ipynb"])
    assert [json.dumps(notebook).count(word) for word in ("SECRET", "SHOWN", "skip-execution")] == [0, 2, 1]


def test_a_picture_in_a_mark_scheme_is_refused_with_the_cell_and_the_reason(tmp_path):
    scheme = text(
        "BEGIN MARK SCHEME\n![](attachment:a.png)\nEND MARK SCHEME", "style", task=True, points=1, grade=False
    )
    scheme.metadata.nbgrader["locked"] = True
    with pytest.raises(GridlabError, match="cell style: Encountered an attachment in a marking scheme. This can leak"):
        source_with(tmp_path, scheme)
