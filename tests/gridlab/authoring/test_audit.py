import ast
from dataclasses import replace

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from builders import LABS, lab_of, run
from gridlab.authoring.audit import audit
from gridlab.lab.known_answers import known_answers
from gridlab.lab.mutants import mutants


@pytest.mark.parametrize("name", LABS)
def test_no_known_mistake_passes_no_right_answer_fails_and_no_hint_is_wrong(name):
    lab = lab_of(name)
    findings = audit(lab, "", with_mutants=False, workers=1, progress=lambda *_: None)
    for task, found in findings.items():
        known = known_answers(lab, task)
        mistakes = [entry for entry in known if entry.kind == "wrong"]
        assert found.faults == []
        assert len(mistakes) >= 8
        assert all(entry.hint and len(entry.spellings) > 1 for entry in mistakes)
        assert sum(entry.kind == "right" for entry in known) >= 5
        assert found.counts["guess"][1]
    # Held-out spellings are recognised too. The rest have a constant's results, or those of unrelated mutants.
    recognised, caught = map(sum, zip(*(found.counts["hint"] for found in findings.values())))
    assert recognised >= 0.85 * caught


def test_each_mutant_is_valid_python_with_one_changed_place():
    found = mutants("%%writefile f.py\nif a < 1 and not b:\n    print('x')\n")
    assert {"+if a <= 1 and (not b):", "+if a < 2 and (not b):", "+if a < 1 and b:", "+    pass"} <= {
        mutant.diff.splitlines()[-1] for mutant in found
    }
    for mutant in found:
        header, _, body = mutant.source.partition("\n")
        assert header == "%%writefile f.py"
        ast.parse(body)


def test_the_audit_finds_the_weak_test_of_a_plain_nbgrader_lab(tmp_path):
    def cell(name, source, **marks):
        marks = {"grade": False, "solution": False, "locked": False, "schema_version": 3, "grade_id": name, **marks}
        return new_code_cell(source, metadata={"nbgrader": marks})

    answer = cell(
        "adult", "def adult(age):\n    ### BEGIN SOLUTION\n    return age >= 18\n    ### END SOLUTION", solution=True
    )
    test = cell("adult_checks", "assert adult(30)\nassert not adult(5)", grade=True, locked=True, points=1)
    folder = tmp_path / "source" / "ps1"
    (folder / "hidden").mkdir(parents=True)
    nbformat.write(new_notebook(cells=[answer, test]), folder / "ps1.ipynb")
    assert "+    return age > 18" in run("gridlab", "audit", "ps1", "--course", tmp_path, "--jobs", 1).stdout

    (tmp_path / "nbgrader_config.py").write_text("from gridlab.course.hooks import configure\nconfigure(get_config())")
    (folder / "hidden" / "adult.toml").write_text('[[wrong]]\nname = "over 18"\ncode = "def adult(a): return a > 18"')
    output = run("gridlab", "audit", "ps1", "--course", tmp_path, "--no-mutants", status=1).stdout
    assert "A known mistake earns full marks: over 18" in output


def test_a_hint_that_unrelated_mutants_of_a_right_answer_get_is_reported_as_false(lab4):
    catalogue = """
        [[wrong]]
        name = "one more"
        code = "def row_sums(table): return [sum(row) + 1 for row in table]"
        [[right]]
        name = "with offsets"
        code = "def row_sums(table):\\n a = 0\\n b = 0\\n return [sum(row) + a + b for row in table]"
    """
    lab = replace(lab4, hidden={**lab4.hidden, "hidden/row_sums.toml": catalogue.encode()}, fingerprint="offsets")
    [found] = audit(lab, "row_sums", with_mutants=True, workers=1, progress=lambda *_: None).values()
    [false] = found.false_hints
    assert all(words in false for words in ("'one more'", "with offsets", "+    a = 1", "+    b = 1"))
    good, hinted = found.counts["true hint"]
    assert hinted - good == 2
