import pytest
import turbohtml

from gridlab.render.code import listing


@pytest.mark.parametrize(
    "code",
    ["\n\nx = '<b>'", "%%writefile a.py\nif a:\n\tb", "'''never closed\né", " \n" * 20_000 + "x", "'" * 40_000],
    ids=lambda code: repr(code[:8]),
)
def test_a_listing_has_the_code_as_typed_line_for_line(code):
    assert [line.text[:-1] for line in turbohtml.parse(listing(code)).select(".line")] == code.split("\n")


def test_a_string_of_several_lines_is_a_string_on_each():
    page = turbohtml.parse(listing('x = "#"  # it\'s\ny = """a\nif b"""\nif y: pass'))
    assert "".join(part.text for part in page.select(".string")) == '"#""""aif b"""'
    assert [part.text for part in page.select(".keyword")] == ["if", "pass"]


def test_the_parts_of_python_and_the_marked_lines_stand_out():
    page = turbohtml.parse(listing("def f(x):\n    return len('if')  # 1", marked={1}))
    kinds = {"keyword": ["def", "return"], "name": ["f"], "builtin": ["len"], "comment": ["# 1"]}
    assert {kind: [part.text for part in page.select(f".{kind}")] for kind in kinds} == kinds
    assert page.select_one(".marked").text.startswith("    return")
