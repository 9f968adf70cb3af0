import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from builders import LABS
from gridlab.course.settings import LabSettings, Settings, load_settings
from gridlab.errors import GridlabError

STARTER = (Path(__file__).parents[3] / "gridlab.toml").read_text()
LONDON = 'timezone = "Europe/London"\n[labs.lab1_grids]\n'


@pytest.fixture
def load(tmp_path):
    (tmp_path / "source" / "lab1_grids").mkdir(parents=True)

    def load(text, encoding="utf-8"):
        (tmp_path / "gridlab.toml").write_text(text, encoding=encoding)
        return load_settings(tmp_path)

    return load


def test_no_file_and_the_starter_file_differ_only_in_practice(tmp_path, load):
    assert load_settings(tmp_path) == Settings()
    assert load(STARTER) == Settings(labs=dict.fromkeys(LABS, LabSettings(practice=True)), version=2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_line_of_the_starter_file_works_once_uncommented(tmp_path, load, encoding):
    (tmp_path / "roster.csv").touch()
    settings = load(re.sub(r"(?m)^# (?=\[|\w+ = )", "", STARTER), encoding)
    deadline = settings.deadline("lab1_grids")
    assert (settings.roster, settings.memory_mb, settings.cell_seconds) == (tmp_path / "roster.csv", 512, 3)
    assert (deadline.grace, deadline.penalty_per_day) == (timedelta(minutes=15), 10)
    assert f"{deadline.due_for('s001'):%d %H:%M:%S}" == "22 23:59:59"
    assert settings.deadline("lab2_mazes") is None


@pytest.mark.parametrize(
    ("line", "place"),
    [
        ("penalty_per_day = 10", "above the first"),
        ('dropped = ["s003"]', "above the first"),
        ('due = "2030-01-15"', "below its lab's"),
        ('runner = "kernel"', "below .grading"),
    ],
)
def test_a_setting_added_at_the_end_of_the_starter_file_never_counts_for_one_lab_unasked(load, line, place):
    with pytest.raises(GridlabError, match=f"Move it {place}"):
        load(STARTER + line)


def test_a_section_can_be_added_at_the_end_of_the_starter_file(load):
    settings = load(f"{STARTER}[grading]\nmemory_mb = 600\n[labs.lab1_grids.extensions]\n")
    assert settings.memory_mb == 600


@pytest.mark.parametrize("due", ['"2030-07-01 17:00"', "2030-07-01T17:00:00", "2030-07-01T18:00:00+02:00"])
def test_a_due_date_is_in_the_courses_zone_unless_it_says_otherwise(load, due):
    assert load(f"{LONDON}due = {due}").deadline("lab1_grids").due == datetime(2030, 7, 1, 16, tzinfo=UTC)


def test_a_lab_overrides_the_courses_penalty(load):
    settings = load(f"penalty_per_day = 10\n{LONDON}due = 2030-07-01\npenalty_per_day = 0")
    assert settings.deadline("lab1_grids").penalty_per_day == 0


def test_an_id_with_a_dot_needs_no_quotes(load):
    settings = load(f"{LONDON}due = 2030-07-01\n[labs.lab1_grids.extensions]\na.student = 2030-07-08")
    assert settings.deadline("lab1_grids").due_for("a.student").day == 8


def test_drops_groups_and_bonus_need_no_due_date_and_numbers_no_quotes(load):
    settings = load('dropped = [1003]\n[labs.lab1_grids]\ngroups = [[1001, "s002"]]\nbonus = ["a"]\npractice = true')
    assert settings.dropped == ("1003",)
    assert settings.lab("lab1_grids") == LabSettings(groups=(("1001", "s002"),), bonus=("a",), practice=True)
    assert settings.lab("lab2_mazes") == LabSettings()


def test_a_roster_beside_the_settings_is_found(tmp_path):
    (tmp_path / "roster.csv").touch()
    assert load_settings(tmp_path).roster == tmp_path / "roster.csv"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 3", "reads version = 2"),
        *((f"version = {odd}", "whole number without quotes") for odd in ('"1"', "1.0", "true", "0")),
        (f'{LONDON}hand_out = "a.csv"', "Give a list"),
        ('time_zone = "UTC"', "Did you mean timezone"),
        ('timezone = "Europe/Londn"', "Europe/London"),
        ('roster = "class.csv"', "there is no file"),
        ('penalty_per_day = "10%"', "plain number from 0 to 100"),
        ("penalty_per_day = nan", "plain number"),
        ("grace_minutes = true", "plain number"),
        ("labs = 3", "must be a section"),
        ('[grading]\nrunner = "docker"', '"sandbox" or "kernel"'),
        ('[grading]\ntimezone = "UTC"', "Move it above"),
        ("[labs.lab1_grid]\ndue = 2030-01-15", "Did you mean lab1_grids"),
        (f"{LONDON}due = 2030-01-15 5pm", "in quotes"),
        (f'{LONDON}due = "01/02/2030"', "year first"),
        (f'{LONDON}due = "2030-03-31 01:30"', "clocks skip"),
        (f'{LONDON}due = "2030-10-27 01:30"', "comes twice"),
        ("[labs.lab1_grids.extensions]\ns001 = 2030-01-15", "no due date"),
        (f"{LONDON}[labs.lab1_grids]", r"line 3 starts a second \[labs.lab1_grids\]. Move the settings"),
        (f"{LONDON}practice = true\npractice = false", "each section and setting once"),
        ("[labs.lab1_grid]\npractice = true", "Did you mean lab1_grids"),
        ('dropped = "s003"', "Give a list of ids"),
        ("dropped = [true]", "Give a list of ids"),
        (f'{LONDON}dropped = ["s003"]', "Move it above"),
        (f'{LONDON}groups = ["s001", "s002"]', "list of lists"),
        (f'{LONDON}groups = [["s001", "s002"], ["S001"]]', "s001 more than once"),
        (f'{LONDON}bonus = "sudoku"', "Give a list"),
        (f'{LONDON}practice = "yes"', "true or false"),
    ],
)
def test_a_slip_is_named_with_its_remedy(load, text, message):
    with pytest.raises(GridlabError, match=f"gridlab.toml: .*{message}"):
        load(text)
