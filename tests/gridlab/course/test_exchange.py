"""nbgrader's exchange between an instructor and two students who are different system users."""

import os
import shutil
import stat
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest

from builders import BIN, ROOT, solved
from commands import PATIENCE
from gridlab.disk import write_files
from systems import protects_files

pytestmark = pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can act as other users")

# nbgrader asks for each user's name. This supplies them, so that the system's own accounts are left alone.
ACCOUNTS = """import pwd, sys
sys.modules["rfc3987_syntax"] = None  # As in conftest.py.
names, ask_the_system = {names}, pwd.getpwuid
accounts = {{uid: pwd.struct_passwd((name, "x", uid, uid, "", "/", "")) for uid, name in names.items()}}
pwd.getpwuid = lambda uid: accounts.get(uid) or ask_the_system(uid)
"""


class User:
    """A numeric id that no account has. The instructor's folder is open to others, as many systems make it."""

    def __init__(self, name, uid, machine, python):
        self.name, self.uid, self.home, self.python = name, uid, machine / name, python
        self.home.mkdir(0o755 if name == "instructor" else 0o700)

    def own_everything(self):
        for path in [self.home, *self.home.rglob("*")]:
            os.chown(path, self.uid, self.uid)

    def run(self, program, *arguments, status=0):
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "PYTHONPATH": str(self.home.parent / "accounts"),
        }
        who = {"user": self.uid, "group": self.uid, "extra_groups": [], "umask": 0o022}
        command = [self.python, *arguments] if program == "python" else [self.python, BIN / program, *arguments]
        done = subprocess.run(
            command, cwd=self.home, env=environment, capture_output=True, text=True, timeout=PATIENCE, **who
        )
        assert status in (None, done.returncode), done.stdout + done.stderr
        return done.stdout + done.stderr


def is_public(path):
    return path.exists() and all(folder.stat().st_mode & stat.S_IXOTH for folder in path.resolve().parents)


def python_for_everyone(machine):
    """This Python, or if that lies in a closed home folder, the system's own of the same version with our packages."""
    packages = Path(sysconfig.get_path("purelib"))
    if not is_public(packages) or not is_public(ROOT / "lib"):
        pytest.skip("other users cannot read these packages")
    if is_public(Path(sys.executable)):
        return sys.executable
    name = f"python{sysconfig.get_python_version()}"
    if not is_public(system := Path("/usr/bin", name)):
        pytest.skip(f"there is no {name} that other users can run")
    subprocess.run([system, "-m", "venv", "--without-pip", machine / "venv"], check=True, umask=0o022)
    (machine / "venv/lib" / name / "site-packages/ours.pth").write_text(
        f"import site; site.addsitedir({str(packages)!r})"
    )
    return machine / "venv/bin/python"


@pytest.fixture
def users(released_small_course):
    import pwd

    taken = {account.pw_uid for account in pwd.getpwall()}
    uids = [uid for uid in range(61_000, 62_000) if uid not in taken]
    with tempfile.TemporaryDirectory() as folder:  # pytest's own folders are closed to other users.
        (machine := Path(folder)).chmod(0o755)
        (exchange := machine / "exchange").mkdir()
        exchange.chmod(0o777)
        python = python_for_everyone(machine)
        everyone = [User(name, uid, machine, python) for name, uid in zip(["instructor", "s001", "s002"], uids)]
        names = {user.uid: user.name for user in everyone}
        write_files(machine / "accounts", {"sitecustomize.py": ACCOUNTS.format(names=names).encode()})
        shutil.copytree(released_small_course, everyone[0].home, dirs_exist_ok=True)
        everyone[0].home.chmod(0o755)
        if not protects_files():
            (everyone[0].home / "gridlab.toml").write_text("[grading]\nallow_unprotected = true\n")
        for user in everyone:
            with (user.home / "nbgrader_config.py").open("a") as config:
                config.write(f"c.CourseDirectory.course_id = 'gridlab'\nc.Exchange.root = {str(exchange)!r}\n")
            user.own_everything()
        yield everyone


def test_a_student_fetches_submits_and_gets_their_page_and_can_read_nothing_else(users, lab4):
    instructor, student, classmate = users
    assert "now closed" in instructor.run("nbgrader", "release_assignment", "lab4")
    student.run("nbgrader", "fetch_assignment", "lab4")
    assert (student.home / "lab4/labkit/__init__.py").is_file()
    (student.home / "lab4/lab4.ipynb").unlink()
    (student.home / "lab4/mine.ipynb").write_bytes(solved(lab4, largest=None)["lab4.ipynb"])
    student.own_everything()
    student.run("nbgrader", "submit", "lab4")

    instructor.run("nbgrader", "collect", "lab4")
    instructor.run("gridlab", "grade", "lab4")
    assert "Released 1 of them" in instructor.run("gridlab", "feedback", "lab4")
    student.run("nbgrader", "fetch_feedback", "lab4")
    [page] = student.home.glob("lab4/feedback/*/mine.html")
    assert "<b>2</b> out of 5" in page.read_text(encoding="utf-8")

    # The classmate tries every file and folder by its name, as if they had guessed it.
    machine = instructor.home.parent
    private = [*instructor.home.rglob("*"), *machine.glob("exchange/gridlab/inbound")]
    private += machine.glob("exchange/gridlab/feedback")
    assert {"lab4.ipynb", "mine.ipynb", "gradebook.db", "inbound", "feedback"} <= {path.name for path in private}
    readable = "import os, sys; print([path for path in sys.argv[1:] if os.access(path, os.R_OK)])"
    assert classmate.run("python", "-c", readable, *private) == "[]\n"
    # In the exchange, work and pages are kept by names that cannot be listed and hold a random part.
    [sent] = machine.glob("exchange/gridlab/inbound/*")
    assert len(sent.name.rpartition("+")[2]) >= 12
    assert (sent / "submission_secret.txt").is_file()
    classmate.run("nbgrader", "fetch_feedback", "lab4", "--CourseDirectory.student_id=s001", status=None)
    assert not list(classmate.home.rglob("*.html"))
