"""What `gridlab site` refuses, and its front page. The site itself is tested in tests/browser/test_site.py."""

import shutil
import sys
import zipfile

import nbformat
import pytest

from builders import editing_source, tree
from gridlab.authoring.site.build import front_page
from gridlab.cli.site import site
from gridlab.errors import GridlabError


def test_a_folder_with_other_files_is_left_alone(small_course):
    before = tree(small_course / "source")
    with pytest.raises(GridlabError, match="Name a new or empty folder"):
        site([], small_course, small_course / "source")
    assert tree(small_course / "source") == before


def test_a_missing_extra_is_named(small_course, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "jupyterlite_core", None)
    with pytest.raises(GridlabError, match=r"pip install '\.\[site\]'"):
        site([], small_course, tmp_path / "site")


def test_a_missing_npm_is_named(small_course, tmp_path, monkeypatch):
    monkeypatch.setattr("gridlab.authoring.site.runtime.user_cache_path", lambda _: tmp_path / "cache")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(GridlabError, match="Install Node.js"):
        site([], small_course, tmp_path / "site")
    assert not (tmp_path / "site").exists()


def test_only_what_was_released_is_published(small_course, tmp_path):
    (small_course / "release/lab4.zip").unlink()
    with editing_source(small_course, "lab4") as notebook:
        notebook["cells"][0]["source"] += " A draft."
    with pytest.raises(GridlabError, match="differs from .* Run `gridlab release lab4`"):
        site([], small_course, tmp_path / "site")
    shutil.rmtree(small_course / "release")
    for names, said in [([], "No lab is released"), (["lab4"], "lab4 is not released")]:
        with pytest.raises(GridlabError, match=said):
            site(names, small_course, tmp_path / "site")


@pytest.mark.parametrize(
    ("prose", "shown"),
    [
        ("# `<b>` & *co*\n\nFirst.\nSecond. You learn to", ["&lt;b&gt; &amp; co</a>", "<p>First. Second.</p>"]),
        ("No heading", [">week 1/a&amp;b</a>"]),
    ],
)
def test_the_front_page_names_each_notebook_in_plain_text(prose, shown):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(prose)])
    page = front_page({"week 1/a&b.ipynb": nbformat.writes(notebook).encode()}).decode()
    assert all(part in page for part in [*shown, "?path=week%201/a%26b.ipynb"])


def test_a_zip_with_a_file_that_is_not_for_students_is_not_published(small_course, tmp_path):
    (small_course / "source/lab4/marks.csv").write_text("s001,5")
    with zipfile.ZipFile(small_course / "release/lab4.zip", "a") as archive:  # As an earlier release packed it.
        archive.writestr("lab4/marks.csv", "s001,5")
    with pytest.raises(GridlabError, match="holds marks.csv, which is not for students"):
        site([], small_course, tmp_path / "site")
    assert not (tmp_path / "site").exists()


def test_a_fresh_clone_is_searched_for_leaks(small_course, tmp_path):
    (small_course / "release/lab4.zip").unlink()
    (small_course / "source/lab4/numbers.txt").write_text("### BEGIN SOLUTION\n92\n### END SOLUTION")
    with pytest.raises(GridlabError, match="In lab4, numbers.txt has the marker"):
        site([], small_course, tmp_path / "site")
    assert not (tmp_path / "site").exists()
