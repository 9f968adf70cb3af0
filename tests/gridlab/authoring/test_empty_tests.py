from gridlab.authoring.empty_tests import empty_tests
from small_labs import code, source_with

CHECK = 'check = Check("squares", points=1)\ncheck.example([3], gives=9)\n'
EMPTY = [
    "squares([3]) == 9",
    "squares([3]) == 9\nsquares([2]) == 4",
    "assert squares([]) == 0\n### BEGIN HIDDEN TESTS\nsquares([3]) == 9\n### END HIDDEN TESTS",
    "%%time\nfor n in range(3):\n    squares([n]) == n * n",
    "squares([3]) == 9 and not squares([])",
    "squares([3]) == 9, 'wrong'",
    "math.isclose(squares([0.5]), 0.25)",
    "all(squares([n]) == n * n for n in range(3))",
    "print(squares([3]) == 9)",
    "print('right' if squares([3]) == 9 else 'wrong')",
    "ok = squares([3]) == 9\nok",
    "assert (squares([3]) == 9, 'wrong')",
    "assert 'squares([3]) == 9'",
    "assert [squares([n]) == n * n for n in range(3)]",
    "assert squares([3]) == 9 or 9.0",
    "assert squares([3]), 9",
    "def test_it():\n    assert squares([3]) == 9",
    "try:\n    assert squares([3]) == 9\nexcept AssertionError:\n    print('wrong')",
    "try:\n    squares(None)\n    assert False\nexcept Exception:\n    pass",
    CHECK,
    CHECK + "check.report",
    CHECK + "print(check.report())",
    CHECK + "check.report()\n" + CHECK + "check.report()",
]
SOUND = [
    "assert (squares([3]) == 9), 'wrong'",
    "assert squares([3]) == 9 or squares([3]) == 9.0",
    "assert [n for n in range(3) if squares([n]) == 4]",
    "np.testing.assert_allclose(squares([3]), 9)",
    "expect(squares([3]) == 9)",
    "if squares([3]) != 9:\n    raise ValueError",
    "try:\n    squares(None) == 0\nexcept TypeError:\n    pass\nelse:\n    assert False",
    "try:\n    squares(None)\n    assert False\nexcept TypeError:\n    pass",
    "try:\n    assert squares([3]) == 9\nexcept AssertionError:\n    print('wrong')\n    raise",
    "score = 1\ntry:\n    assert squares([3]) == 9\nexcept AssertionError:\n    score = 0\nscore",
    "def test_this():\n    assert squares([3]) == 9\ntest_this()",
    "score = 0\nif squares([3]) == 9:\n    score += 1\nscore",
    "got = [squares([n]) == n * n for n in range(4)]\nsum(got) / 4",
    "(squares([3]) == 9) * 0.5 + (squares([]) == 0) * 0.5",
    "1 if squares([3]) == 9 else 0",
    "float(squares([3]) == 9)",
    CHECK + "check.equals(3)\ncheck.report()",
]


def test_cells_that_test_nothing_are_refused_and_partial_credit_is_not(tmp_path):
    cells = [code(source, f"t{n}", points=1, locked=True) for n, source in enumerate(EMPTY + SOUND)]
    said = "".join(empty_tests(source_with(tmp_path, code("from labkit import Check"), *cells).lab))
    assert [source for n, source in enumerate(EMPTY + SOUND) if f"cell of t{n}, " in said] == EMPTY
