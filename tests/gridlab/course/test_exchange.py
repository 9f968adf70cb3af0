"""nbgrader's exchange between an instructor and a student who are different system users."""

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
from gridlab.disk import write_files

pytestmark = pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can act as other users")

# nbgrader asks for each user's name. This supplies the two, so that the system's own accounts are left alone.
ACCOUNTS = """import pwd
names, ask_the_system = {names}, pwd.getpwuid
accounts = {{uid: pwd.struct_passwd((name, "x", uid, uid, "", "/", "")) for uid, name in names.items()}}
pwd.getpwuid = lambda uid: accounts.get(uid) or ask_the_system(uid)
"""


class User:
    """A numeric id that no account has, with a home folder that no one else can enter."""

    def __init__(self, name, uid, machine, python):
        self.name, self.uid, self.home, self.python = name, uid, machine / name, python
        self.home.mkdir(0o700)

    def own_everything(self):
        for path in [self.home, *self.home.rglob("*")]:
            os.chown(path, self.uid, self.uid)

    def run(self, program, *arguments, status=0):
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "PYTHONPATH": str(self.home.parent / "accounts"),
        }
        who = {"user": self.uid, "group": self.uid, "extra_groups": [], "umask": 0o077}
        command = [self.python, *arguments] if program == "python" else [self.python, BIN / program, *arguments]
        done = subprocess.run(
            command, cwd=self.home, env=environment, capture_output=True, text=True, timeout=600, **who
        )
        assert done.returncode == status, done.stdout + done.stderr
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
        instructor, student = User("instructor", uids[0], machine, python), User("s001", uids[1], machine, python)
        names = {user.uid: user.name for user in (instructor, student)}
        write_files(machine / "accounts", {"sitecustomize.py": ACCOUNTS.format(names=names).encode()})
        shutil.copytree(released_small_course, instructor.home, dirs_exist_ok=True)
        instructor.home.chmod(0o700)
        for user in (instructor, student):
            with (user.home / "nbgrader_config.py").open("a") as config:
                config.write(f"c.CourseDirectory.course_id = 'gridlab'\nc.Exchange.root = {str(exchange)!r}\n")
            user.own_everything()
        yield instructor, student


def test_a_student_fetches_submits_and_gets_their_page_and_can_read_nothing_else(users, lab4):
    instructor, student = users
    instructor.run("nbgrader", "release_assignment", "lab4")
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

    for closed in ("../instructor/source", "../exchange/gridlab/inbound", "../exchange/gridlab/feedback"):
        assert "PermissionError" in student.run("python", "-c", f"import os; os.listdir({closed!r})", status=1)
