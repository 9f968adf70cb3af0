"""A sentence stored by 1.0.0 becomes the note that grading the same work gives now, so a settled doubt stays so."""

import json

import pytest

from gridlab import notes
from gridlab.grading.result import Result, TaskResult, read_result
from gridlab.upgrade.results import failure_from, flag_from

PDF = "a.ipynb is not a readable notebook: it is a PDF."
A_PDF = notes.NotANotebook("a.ipynb", "pdf")
FLAGS = {
    "A person should look at det. It broke.\nSee above. Or below.": notes.TaskInDoubt("det", "Other words."),
    f"Passed over an extra file: {PDF}": notes.ExtraFile(A_PDF),
    "a b.ipynb holds little of lab4, so it may be the wrong file.": notes.MayBeWrongFile("a b.ipynb", "lab4"),
    "Marked a.ipynb, but there are different answers in b, c.ipynb, d.IPYNB.": notes.RivalNotebooks(
        "a.ipynb", ("b, c.ipynb", "d.IPYNB")
    ),
    "two.ipynb was not handed in, so its tasks earn nothing.": notes.NotHandedIn("two"),
    "The notebook has no answer to f, g, but x.py seems to. It was not marked.": notes.AnswersInFile(
        ("f", "g"), "x.py"
    ),
    "lab4.ipynb is blank, and the answers may be in x.pdf. It was not marked.": notes.BlankNotebook("lab4", "x.pdf"),
    "A text cell holds code for det. As in Run All, it was not run.": notes.CodeInTextCell("det"),
    "There are different versions of f. As in Run All, the last one was marked.": notes.DifferentVersions("f", False),
    "There are different versions of b.py. As in Run All, the last one above its test was marked.": (
        notes.DifferentVersions("b.py", True)
    ),
    "Something else.": notes.OtherFlag("Something else."),
}
FAILURES = {
    f"{PDF} Ask for the .ipynb file.": notes.BadFiles((A_PDF,)),
    "b.ipynb is an empty file. Ask for it to be saved and sent again. c.ipynb is larger than the limit of 50 MB. "
    "Clear its outputs and resend it.": notes.BadFiles(
        (notes.EmptyFile("b.ipynb"), notes.NotebookTooLarge("c.ipynb", 50))
    ),
    "a.ipynb belongs to another lab (it has f, g): it lacks the tasks of lab4. Ask for the right notebook.": (
        notes.BadFiles((notes.OtherLab("a.ipynb", "lab4", ("f", "g")),))
    ),
    "a.ipynb is not a readable notebook: it is damaged or cut off at line 7. Ask for the .ipynb file.": notes.BadFiles(
        (notes.NotANotebook("a.ipynb", "damaged", 7),)
    ),
    "The submission holds no notebook. Ask for the .ipynb file.": notes.NoNotebook(),
    "timestamp.txt holds 'noon', which is not a time that is clear. Delete it.": notes.UnclearTimestamp("noon"),
    "The notebook's own cells take minutes to run. Look at it yourself.": notes.TooSlow(),
    "The grader broke, through no fault of the student's (no room). Grade again.": notes.GraderFault("no room"),
    "Something else.": notes.OtherCause("Something else."),
}


@pytest.mark.parametrize(("sentence", "flag"), FLAGS.items())
def test_a_flag_keeps_its_identity(sentence, flag):
    assert flag_from(sentence).key == flag.key


@pytest.mark.parametrize(("sentence", "failure"), FAILURES.items())
def test_a_failure_keeps_its_identity_and_its_advice_stays_with_staff(sentence, failure):
    assert failure_from(sentence).key == failure.key
    assert not any(words in failure.for_student for words in ("Ask for", "yourself", "Grade again", ".toml"))


def test_every_note_can_be_stored_even_beside_text_that_is_not_unicode():
    for failure in FAILURES.values():
        result = Result({"f": TaskResult(1.0, "\udc80")}, flags=tuple(FLAGS.values()), failure=failure)
        assert read_result(result.to_json()) == result
    with pytest.raises(ValueError, match="flags"):
        read_result(json.dumps({"flags": ["A sentence."]}))
