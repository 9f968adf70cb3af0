"""What comes in is graded as the student meant it, and nothing that cannot be graded pushes it aside."""

import io
import json
from datetime import UTC, datetime

import pytest

from builders import LABS, hand_in, lab_of, solved, tree
from downloads import LAB, NB, NEW, OLD, STAMP, Inbox, zipped
from gridlab.errors import GridlabError
from gridlab.intake.corrections import attempts_of, choose_attempt
from gridlab.intake.files import File
from gridlab.intake.uploads import Upload, take_in
from gridlab.lms.base import Sender

ROSTER = "Student,ID,SIS Login ID,Section\n" + "".join(
    f'"{c}, Student",100{n},s00{n},1\n' for n, c in enumerate("ABCD", 1)
)
UUID = "0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f"


def notebook(code, output=""):
    return json.dumps({"cells": [{"cell_type": "code", "source": code, "outputs": [{"text": output}]}]}).encode()


def work_on(name):
    [data] = solved(lab_of(name)).values()
    return data


def canvas_class(data, first=501, size=3):
    return {f"{'abcd'[n]}student_{1001 + n}_{first + n}_work.ipynb": data for n in range(size)}


@pytest.fixture
def mazes(tmp_path):
    return Inbox(tmp_path, lab_of(LAB))


@pytest.mark.parametrize(
    ("code", "sent", "stored"),
    [
        ("open('mine.txt')", "mine-1.txt", "mine.txt"),
        ("open('./my.data.txt')", "my-2.data.txt", "my.data.txt"),
        ("open('my.data.txt')", "my.data-1.txt", "my.data.txt"),
        ("open('mine.txt')", f"mine-{UUID}.txt", "mine.txt"),
        ("open('données')", "données-1", "données"),
        ("open(f'{name}.txt')", "mine-1.txt", "mine.txt"),
        ("import helper", "helper-1.py", "helper.py"),
        ("open(f'maze-{n}.txt')", "maze-1-1.txt maze-2-1.txt", "maze-1.txt maze-2.txt"),
        ("open('a.txt'), open('a-1.txt')", "a-1.txt a-1-1.txt", "a.txt a-1.txt"),
        # These names are the student's own.
        ("open('maze-1.txt')", "maze-1.txt", "maze-1.txt"),
        ("open(f'maze-{n}.txt')", "maze-1.txt maze-2.txt", "maze-1.txt maze-2.txt"),
        ("open('mine.txt')", "mine.txt mine-1.txt", "mine.txt mine-1.txt"),
        ("open('not_mine.csv')", "mine-1.txt sales-2030.csv", "mine-1.txt sales-2030.csv"),
    ],
)
def test_a_file_that_canvas_renamed_gets_back_the_name_that_the_code_uses(inbox, code, sent, stored):
    files = {f"astudent_1001_{502 + n}_{name}": str(n).encode() for n, name in enumerate(sent.split())}
    main = notebook(code, output=sent)
    inbox.take({"astudent_1001_501_lab2_mazes-1.ipynb": main, f"bstudent_1002_500_{NB}": NEW} | files)
    assert inbox.work("1001") == {"lab2_mazes-1.ipynb": main} | dict(zip(stored.split(), files.values()))
    assert (inbox.attempts().senders["1001"].file_id, inbox.kept()) == ("501", [])


def test_a_file_that_a_students_module_opens_and_a_zip_of_data_get_their_names_back(inbox):
    files = {
        NB: notebook("open('data/a')"),
        "io-1.py": b"open('mine.csv')",
        "mine-1.csv": b"",
        "data-1.zip": zipped({"a": b""}),
    }
    inbox.take(
        {f"astudent_1001_{501 + n}_{name}": data for n, (name, data) in enumerate(files.items())}, source="canvas"
    )
    assert set(inbox.work("1001")) == {NB, "io.py", "mine.csv", "data/a"}


@pytest.mark.parametrize(("lab", "other"), [(lab, other) for lab in LABS for other in LABS if lab != other])
def test_another_labs_download_is_refused_whole(tmp_path, lab, other):
    inbox = Inbox(tmp_path, lab_of(lab))
    inbox.take(canvas_class(work_on(lab)))
    before = tree(inbox.root), inbox.attempts().works, inbox.attempts().senders
    with pytest.raises(GridlabError, match=f"not look like a download of {lab}.*another lab.*Nothing was taken in"):
        inbox.take(canvas_class(work_on(other), 901, size=4) | {"notes.txt": b""}, source="canvas")
    assert (tree(inbox.root), inbox.attempts().works, inbox.attempts().senders) == before


def test_a_lab_with_the_same_tasks_is_told_by_its_notebooks_name(inbox):
    (inbox.root / "source/lab1/lab1.ipynb").touch()
    with pytest.raises(GridlabError, match="lab1.ipynb has the name of another lab's notebook"):
        inbox.take({"astudent_1001_501_lab1.ipynb": NEW, "bstudent_1002_502_lab1-1.ipynb": NEW})
    assert inbox.students() == []


def test_a_lab_that_shares_one_task_does_not_displace_the_class(mazes):
    ours, theirs = (json.loads(work_on(name)) for name in (LAB, "lab1_grids"))
    test = next(cell for cell in ours["cells"] if cell["metadata"].get("nbgrader", {}).get("grade"))
    mazes.take(canvas_class(work_on(LAB)))
    with pytest.raises(GridlabError, match=f"holds little of {LAB}"):
        mazes.take(canvas_class(json.dumps({"cells": [*theirs["cells"], test]}).encode(), 901))


def test_a_download_of_essays_is_refused_but_a_few_wrong_files_are_the_students_own_slips(mazes):
    with pytest.raises(GridlabError, match="not look like"):
        mazes.take({f"s00{n}.pdf": b"%PDF" for n in range(3)})
    mazes.take({"s001.ipynb": work_on("lab1_grids")})
    mazes.take({"s001.ipynb": work_on("lab1_grids"), "s002.ipynb": work_on("lab1_grids"), "s003.pdf": b"%PDF"})
    assert mazes.enrolment().students == ["s001", "s002", "s003"]


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("bad", ["lab1_grids", b'{"cells": [', b"", b"%PDF-1.7"])
def test_work_that_cannot_be_graded_displaces_none_that_can_until_a_marker_says_so(mazes, bad, together):
    good, bad = work_on(LAB), work_on(bad) if isinstance(bad, str) else bad
    first, second = ({f"L_a_attempt_2030-01-1{day}-09-00-00_{NB}": data} for day, data in enumerate([good, bad]))
    for download in [first | second] * 2 if together else [first, second, second, first]:
        mazes.take(download)
    assert (mazes.work("a")[NB], mazes.flags("a")) == (good, ["LaterAttemptUngradable"])
    mazes.decide(choose_attempt, "a", attempts_of(mazes.enrolment(), "a")[1].key)
    mazes.take(first | second)
    assert (mazes.work("a")[NB], mazes.flags("a")) == (bad, [])
    mazes.take({f"L_a_attempt_2030-01-19-09-00-00_{NB}": good + b" "})
    assert (mazes.work("a")[NB], mazes.flags("a")) == (good + b" ", [])


def test_the_right_download_brings_back_a_student_whose_other_lab_came_first(mazes):
    mazes.take(canvas_class(work_on("lab3_review"), 901, size=1))
    for first, data in ((501, work_on(LAB)), (601, work_on(LAB) + b" ")):
        mazes.take(canvas_class(data, first))
        assert (mazes.work("1001"), mazes.attempts().senders["1001"].file_id) == ({"work.ipynb": data}, str(first))
    assert mazes.flags("1001") == []


def test_an_anonymous_download_says_what_to_do_and_its_work_follows_the_names(inbox):
    inbox.take({f"anon_aB3x9_501_{NB}": OLD, f"anon_Zz000_502_{NB}": NEW}, roster=ROSTER)
    enrolment = inbox.enrolment()
    [note] = enrolment.notes()
    assert "anonymous" in note and (enrolment.missing(), enrolment.unmatched()) == ([], {})
    inbox.take({f"astudent_1001_501_{NB}": OLD, f"bstudent_1002_502_{NB}": NEW})
    enrolment = inbox.enrolment()
    assert {s: enrolment.work_of(s) for s in enrolment.students} == {"1001": "anon_aB3x9", "1002": "anon_Zz000"}
    assert (enrolment.notes(), enrolment.flags("1001"), len(enrolment.missing())) == ([], [], 2)
    inbox.take({f"astudent_1001_503_{NB}": NEW})
    assert inbox.enrolment().work_of("1001") == "1001"


def test_anonymous_work_that_no_named_download_has_is_left_for_a_marker(inbox):
    inbox.take({f"anon_aaaaa_501_{NB}": OLD, "anon_bbbbb_502_a.pdf": b"", f"anon_ccccc_503_{NB}": OLD}, roster=ROSTER)
    inbox.take({f"astudent_1001_501_{NB}": OLD, "bstudent_1002_502_a.pdf": b"", f"cstudent_1003_504_{NB}": NEW})
    enrolment = inbox.enrolment()
    assert list(map(enrolment.work_of, enrolment.students)) == ["anon_aaaaa", "anon_bbbbb", "1003", "anon_ccccc"]
    assert (list(enrolment.unmatched()), len(enrolment.missing())) == (["anon_ccccc"], 1)


@pytest.mark.parametrize(("names", "roster"), [("otters owls", ROSTER), ("group1 projectteam2", None)])
def test_a_canvas_group_download_says_how_to_name_the_other_members(inbox, names, roster):
    first, second = names.split()
    inbox.take({f"{first}_1001_501_{NB}": OLD, f"{second}_1003_502_{NB}": NEW}, roster=roster)
    [note] = inbox.enrolment().notes()
    assert "group assignment" in note and f"[labs.{LAB}]" in note
    inbox.set(f"[labs.{LAB}]\ngroups = [[1001, 1002], [1003, 1004]]")
    assert (inbox.enrolment().notes(), inbox.enrolment().missing(), inbox.enrolment().work_of("1004")) == (
        [],
        [],
        "1003",
    )


def test_uploads_from_an_api_are_the_same_attempts_as_those_of_a_download(inbox):
    def upload(number, data, day):
        file = File(NB, (NB,), lambda: io.BytesIO(data), len(data))
        time = datetime(2030, 7, day, 20, 5, tzinfo=UTC)
        return Upload(Sender("Student A", "canvas", "1001", file_id=str(number)), [file], time, number)

    inbox.take(download := {f"astudent_1001_502_{NB}": NEW})
    take_in(inbox.attempts(), inbox.lab, [upload(501, OLD, 14), upload(502, NEW, 15)])
    inbox.take(download)
    assert (inbox.work("1001"), inbox.kept()) == ({NB: NEW, "timestamp.txt": STAMP}, [OLD])
    take_in(inbox.attempts(), inbox.lab, [upload(501, OLD, 14), upload(502, NEW, 15), upload(501, OLD, 16)])
    inbox.take(download)
    assert (inbox.work("1001")[NB], inbox.kept()) == (OLD, [NEW])


def test_whatever_is_put_into_submitted_counts_and_what_it_replaced_is_kept(inbox):
    hand_in(inbox.root, LAB, "s001", {NB: OLD, "timestamp.txt": STAMP})
    inbox.update()
    before = tree(inbox.root / "attempts")
    hand_in(inbox.root, LAB, "s001", later := {NB: NEW, "timestamp.txt": b"2030-07-16 09:00:00 CEST"})
    inbox.update()
    assert (inbox.work("s001"), inbox.kept()) == (later, [OLD])
    inbox.decide(choose_attempt, "s001", attempts_of(inbox.enrolment(), "s001")[1].key)
    hand_in(inbox.root, LAB, "s001", later)  # As the next `nbgrader collect --update` does.
    inbox.update()
    assert (inbox.work("s001"), inbox.kept()) == ({NB: OLD, "timestamp.txt": STAMP}, [NEW])
    assert before.items() < tree(inbox.root / "attempts").items()


def test_a_time_that_a_person_corrected_outlasts_the_download(inbox):
    inbox.take(download := {f"L_a_attempt_2030-07-20-09-00-00_{NB}": NEW})
    hand_in(inbox.root, LAB, "a", {"timestamp.txt": STAMP})
    inbox.take(download)
    assert (inbox.work("a"), inbox.kept()) == ({NB: NEW, "timestamp.txt": STAMP}, [])


def test_a_folder_that_cannot_be_read_is_kept_whole_when_new_work_replaces_it(inbox):
    hand_in(inbox.root, LAB, "s001", {NB: OLD, "timestamp.txt": b"soon"})
    inbox.take({"s001.ipynb": NEW})
    assert inbox.work("s001") == {NB: NEW}
    assert sorted(tree(inbox.root / "attempts").values()) == sorted([OLD, NEW, b"soon"])
