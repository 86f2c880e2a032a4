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
        ("25", "2.5", False),
        ("1/2", "12", False),
        ("4", "-4", False),
        ("−4", "-4", True),
        ("1,000", "1000", True),
        ("i > n", "i < n", False),
        ("i≠n", "i != n", True),
        ("C", "C++", False),
        ("Hepatitis", "Hepatitis A", False),
        ("“O’Hare”", "O'Hare", True),
        ("1914–1918", "1914-1918", True),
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
        ("The dose is 25 mg.", "2.5 mg", False),
        ("The dose is 2.5 mg.", "25 mg", False),
        ("The dose is 2.5 mg.", "5 mg", False),
        ("The dose is .5 mg.", "5 mg", False),
        ("The dose is **2.5 mg**.", "2.5 mg", True),
        ("剂量是25毫克", "2.5毫克", False),
        ("It fell to –4 degrees.", "4 degrees", False),
        ("At 3:30.", "330", False),
        ("It takes 1-2 days.", "12 days", False),
        ("The answer is A.", "A", True),
        ("A is right.", "A", True),
        ("Option A fits best.", "(A)", True),
        ("答案是A。", "A", True),
        ("The answer is B, a safe choice. A dog cannot fly.", "A", False),
        ("It has vitamin C.", "Vitamin A", False),
        ("Vitamin A deficiency", "vitamin A", True),
        ("It is O’Hare.", "O'Hare", True),
        ("It is O'Hare.", "O’Hare", True),
        ("From 1914—1918.", "1914-1918", True),
        ("The capital—Oslo—is small.", "Oslo", True),
        ("The capital–Oslo–is small.", "Oslo", True),
        ("It is «Oslo»…", "Oslo", True),
        ("The Bose–Einstein kind", "Bose-Einstein", True),
        ("It is non-toxic.", "toxic", False),
    ],
)
def test_contains_needs_whole_tokens(answer, reference, expected):
    assert contains(answer, reference) is expected


def test_token_f1_counts_words_and_chinese_characters():
    assert token_f1("Bobby Scott and Bob", "Bob Russell") == pytest.approx(2 * (1 / 4) * (1 / 2) / (1 / 4 + 1 / 2))
    assert token_f1("北京市", "北京") == pytest.approx(0.8)
    assert token_f1("", "x") == 0
    assert token_f1("It is O’Hare.", "O'Hare") == 2 / 4
    assert token_f1("The capital—Oslo—is small.", "Oslo") == 2 / 5
    assert token_f1("25 mg", "2.5 mg") == 1 / 2


def test_words():
    assert words("北京是中国的首都, Café's 3.5!") == ["北京", "是", "中国", "的", "首都", "café", "s", "3", "5"]
    assert words("首都 ok", characters=True) == ["首", "都", "ok"]


def test_first_words():
    assert first_words("One, two. Three four", 2) == "One, two."
    assert first_words("北京是首都", 2) == "北京"
    assert first_words("One two.", 2) == "One two."
