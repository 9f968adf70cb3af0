import pytest

from gridlab.errors import GridlabError
from gridlab.lms.base import Sender
from gridlab.lms.roster import read_roster
from gridlab.store.identity import match, missing_students

PLAIN = "id,name\n007,Student Á\ns002,Student B\n"


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "roster.csv").write_bytes(data.encode() if isinstance(data, str) else data)
        return read_roster(tmp_path / "roster.csv")

    return read


@pytest.mark.parametrize(
    "data",
    [
        *(PLAIN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        PLAIN.replace("\n", "\r").encode("mac-roman"),
        PLAIN.replace(",", "\t").replace("\n", "\r\n"),
        "sep=;\n" + PLAIN.replace(",", ";"),
        "Class list, spring\n\n" + PLAIN + ",\n\nTotal,2\n",
        PLAIN.replace("\n", ",,\n").replace(",", " , "),
        PLAIN.replace("007", '"=""007"""').replace("Á", "A\u0301"),
        PLAIN + "s002,Student B\n",
        PLAIN.replace("Á", "Á\0"),
        "Surname,First name,Student No.\nÁ,Student,007\nB,Student,s002\n",
    ],
)
def test_a_class_list_reads_the_same_however_it_was_saved(read, data):
    assert list(map(str, read(data).people)) == ["Student Á (007)", "Student B (s002)"]


@pytest.mark.parametrize(
    "data",
    [
        "Last name,First name,id\nSum,A,s001\nB,B,s002\nSum,,2\n",
        "id,name\ns001,Sum\ns002,B\nSum,\nAverage,71.5\n",
        "name,id\nSum,20300001\nB,20300002\nTotal:,2 students\n",
        "id,name\n1,Sum\n2,B\n",
        "username,name\nsum,A Sum\nb,B\n",
    ],
)
def test_sum_is_a_surname_where_the_row_names_a_student_and_a_total_where_not(read, data):
    assert ["Sum" in person.name for person in read(data).people] == [True, False]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_the_shortest_roster_keeps_its_accents(read, encoding):
    for letter in "ÁÜÕéñøßç’":
        data = f"id,name\ns001,Student {letter}\n".encode(encoding)
        assert read(data).people[0].name == f"Student {letter}"


def test_a_bare_list_of_ids_loses_no_one_to_the_header(read):
    assert [person.id for person in read("s001\ns002\n").people] == ["s001", "s002"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "is empty"),
        ("id,name\n", "lists no students"),
        ("colour,size\nred,3\n", "Head one column"),
        (b"PK\x03\x04", "save it as CSV"),
        ("id,name\n1.23457E+11,Student A\n", "rounded an id"),
        ("id,name\ns001,A, Student\n", "line 2"),
        ('id,name\ns001,"Student A\ns002,Student B\n', "quote"),
    ],
)
def test_a_roster_that_cannot_be_trusted_is_refused_with_the_reason(read, data, message):
    with pytest.raises(GridlabError, match=message):
        read(data)


def test_missing_students_are_listed_once_with_any_reason(read):
    roster = read("id,name\ns001,Student A\ns002,Student B\ns003,Student C\n")
    senders = {"s002": Sender(problem="sent only a.pdf"), "s009": Sender(problem="sent only b.pdf")}
    assert missing_students(roster, senders, ["S001"]) == [
        "Student B (s002): sent only a.pdf",
        "Student C (s003)",
        "s009: sent only b.pdf",
    ]


@pytest.mark.parametrize(("submitted", "listed"), [(["1"], 2), (["1", "2"], 0)])
def test_namesakes_are_both_listed_unless_both_handed_in(read, submitted, listed):
    senders = {student: Sender("Student A", "brightspace", student) for student in submitted}
    assert len(missing_students(read("id,name\ns001,Student A\ns002,Student A\n"), senders, submitted)) == listed


def test_a_moodle_number_does_not_outweigh_another_students_name(read):
    roster = read("Identifier,Full name,Grade\nParticipant 11,Student A,\nParticipant 12,Student B,\n")
    assert match(roster, {"12": Sender("Student A", "moodle", "12")}, ["12"]).sure == {}


def test_a_worksheet_with_a_scale_is_one_in_any_language(read):
    header = (
        "ID,Vollständiger Name,Status,Gruppe,Bewertung,Skala,Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung)"
    )
    roster = read(f'{header}\nTeilnehmer/in11,Student A,Entwurf,Rot,,"nein\nja",-,-\n')
    assert (roster.source, roster.columns["grade"], roster.people[0].group) == ("moodle", 4, "Rot")


def test_another_labs_moodle_worksheet_still_tells_who_is_missing(read):
    roster = read("Identifier,Full name,Grade\nParticipant 11,Student A,\nParticipant 12,Student B,\n")
    assert missing_students(roster, {"21": Sender("Student A", "moodle", "21")}, ["21"]) == ["Student B (12)"]
