import pytest

from kappadesk.text.reasoning import split_reasoning
from kappadesk.text.statements import split_statements


@pytest.mark.parametrize(
    ("text", "reasoning", "answer"),
    [
        ("<think>\nBergen? No.\n</think>\n\nStavanger.", "Bergen? No.", "Stavanger."),
        (" <Thinking>Bergen?</Thinking>Stavanger.", "Bergen?", "Stavanger."),
        ("<think></think>Stavanger.", "", "Stavanger."),
        ("<think>One</think><think>Two</think> Stavanger.", "One\n\nTwo", "Stavanger."),
        ("Let me see.\n<think>Bergen?</think>\nStavanger.", "Bergen?", "Let me see.\n\nStavanger."),
        ("It might be Bergen\n</think>\nStavanger.", "It might be Bergen", "Stavanger."),
        ("<think>It might be Bergen, or", "It might be Bergen, or", ""),
        ("<think>A ` here</think>Use `</think>`.", "A ` here", "Use `</think>`."),
    ],
)
def test_reasoning_is_parted_from_the_answer(text, reasoning, answer):
    assert split_reasoning(text) == (reasoning, answer)


@pytest.mark.parametrize(
    "text",
    [
        " Plain. ",
        "It writes between <think> and </think> tags.",
        "It writes between <think> and </think>\nand then answers.",
        "End it with the </think> tag.",
        "Like this:\n```\n<think>\nHm.\n</think>\n```",
        "Two tags matter.\n<think> is the first.",
    ],
)
def test_a_tag_that_is_only_mentioned_stays(text):
    assert split_reasoning(text) == ("", text)


def test_statements_come_from_the_final_answer():
    assert split_statements("<think>Bergen [2]?</think>It is Oslo [1].") == [
        {"text": "It is Oslo [1].", "citations": [1]}
    ]
