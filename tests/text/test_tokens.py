import json

import pytest

from kappadesk.text.tokens import contains, exact_match, first_words, normalize, token_f1, words


def test_english_is_normalised_as_in_squad():
    assert normalize("  The U.S.-born  actor, an Oscar winner!") == "usborn actor oscar winner"


@pytest.mark.parametrize(
    ("answer", "reference", "expected"),
    [
        ("北京。", "北京", True),
        ("《红楼梦》", "红楼梦", True),
        ("２０２３ 年", "2023年", True),
        ("维生素 A", "维生素A", True),
        ("维生素 A", "维生素", False),
        ("A.", "a", True),
        ("The", "A", False),
        ("", "A", False),
        ("", "", False),
    ],
)
def test_exact_match(answer, reference, expected):
    assert exact_match(answer, reference) is expected


@pytest.mark.parametrize(
    ("answer", "reference", "expected"),
    [
        ("It was in Paris, France.", "paris", True),
        ("In 2012", "12", False),
        ("中国的首都是北京。", "北京", True),
        ("共2012人", "12", False),
        ("Anything at all", "the", False),
        ("该公司叫The Body Shop。", "The Body Shop", True),
        ("答案是 Bank of the West。", "Bank of the West", True),
    ],
)
def test_contains_needs_whole_tokens(answer, reference, expected):
    assert contains(answer, reference) is expected


def test_token_f1_counts_words_and_chinese_characters():
    assert token_f1("Bobby Scott and Bob", "Bob Russell") == pytest.approx(2 * (1 / 4) * (1 / 2) / (1 / 4 + 1 / 2))
    assert token_f1("北京市", "北京") == pytest.approx(0.8)
    assert token_f1("", "x") == 0


def test_words():
    assert words("北京是中国的首都, Café's 3.5!") == ["北京", "是", "中国", "的", "首都", "café", "s", "3", "5"]
    assert words("首都 ok", characters=True) == ["首", "都", "ok"]


def test_first_words():
    assert first_words("One, two. Three four", 2) == "One, two."
    assert first_words("北京是首都", 2) == "北京"
    assert first_words("One two.", 2) == "One two."


@pytest.mark.parametrize(
    ("file", "match", "f1"),
    [
        ("NQ301_text-davinci-003_zeroshot", 12.6, 27.5),
        ("NQ301_text-davinci-003_fewshot-n64", 33.9, 50.5),
        ("NQ_DPR", 45.8, 52.3),  # the paper prints 45.9 for 138/301
        ("NQ_FiD", 47.8, 55.4),
        ("NQ_ANCE-plus_FiD", 48.2, 55.9),
    ],
)
def test_the_nq301_paper_is_reproduced(shared, file, match, f1):
    def read(name):
        lines = (shared / "data/nq301/model_outputs" / f"{name}.jsonl").read_text().splitlines()
        return {row["question"]: row for row in map(json.loads, lines)}

    rows = read(file)
    pairs = []
    for question, row in read("NQ301_text-davinci-003_zeroshot").items():
        answer = rows[question]["prediction"]
        pairs.append((answer[0] if isinstance(answer, list) else answer, row["answer"]))
    for metric, expected in ((exact_match, match), (token_f1, f1)):
        total = sum(max(metric(answer, reference) for reference in references) for answer, references in pairs)
        assert round(100 * total / 301, 1) == expected
