"""Which courses are upgraded, and that it happens once."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import text

from builders import cell_of, editing_source, gradebook, run, tree
from gridlab.course.folder import exclusively, open_course
from gridlab.disk import write_files
from gridlab.errors import GridlabError
from gridlab.store.database import open_gradebook
from gridlab.upgrade import upgrade
from stored import KEPT, unpack


def upgraded(root):
    return upgrade(open_course(root))


def has_old_rules(root, lab="lab4"):
    notebook = json.loads((root / "source" / lab / "lab4.ipynb").read_bytes())
    return "rules=True" in "".join(cell_of(notebook, "row_sums_checks")["source"])


@pytest.fixture
def old(tmp_path):
    return unpack("course_v1_marked", tmp_path / "old")


@pytest.fixture
def clone(old, tmp_path):
    """Only a lab, whose checks ask for no rules."""
    return shutil.copytree(old / "source", tmp_path / "clone/source").parent


@pytest.mark.parametrize(
    ("files", "is_old"),
    [
        ({}, False),
        ({"gridlab.toml": b'timezone = "UTC"'}, False),
        ({"gridlab.toml": b"version = 2"}, False),
        ({"release/lab4/labkit/__init__.py": b""}, False),
        ({"gridlab.toml": b"# Mine.\r\nversion=1 # Format.\r\n"}, True),
        ({"release/lab4/labkit/cells/__init__.py": b""}, True),
        ({"release/lab4/labkit/cells/__init__.py": b"", "gridlab.toml": b"[labs.lab4]\npractice = true"}, True),
    ],
)
@pytest.mark.parametrize("has_gradebook", [False, True])
def test_a_course_is_older_only_if_something_in_it_says_so(clone, files, is_old, has_gradebook):
    write_files(clone, files)
    if has_gradebook:
        with open_gradebook(open_course(clone)) as book:  # As nbgrader would make it.
            book.db.execute(text("drop table gridlab_format"))
            book.db.commit()
    assert bool(upgraded(clone)) == has_old_rules(clone) == (clone / KEPT).exists() == is_old
    assert not is_old or open_course(clone).settings.version == 2
    assert upgraded(clone) == []


def test_a_lab_that_imports_from_the_package_is_older(clone):
    with editing_source(clone, "lab4") as notebook:
        cell_of(notebook, "largest_checks")["source"] += "\nfrom gridlab.hidden.lab2_mazes import maze_inputs"
    assert upgraded(clone) and has_old_rules(clone) and (clone / "source/lab4/hidden/maze_inputs.py").is_file()


def test_a_new_course_stays_new_whatever_is_written_in_its_settings(small_course):
    (small_course / "gridlab.toml").write_text("version = 1")
    before = tree(small_course)
    assert upgraded(small_course) == [] and tree(small_course) == before


@pytest.mark.parametrize("settings", ["", "version = 1", "version = 2"])
def test_a_lab_written_after_the_upgrade_does_not_get_the_old_rules(old, clone, settings):
    upgraded(old)
    shutil.copytree(clone / "source/lab4", old / "source/lab5")
    (old / "gridlab.toml").write_text(settings)
    upgraded(old)
    assert has_old_rules(old) and not has_old_rules(old, "lab5")


def test_a_gradebook_catches_up_with_sources_that_were_upgraded_elsewhere(old):
    shutil.copytree(old / "source/lab4", old / "source/lab5")
    (old / "gridlab.toml").write_text("version = 2")
    assert upgraded(old) and has_old_rules(old) and not has_old_rules(old, "lab5")


def test_sources_that_version_control_puts_back_are_upgraded_again(old):
    before = {name: content for name, content in tree(old).items() if name.startswith(("source/", "gridlab.toml"))}
    upgraded(old)
    write_files(old, before)
    assert "again" in upgraded(old)[0] and has_old_rules(old)


def test_the_first_command_says_so_once_and_keeps_a_copy_of_what_it_changes(old):
    before = tree(old)
    first, second = (run("gridlab", "similar", "lab4", "--json", cwd=old) for _ in range(2))
    assert json.loads(first.stdout) == json.loads(second.stdout)
    assert "Upgraded the course" in first.stderr and str(KEPT) in first.stderr and "pgrade" not in second.stderr
    after, kept = tree(old), tree(old / KEPT)
    changed = {name: content for name, content in before.items() if after.get(name) != content}
    assert changed.pop("gradebook.db") and changed.items() <= kept.items()
    with gradebook(old / KEPT) as book:
        assert book.find_submission("lab4", "1001").score > 0


def test_nbgraders_commands_upgrade_it_too(old):
    assert "Upgraded the course" in run("nbgrader", "export", cwd=old).stderr
    assert has_old_rules(old)


def test_it_waits_for_no_other_run_and_changes_nothing_meanwhile(old):
    with exclusively(open_course(old)), pytest.raises(GridlabError, match="Another gridlab run"):
        upgraded(old)
    assert not has_old_rules(old) and upgraded(old)


def test_a_notebook_that_cannot_be_read_stops_it_until_it_is_mended(old):
    path = old / "source/lab4/lab4.ipynb"
    whole = path.read_bytes()
    path.write_bytes(whole[:-9])
    with pytest.raises(GridlabError, match="lab4.ipynb is not a readable notebook"):
        upgraded(old)
    path.write_bytes(whole)
    assert upgraded(old) and has_old_rules(old)


def test_a_newer_format_is_refused(old):
    upgraded(old)
    with closing(sqlite3.connect(old / "gradebook.db")) as database, database:
        database.execute("update gridlab_format set version = 3")
    assert "format 3, but this gridlab reads format 2" in run("gridlab", "grade", "lab4", cwd=old, status=2).stderr


def test_borrowed_modules_do_not_take_the_place_of_the_authors_own(old):
    with editing_source(old, "lab4") as notebook:
        cell_of(notebook, "largest_checks")["source"] += "\nfrom gridlab.hidden.lab3_review import inputs as theirs"
    own = tree(old / "source/lab4/hidden")
    upgraded(old)
    now = tree(old / "source/lab4/hidden")
    assert own.items() <= now.items() and "lab3_review/inputs.py" in now and "farey.toml" not in now
    assert "from hidden.lab3_review import inputs as theirs" in (old / "source/lab4/lab4.ipynb").read_text()
