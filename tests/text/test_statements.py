import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kappadesk.text.statements import (
    cited_passage,
    find_citations,
    graded_statements,
    split_statements,
    strip_citations,
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x [1][2]", [1, 2]),
        ("x [1, 2,2]", [1, 2]),
        ("x [1-3, 5]", [1, 2, 3, 5]),
        ("x【1】【2、3】［４］", [1, 2, 3, 4]),
        ("x [^2] [[3]] [4](https://example.com/a)", [2, 3, 4]),
        ("x [0]", [0]),
        ("x [1-900]", [1, 900]),
        ("in [2023], `a[1]` [sic]", []),
    ],
)
def test_markers(text, expected):
    assert find_citations(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It is big.[1,2] It is old [3]. Go.", [("It is big.[1,2]", [1, 2]), ("It is old [3].", [3]), ("Go.", [])]),
        ("Dr. Li left. [1] [2] It cost 3.5 yuan.", [("Dr. Li left. [1] [2]", [1, 2]), ("It cost 3.5 yuan.", [])]),
        ("It is in the U.S. [1] Texas is big.", [("It is in the U.S. [1]", [1]), ("Texas is big.", [])]),
        (
            "北京是首都。【1】上海很大[2]！他说：“好。”",
            [("北京是首都。【1】", [1]), ("上海很大[2]！", [2]), ("他说：“好。”", [])],
        ),
        ("Steps:\n1. Open it [1]\n- Save it [2]", [("Steps:", []), ("Open it [1]", [1]), ("Save it [2]", [2])]),
        ("1、打开[1]\n2.保存[2]\n3.5 元", [("打开[1]", [1]), ("保存[2]", [2]), ("3.5 元", [])]),
        ("## Title\nA line that\nwraps.\n\n[1]\n---", [("A line that wraps. [1]", [1])]),
        ("# Why?\n**Cost**\nIt is low.\n**Speed**\nIt is high.", [("It is low.", []), ("It is high.", [])]),
        ("**Steps:**\n- Open it", [("Open it", [])]),
        ("**Paris**\n\nIt is big.", [("**Paris**", []), ("It is big.", [])]),
        ("# It is Paris.\n## Big [1]\nYes", [("It is Paris.", []), ("Big [1]", [1]), ("Yes", [])]),
        ("# Paris", [("Paris", [])]),
        ("Yes [1].\n\n**Sources:**\n[1] A page\n- Another", [("Yes [1].", [1])]),
        ("Run:\n```py\nx = a[1]\ny. Z\n```\nDone [2].", [("Run:", []), ("x = a[1]\ny. Z", []), ("Done [2].", [2])]),
        ("| A | B |\n|--|--|\n| Hi. There | 2 [1] |", [("| A | B |", []), ("| Hi. There | 2 [1] |", [1])]),
        ("[1] Paris is big. 😀 Rome is old.[2]", [("[1] Paris is big.", [1]), ("😀 Rome is old.[2]", [2])]),
        ("1969.", [("1969.", [])]),
        ("是", [("是", [])]),
        (" \n", []),
    ],
)
def test_statements(text, expected):
    graded = graded_statements(split_statements(text)).values()
    assert [(statement["text"], statement["citations"]) for statement in graded] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Oslo\nIt is big.\n## Bergen\nIt is wet.", {"2": "It is big.", "4": "It is wet."}),
        ("**Cost:**\nit is low.\n\nBuy it.", {"1": "**Cost:** it is low.", "2": "Buy it."}),
        ("# Oslo\n[1]\nIt is big.", {"1": "Oslo [1]", "2": "It is big."}),
        ("<think>\nIt is big. Or is it?\n</think>\n# Oslo\nIt is big.", {"6": "It is big."}),
        ("It is big.\n\n<think>Hm.</think>\n\nIt is wet.", {"1": "It is big.", "4": "It is wet."}),
        ("<think>Cut. Off", {}),
    ],
)
def test_headings_and_reasoning_keep_their_numbers(text, expected):
    assert {part: each["text"] for part, each in graded_statements(split_statements(text)).items()} == expected


def test_a_citation_outside_the_passages_finds_none():
    assert [cited_passage(["a", "b"], number) for number in range(4)] == [None, "a", "b", None]


def test_markers_can_be_taken_out():
    assert strip_citations("It is big [1][2], `a[1]` too.【3】") == "It is big, `a[1]` too."


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from(["Word", "word", "好", "。", ". ", "!", " ", "\n", "[1]", "😀", "“", "”", "- ", "|"])))
def test_no_letter_is_lost_or_repeated(pieces):
    text = "".join(pieces)
    kept = "".join(statement["text"] for statement in split_statements(text))
    assert [c for c in kept if c.isalpha()] == [c for c in text if c.isalpha()]
