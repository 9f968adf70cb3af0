import os

import pytest

from gridlab.course.folder import open_course
from gridlab.course.privacy import close_to_students
from gridlab.disk import write_files


@pytest.mark.skipif(os.name != "posix", reason="nbgrader has no exchange on Windows")
def test_a_course_is_closed_around_an_exchange_that_lies_in_it_once_that_is_shared(tmp_path):
    config = b"c.Exchange.root = 'shared/exchange'"
    write_files(tmp_path, {"nbgrader_config.py": config, "source/a": b"", "shared/exchange/a": b"", "shared/b": b""})
    for path in tmp_path.rglob("*"):
        path.chmod(0o755)
    course = open_course(tmp_path)
    assert close_to_students(course.config, course.layout) == []

    (tmp_path / "shared/exchange").chmod(0o777)
    assert "source" in close_to_students(course.config, course.layout)[0]
    paths = [*tmp_path.iterdir(), *tmp_path.glob("shared/*")]
    assert {path.name for path in paths if path.stat().st_mode & 0o077} == {"shared", "exchange"}
    assert (tmp_path / "submitted").is_dir()
    assert close_to_students(course.config, course.layout) == []
