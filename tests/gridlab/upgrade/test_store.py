"""What format 1 kept in files is in the gradebook afterwards, and goes on working."""

import json
import shutil

import pytest

from builders import lab_of, tree
from downloads import zipped
from gridlab.course.folder import open_course
from gridlab.errors import GridlabError
from gridlab.intake.corrections import attempts_of, choose_attempt, open_files
from gridlab.intake.download import take_download
from gridlab.store.attempts import Attempts, update_submitted
from gridlab.store.cells import REMOVED, RemovedMark
from gridlab.store.database import open_gradebook
from gridlab.store.enrolment import Enrolment
from gridlab.upgrade import upgrade
from stored import KEPT, unpack


@pytest.fixture
def root(tmp_path):
    return unpack("course_v1_settled", tmp_path / "course")


def upgraded(root):
    upgrade(open_course(root))
    return open_course(root)


def test_every_attempt_and_choice_is_there_and_the_old_files_are_set_aside(root):
    before = {name: tree(root / name) for name in ("submitted", "attempts", "intake")}
    with open_gradebook(course := upgraded(root)) as book:
        update_submitted(course, "lab4", book.db)
        assert (tree(root / "submitted"), tree(root / KEPT / "intake")) == (before["submitted"], before["intake"])
        assert before["attempts"].items() < tree(root / "attempts").items()
        old = ("intake", "removed_marks.jsonl", ".gridlab/due", "autograded/*/*/*.json")
        assert [path for pattern in old for path in root.glob(pattern)] == []

        enrolment = Enrolment(course, "lab4", book.db)
        assert [len(attempts_of(enrolment, student)) for student in ("s001", "s002", "s003", "s006")] == [3, 2, 1, 1]
        assert (enrolment.work_of("s008"), enrolment.work_of("s009")) == ("x999", "file-49e07fb959ec")
        [file] = open_files(enrolment.attempts)
        assert file.path.read_bytes() == before["intake"]["lab4/strays/8bae3b3413ea/syllabus.txt"]

        choose_attempt(course, "lab4", book.db, "s015", "")
        book.db.commit()
        update_submitted(course, "lab4", book.db)
        assert tree(root / "submitted/s015/lab4") == tree(root / "attempts/s015/lab4/c46014d1734f")


def test_work_that_came_in_before_the_upgrade_is_known_when_it_comes_again(root, tmp_path):
    files = {f"{name.split('/')[0]}/{name.split('/')[-1]}": data for name, data in tree(root / "attempts").items()}
    (root / "submitted/s003/lab4/lab4.ipynb").write_bytes(
        (files.setdefault("s003/lab4.ipynb", tree(root / "submitted")["s003/lab4/lab4.ipynb"])) + b" "
    )
    (path := tmp_path / "again.zip").write_bytes(zipped(files))
    with open_gradebook(course := upgraded(root)) as book:
        before = tree(root / "submitted"), tree(root / "attempts")
        take_download(course, lab_of("lab4", root), book.db, path, "")
    assert (tree(root / "submitted"), tree(root / "attempts")) == before


def test_an_attempt_that_an_interrupted_run_left_ready_counts(root):
    ready = root / "intake/lab4/.work/ready/s003"
    shutil.copytree(root / "attempts/s002/lab4/89bcd0790cbe", ready / "files")
    shutil.copy(root / "intake/lab4/kept/s002/89bcd0790cbe.json", ready / "version.json")
    new, old = tree(ready / "files"), (root / "submitted/s003/lab4/lab4.ipynb").read_bytes()
    with open_gradebook(course := upgraded(root)) as book:
        update_submitted(course, "lab4", book.db)
        assert len(Attempts(course, "lab4", book.db).works["s003"].attempts) == 2
    assert tree(root / "submitted/s003/lab4") == new and old in tree(root / "attempts/s003").values()


def test_removed_marks_keep_their_state_and_a_damaged_line_stops_the_upgrade(root):
    lines = [
        {"cell": "a", "manual_score": 1},
        {"cell": "a", "manual_comment": "Why?"},
        {"cell": "b", "manual_score": 2},
        {"cell": "b", "restored": True},
    ]
    text = "".join(json.dumps({"version": 1, "lab": "lab4", "student": "s001"} | line) + "\n" for line in lines)
    (root / "removed_marks.jsonl").write_text(text + "{")
    with pytest.raises(GridlabError, match="line 5, is damaged"):
        upgraded(root)
    assert (root / "intake/lab4.json").exists()
    (root / "removed_marks.jsonl").write_text(text)
    with open_gradebook(upgraded(root)) as book:
        kept = REMOVED.by_name(book.db, "lab4")["s001"]
    assert kept == {"/a": RemovedMark(1, manual_comment="Why?"), "/b": RemovedMark(2, restored=True)}
