import shutil

import pytest

from desk_course import opened


@pytest.fixture
def root(doubtful_class, tmp_path):
    return shutil.copytree(doubtful_class, tmp_path / "my course")


@pytest.fixture
def desk(root):
    with opened(root) as desk:
        yield desk
