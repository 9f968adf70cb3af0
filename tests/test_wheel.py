import sys
import zipfile

from builders import LABS, ROOT, run, tree


def test_a_wheel_carries_all_that_a_course_needs(tmp_path, released_course):
    run("hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT)
    site = tmp_path / "site packages"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)

    def installed(*arguments):
        return run(sys.executable, *arguments, cwd=tmp_path, PYTHONPATH=str(site)).stdout

    assert installed("-c", "import gridlab, labkit; print(gridlab.__file__, labkit.__file__)").count(str(site)) == 2
    installed("-m", "gridlab", "init", "course")
    assert sorted(path.stem for path in tmp_path.glob("course/release/*.zip")) == LABS
    assert tree(tmp_path / "course/release") == tree(released_course / "release")
    assert tree(tmp_path / "course/source") == tree(released_course / "source")
    assert (tmp_path / "course/.gitignore").is_file()
    for pattern in ("**/templates/*", "template/**/*.*"):
        wanted = {path.name for path in (ROOT / "lib/gridlab").glob(pattern) if path.suffix != ".pyc"}
        assert {path.name for path in (site / "gridlab").glob(pattern)} == wanted
