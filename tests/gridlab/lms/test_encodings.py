"""Names keep their letters, on the way in and on the way out."""

import pytest

from builders import hand_in, run, solved
from gridlab.lms.roster import read_roster

NAMES = {
    "cp1252": ["Schäfer", "Müller", "Köhler"],
    "mac-roman": ["Schäfer", "Müller", "Köhler"],
    "cp1250": ["Wałęsa", "Dvořák", "Śląska"],
    "cp1251": ["Студент А", "Студентка Б", "Ученик В"],
    "cp932": ["学生 あ", "生徒 い", "学生 う"],
    "cp949": ["학생 가", "학생 나", "학생 다"],
    "gb18030": ["学生甲", "学生乙", "同学丙"],
}


def roster_of(path, names, encoding):
    path.write_bytes(("id,name\n" + "".join(f"s{n:03},{name}\n" for n, name in enumerate(names, 1))).encode(encoding))
    return read_roster(path)


@pytest.mark.parametrize("encoding", NAMES)
def test_a_roster_in_a_code_page_keeps_its_names_and_says_how_it_was_read(tmp_path, encoding):
    roster = roster_of(tmp_path / "roster.csv", names := NAMES[encoding] * 10, encoding)
    assert [person.name for person in roster.people] == names
    assert f"read as {encoding} (" in roster.warnings[0] and names[0] in roster.warnings[0]


@pytest.mark.parametrize(("encoding", "end"), [("cp1252", "\r\n"), ("mac-roman", "\r")])
@pytest.mark.parametrize("name", ["Muñoz", "Peña", "Niccolò", "Gonçalves", "Sørensen"])
def test_one_western_name_in_an_english_class_keeps_its_letters(tmp_path, name, encoding, end):
    rows = ["id,name", *(f"s{n:03},Student {n}" for n in range(30)), f"s030,Student {name}", ""]
    (path := tmp_path / "roster.csv").write_bytes(end.join(rows).encode(encoding))
    assert read_roster(path).people[-1].name == f"Student {name}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_unicode_is_read_without_a_word(tmp_path, encoding):
    roster = roster_of(tmp_path / "roster.csv", names := ["~{Student~} +AGE-" * 20] * 700 + ["Wałęsa 王"], encoding)
    assert [person.name for person in roster.people] == names and roster.warnings == []


def test_a_console_that_lacks_a_letter_stops_no_command(small_course, lab4):
    roster_of(small_course / "roster.csv", NAMES["cp1250"] * 10, "cp1250")
    hand_in(small_course, "lab4", "Wałęsa", solved(lab4, largest=None))
    done = run("gridlab", "grade", "lab4", cwd=small_course, PYTHONIOENCODING="ascii")
    assert "Wa??sa" in done.stdout and "read as cp1250" in done.stdout + done.stderr
