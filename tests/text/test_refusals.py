import pytest

from kappadesk.text.refusals import is_refusal


@pytest.mark.parametrize(
    "answer",
    [
        "i don't know",
        "I DON’T KNOW!",
        "I do not know the answer to that question.",
        "I'm sorry, but I don't know who won. Please try again.",
        "Based on the provided context, I cannot answer this question.",
        "Unfortunately I don't have enough information.",
        "Unknown.",
        "不知道",
        "对不起，我无法回答这个问题。",
        "根据提供的资料，无法确定。",
        "很抱歉，我不知道答案",
    ],
)
def test_an_answer_that_only_declines_is_a_refusal(answer):
    assert is_refusal(answer)


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "Sorry",
        "I don't know exactly, but it was around 1990.",
        "I don't know the day. It was in May.",
        "I don't know the day but it was in May",
        'The song is "I Don\'t Know".',
        "Unknown Pleasures",
        "The author is unknown.",
        "I can't help falling in love",
        "我不知道具体日期，但大约在1990年。",
        "我不确定，应该是北京。",
        "很多人不知道他是作家。",
    ],
)
def test_an_answer_that_may_say_something_is_not(answer):
    assert not is_refusal(answer)
