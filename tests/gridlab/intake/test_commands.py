"""A download, through the commands, to marks and sheets."""

import json

from builders import graded, hand_in, run, sheet, solved
from downloads import zipped
from gridlab.cli.export import export


def notebook(lab, **answers):
    [data] = solved(lab, **answers).values()
    return data


def test_a_moodle_group_download_gives_each_member_their_own_groups_mark(small_course, lab4, tmp_path):
    late = '"Thursday, 17 January 2030, 9:05 PM"'
    extended = '"Submitted for grading - Extension granted until: Tuesday, 22 January 2030, 11:59 PM"'
    (small_course / "roster.csv").write_text(
        "Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Last modified (submission)\n"
        f"Participant 11,Student A,s001@example.edu,{extended},Team Red,,5,{late}\n"
        f"Participant 12,Student B,s002@example.edu,Draft (not submitted),Team Blue,,5,{late}\n"
        f"Participant 13,Student C,s003@example.edu,Submitted for grading,Team Red,,5,{late}\n"
        f"Participant 14,Student D,s004@example.edu,Submitted for grading,Team Red,,5,{late}\n"
    )
    settings = 'dropped = ["s004"]\npenalty_per_day = 25\n[labs.lab4]\ndue = "2030-01-15 23:59"'
    (small_course / "gridlab.toml").write_text(settings)
    files = {"Team Red_12": notebook(lab4), "Team Blue_13": notebook(lab4, largest=None)}
    (path := tmp_path / "a.zip").write_bytes(
        zipped({f"{k}_assignsubmission_file/a.ipynb": v for k, v in files.items()})
    )

    done = run("gridlab", "grade", "lab4", path, "--json", "--course", small_course)
    marks = {s["id"]: (s["score"], s["flagged"]) for s in json.loads(done.stdout)["students"]}
    assert marks == {"11": (4, False), "12": (1, True), "13": (4, False)}
    assert "Moodle download: 2 groups, 2 files" in done.stderr
    export(["lab4"], small_course, "moodle", tmp_path / "out.csv", with_unfinished=True)
    assert [row["Grade"] for row in sheet(tmp_path / "out.csv", "Identifier").values()] == ["4", "1", "4"]


def test_a_collected_attempt_that_cannot_be_graded_displaces_none_that_can(small_course, lab4):
    for day, content in enumerate([notebook(lab4), b"", b""], 1):  # As `nbgrader collect --update` leaves them.
        stamp = f"2030-01-0{min(day, 2)} 10:00:00.000000 UTC".encode()
        hand_in(small_course, "lab4", "s001", {"lab4.ipynb": content, "timestamp.txt": stamp})
        student = graded(small_course, "lab4")["s001"]
        assert (student["score"], student["flagged"], len(student["notes"])) == (4, day > 1, day > 1)
    assert "an earlier one counts" in student["notes"][0]


def test_from_settles_a_download_that_is_refused_without_it(small_course, lab4, tmp_path):
    (path := tmp_path / "a.zip").write_bytes(zipped({f"biology_101_203{n}_lab.ipynb": notebook(lab4) for n in (4, 5)}))
    assert "--from plain" in run("gridlab", "grade", "lab4", path, "--course", small_course, status=2).stderr
    assert list(graded(small_course, "lab4", path, "--from", "plain")) == [
        "biology_101_2034_lab",
        "biology_101_2035_lab",
    ]


def test_an_id_in_any_script_is_graded_and_returned_under_an_ascii_locale(small_course, lab4, tmp_path):
    (path := tmp_path / "é.zip").write_bytes(zipped({"学生é.ipynb": notebook(lab4)}))
    for command in (["grade", "lab4", path], ["feedback", "lab4"], ["export", "lab4", "--to", "csv"]):
        run("gridlab", *command, "--course", small_course, LC_ALL="C", PYTHONUTF8="0")
    assert (small_course / "feedback" / "学生é" / "lab4" / "lab4.html").is_file()
    [exported] = (small_course / "reports" / "lab4").glob("*.csv")
    assert sheet(exported)["学生é"]["score"] == "4"
