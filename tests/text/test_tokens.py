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
