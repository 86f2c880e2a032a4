"""English and Chinese tokens, and the answer comparisons that are built on them."""

import math
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import filterfalse

# Scripts written without spaces: Chinese characters and Japanese kana.
_UNSPACED = "\u3007\u3041-\u30fa\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_CHARACTER = re.compile(f"[{_UNSPACED}]")
_RUN = re.compile(f"[{_UNSPACED}]+")
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_ARTICLES = frozenset(["a", "an", "the"])
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    dict.fromkeys("‘’‚ʼ′´", "'")
    | dict.fromkeys("“”„«»″", '"')
    | dict.fromkeys("‐‑‒–−", "-")
    | dict.fromkeys("\u00ad\u200b\ufeff", "")  # invisible
    | {"≤": "<=", "≥": ">=", "≠": "!="}
)
_BREAK = re.compile("[。、《》〈〉「」『』【】〔〕…—―·・]")
# It takes a mark first and then looks back at it, which lets the search skip quickly over letters.
_PUNCTUATION = re.compile(
    rf"[{re.escape(string.punctuation)}](?:(?P<operator>(?<=[<>!=])=|(?<=[<>=]))|(?P<dash>(?<=-)-+)"
    r"|(?<=\d,)(?=\d{3}(?!\d))"  # a thousands separator, which goes
    r"|(?P<kept>(?<=\d[.,:/*^+-])(?=\d)"  # inside a number
    r"|(?<![0-9a-z.%)].)(?:(?<=-)(?=[$€£]?\.?\d)|(?<=\.)(?=\d))"  # its sign, or its leading point
    r"|(?:(?<=\b[a-z]\+)\+?|(?<=\b[a-z]#))(?!\w)))?"  # C++, C#, A+
)
_EN_DASH = re.compile(r"–(?![$€£]?\.?\d)")
# "A" is an article where a word follows it, unless it is a capital inside a sentence or the subject of one.
_ARTICLE_A = re.compile(r"(?:\ba|(?:^|(?<=[.!?:\n]))[\s*\"“]*A) +(?!(?:is|was|and|or|because|seems)\b)(?=[\w*\"“])")


def has_chinese(text: str) -> bool:
    return not text.isascii() and _CHARACTER.search(text) is not None


def plain_typography(text: str) -> str:
    """The text with ASCII in place of curly quotes, short dashes and full-width forms."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_TO_ASCII)


def normalize(text: str) -> str:
    """SQuAD's normal form: lower case, without punctuation, articles or extra spaces.

    Unlike SQuAD's, it drops typographic punctuation too, and keeps what changes the meaning: signs and separators in
    numbers, comparison operators, and a final "a", as in vitamin A. Each Chinese character is a token.
    """
    tokens = _tokens(text)
    if has_chinese(text):
        return " ".join(tokens)
    return " ".join(_without(_ARTICLES, tokens) + (["a"] if tokens[-1:] == ["a"] else []))


def _tokens(text: str) -> list[str]:
    text = plain_typography(text).lower()
    if not text.isascii():
        text = _CHARACTER.sub(r" \g<0> ", _BREAK.sub(" ", re.sub(r"(?<=\d)—(?=\d)", "-", text)))
    return _PUNCTUATION.sub(_meaning_of, text).split()


def _meaning_of(mark: re.Match[str]) -> str:
    if mark.lastgroup == "operator":
        return f" {mark[0]} "
    return mark[0] if mark.lastgroup == "kept" else " " if mark.lastgroup == "dash" else ""


def _without(dropped: frozenset[str], tokens: list[str]) -> list[str]:
    return list(filterfalse(dropped.__contains__, tokens))


def answer_tokens(text: str) -> list[str]:
    """The tokens of the normal form. A text that it would erase, such as "The" or "+", keeps its own."""
    return normalize(text).split() or text.casefold().strip().rstrip(".。").split()


def exact_match(answer: str, reference: str) -> bool:
    tokens = answer_tokens(answer)
    return bool(tokens) and tokens == answer_tokens(reference)


def contains(answer: str, reference: str) -> bool:
    """Whether the reference is in the answer as whole tokens: "12" is not in "2012", nor "5" in "2.5"."""
    wanted = normalize(reference)
    if not wanted:
        return exact_match(answer, reference)
    dropped = frozenset() if has_chinese(wanted) else _ARTICLES  # as from the reference
    if dropped and f" {wanted}".endswith(" a"):
        answer, dropped = _ARTICLE_A.sub(" ", answer), dropped - {"a"}
    if f" {wanted} " in f" {' '.join(_without(dropped, _tokens(answer)))} ":
        return True
    parted = _EN_DASH.sub(" ", answer) if "–" in answer else answer  # it may part words, and not join them
    return parted != answer and contains(parted, reference)


def token_f1(answer: str, reference: str) -> float:
    return overlap_f1(answer_tokens(answer), answer_tokens(reference))


def overlap_f1(first: Sequence[str], second: Sequence[str]) -> float:
    common = (Counter(first) & Counter(second)).total()
    return 2 * common / (len(first) + len(second)) if common else 0.0


def space_chinese(text: str, *, characters: bool = False) -> str:
    """The text with spaces between its Chinese words, or between its characters."""
    if characters or not has_chinese(text):
        return _CHARACTER.sub(r" \g<0> ", text)
    import rjieba

    return _RUN.sub(lambda run: f" {' '.join(rjieba.cut(run[0]))} ", text)


def words(text: str, *, characters: bool = False) -> list[str]:
    """Lower-case words, without punctuation. Chinese is cut into words, or into characters."""
    spaced = space_chinese(unicodedata.normalize("NFKC", text).lower(), characters=characters)
    if not spaced.isascii():
        # Vowel signs are part of a word, though regular expressions do not count them as letters.
        return "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in spaced).split()
    return re.findall("[a-z0-9]+", spaced)


def first_words(text: str, limit: int) -> str:
    """The text up to its `limit`th word. A Chinese character counts as one."""
    for count, word in enumerate(_WORD.finditer(text)):
        if count == limit:
            return text[: word.start()].rstrip()
    return text


def estimate_tokens(text: str) -> int:
    """About how many tokens a language model makes of the text."""
    chinese = _count_chinese(text)
    return math.ceil(chinese + (len(text) - chinese) / 4)


def first_tokens(text: str, limit: int) -> str:
    """The start of the text that fits in about this many tokens."""
    while (tokens := estimate_tokens(text)) > limit:
        text = text[: len(text) * limit // tokens]
    return text


def fewest_tokens(text: str) -> int:
    """A count that no usual tokeniser goes below: one token a word, and one for two Chinese characters."""
    chinese = _count_chinese(text)
    return chinese // 2 + len((_RUN.sub(" ", text) if chinese else text).split())


def _count_chinese(text: str) -> int:
    return 0 if text.isascii() else sum(map(len, _RUN.findall(text)))
