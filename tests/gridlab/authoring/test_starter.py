from builders import graded, run, solved, tree
from gridlab.disk import write_files
from gridlab.lab.known_answers import known_answers


def test_a_new_lab_is_released_audited_and_graded_with_its_own_hints(small_course, lab4, tmp_path):
    assert {name for name in tree(small_course / "release/lab4") if "labkit/" not in name} == {
        "lab4.ipynb",
        "numbers.txt",
    }
    assert "mistakes caught" in run("gridlab", "audit", "lab4", "--jobs", 1, "--course", small_course).stdout

    [mistake] = [known for known in known_answers(lab4, "row_sums") if known.kind == "wrong"]
    work = {"s001": solved(lab4), "s002": solved(lab4, row_sums=mistake.spellings[0], largest=None, testing=None)}
    write_files(tmp_path / "in", {f"{student}.ipynb": files["lab4.ipynb"] for student, files in work.items()})
    right, wrong = graded(small_course, "lab4", tmp_path / "in").values()
    assert (right["score"], right["max"], right["tasks"]["testing"]["needs_marking"]) == (4, 5, True)
    assert wrong["score"] < 1
    assert mistake.hint in wrong["tasks"]["row_sums"]["message"]
    assert not wrong["tasks"]["testing"]["needs_marking"]
