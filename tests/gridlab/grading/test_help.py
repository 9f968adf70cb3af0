"""Going back to a failed answer tells what the marking run could not."""

from builders import lab_of, solved
from gridlab.grading.help import help_with
from gridlab.grading.workers import grade, grader_for
from habits import write_lab
from labkit.runner.messages import FaultKind


def test_an_endless_answer_to_a_plain_test_is_traced_to_its_call(tmp_path):
    model = "### BEGIN SOLUTION\ndef half(n):\n    return n // 2\n### END SOLUTION"
    write_lab(tmp_path, "ps", {"ps": {"half": ("assert half(4) == 2\nassert half(7) == 3", model)}}, {})
    (tmp_path / "gridlab.toml").write_text("version = 2\n[grading]\ncell_seconds = 0.5\n")
    lab = lab_of("ps", tmp_path)
    files = solved(lab, half="def half(n):\n    while n % 2:\n        pass\n    return n // 2")
    failed = grade(lab, files).result.failed_checks
    assert (failed["half"].failure.fault_kind, failed["half"].failure.line) == (FaultKind.TIMEOUT, 2)
    found = help_with(grader_for(lab), files, failed, {}, {})["half"]
    assert found.verdict.failure.tried == "half(7)"
    assert "Step through it" in found.replay
