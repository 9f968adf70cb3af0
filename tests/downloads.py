"""Shared ways to make a download and to take it in."""

import io
import shutil
import zipfile
from zoneinfo import ZoneInfo

from builders import tree
from gridlab.course.folder import open_course
from gridlab.intake.download import take_in
from gridlab.intake.enrolment import Enrolment
from gridlab.intake.store import Store
from gridlab.lms.roster import read_roster

LAB, NB = "lab2_mazes", "lab2_mazes.ipynb"
OLD, NEW = (b'{"cells": [{"cell_type": "code", "source": "%s"}]}' % text for text in (b"old", b"new"))
MOODLE = "Student A_2001_assignsubmission_file"
STAMP = b"2030-07-15 20:05:00.000000 UTC"


def zipped(entries, day=1):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name, (2030, 8, day, 0, 0, 0)) if isinstance(name, str) else name, content)
    return data.getvalue()


class Inbox:
    """A course with nothing in it but what is taken in."""

    def __init__(self, home):
        self.home, self.root, self.submitted = home, home / "course", home / "course" / "submitted"
        (self.root / "source" / LAB).mkdir(parents=True)
        (self.root / "source" / LAB / NB).touch()
        (self.root / "source" / "lab1").mkdir()
        self.set("")

    def set(self, settings):
        (self.root / "gridlab.toml").write_text(f'timezone = "Europe/London"\n{settings}')

    def open(self):
        return open_course(self.root)

    def enrolment(self):
        return Enrolment(self.open(), LAB)

    def take(self, entries, day=1, roster=None, unpacked=False, source=""):
        path = self.home / "download.zip"
        path.write_bytes(entries if isinstance(entries, bytes) else zipped(entries, day))
        if unpacked:
            shutil.rmtree(self.home / "download", ignore_errors=True)
            shutil.unpack_archive(path, path := self.home / "download")
        if roster:
            (self.root / "roster.csv").write_text(roster)
        return self.take_path(path, roster and read_roster(self.root / "roster.csv"), source)

    def take_path(self, path, roster=None, source=""):
        return take_in(path, Store(self.root, "submitted", LAB, ZoneInfo("Europe/London")), [NB], roster, source)

    def students(self):
        """Who has a notebook in submitted/."""
        return sorted(folder.parent.name for folder in self.submitted.glob(f"*/{LAB}"))

    def work(self, student):
        return tree(self.submitted / student / LAB)

    def kept(self):
        return sorted(data for name, data in tree(self.root / "attempts").items() if "timestamp" not in name)
