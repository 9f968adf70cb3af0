"""Shared ways to make a download and to take it in."""

import io
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace

from sqlalchemy import NullPool, create_engine
from sqlalchemy.orm import Session

from builders import tree
from gridlab.course.folder import open_course
from gridlab.course.settings import load_settings
from gridlab.intake.download import take_download
from gridlab.lab.model import Lab, Notebook
from gridlab.store.attempts import Attempts, update_submitted
from gridlab.store.enrolment import Enrolment
from gridlab.store.tables import SCHEMA

LAB, NB = "lab2_mazes", "lab2_mazes.ipynb"
OLD, NEW = (b'{"cells": [{"cell_type": "code", "source": "%s"}]}' % text for text in (b"old", b"new"))
MOODLE = "Student A_2001_assignsubmission_file"
STAMP = b"2030-07-15 20:05:00.000000 UTC"
# It has no tasks, so any notebook can be graded as this lab.
ANY_LAB = Lab(LAB, "", (Notebook(LAB, (), {}),), {}, frozenset(), {}, (), False, 1, 1)
# Each connection is a new database, while the engine keeps the statements that it has compiled.
_IN_MEMORY = create_engine("sqlite://", poolclass=NullPool)


def zipped(entries, day=1):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name, (2030, 8, day, 0, 0, 0)) if isinstance(name, str) else name, content)
    return data.getvalue()


def stored_result(root, lab, student):
    """As the gradebook holds it."""
    with closing(sqlite3.connect(root / "gradebook.db")) as db:
        [(text,)] = db.execute("select value from gridlab_result where lab = ? and student = ?", (lab, student))
    return json.loads(text)


class Inbox:
    """A course with nothing in it but what is taken in, and a gradebook in memory with gridlab's tables alone."""

    def __init__(self, home, lab=ANY_LAB):
        self.home, self.root, self.submitted, self.lab = home, home / "course", home / "course" / "submitted", lab
        (self.root / "source" / lab.name).mkdir(parents=True)
        (self.root / "source" / lab.name / f"{lab.name}.ipynb").touch()
        (self.root / "source" / "lab1").mkdir()
        self.set("")
        SCHEMA.create_all(connection := _IN_MEMORY.connect())
        connection.commit()
        self.db, self._course = Session(connection), open_course(self.root)

    def set(self, settings, zone="Europe/London"):
        (self.root / "gridlab.toml").write_text(f'timezone = "{zone}"\n{settings}')

    def open(self):
        return replace(self._course, settings=load_settings(self.root))

    def enrolment(self):
        return Enrolment(self.open(), self.lab.name, self.db)

    def attempts(self):
        return Attempts(self.open(), self.lab.name, self.db)

    def take(self, entries, day=1, roster=None, unpacked=False, source=""):
        path = self.home / "download.zip"
        path.write_bytes(entries if isinstance(entries, bytes) else zipped(entries, day))
        if unpacked:
            shutil.rmtree(self.home / "download", ignore_errors=True)
            shutil.unpack_archive(path, path := self.home / "download")
        if roster:
            (self.root / "roster.csv").write_text(roster)
        return self.take_path(path, source)

    def take_path(self, path, source=""):
        return take_download(self.open(), self.lab, self.db, path, source)

    def decide(self, choice, *arguments, **options):
        """As the desk does, and then `gridlab grade`."""
        answer = choice(self.open(), self.lab.name, self.db, *arguments, **options)
        self.db.commit()
        self.update()
        return answer

    def update(self):
        update_submitted(self.open(), self.lab.name, self.db)

    def students(self):
        """Who has a notebook in submitted/."""
        return sorted(folder.parent.name for folder in self.submitted.glob(f"*/{self.lab.name}"))

    def work(self, student):
        return tree(self.submitted / student / self.lab.name)

    def flags(self, student):
        return [type(flag).__name__ for flag in self.enrolment().flags(student)]

    def kept(self):
        """The files of the attempts that do not count."""
        attempts = self.attempts()
        folders = [
            attempts.home(name) / attempt.folder
            for name, work in attempts.works.items()
            for key, attempt in work.attempts.items()
            if key != work.counts
        ]
        return sorted(data for folder in folders for data in tree(folder).values())
