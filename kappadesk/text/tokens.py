"""English and Chinese tokens, and the answer comparisons that are built on them."""

import math
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Sequence

# Scripts written without spaces: Chinese characters and Japanese kana.
_UNSPACED = "\u3007\u3041-\u30fa\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_CHARACTER = re.compile(f"[{_UNSPACED}]")
_RUN = re.compile(f"[{_UNSPACED}]+")
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_ARTICLE = re.compile(r"\b(a|an|the)\b")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_ASCII_PUNCTUATION = str.maketrans("", "", string.punctuation)
_CHINESE_PUNCTUATION = str.maketrans(dict.fromkeys("。、《》〈〉「」『』【】〔〕", " "))
_SHARED_PUNCTUATION = str.maketrans(dict.fromkeys("“”‘’…—–·・", " "))


def has_chinese(text: str) -> bool:
    return _CHARACTER.search(text) is not None


def normalize(text: str) -> str:
    """SQuAD's normal form: lower case, without ASCII punctuation, articles or extra spaces.

    Chinese text also loses its own punctuation, and gets a space around each character. It keeps "a", as in 维生素 A.
    """
    text = unicodedata.normalize("NFC", text).translate(_FULL_WIDTH).lower()
    text = text.translate(_ASCII_PUNCTUATION).translate(_CHINESE_PUNCTUATION)
    if has_chinese(text):
        text = _CHARACTER.sub(r" \g<0> ", text.translate(_SHARED_PUNCTUATION))
    else:
        text = _ARTICLE.sub(" ", text)
    return " ".join(text.split())


def answer_tokens(text: str) -> list[str]:
    """The tokens of the normal form. A text that it would erase, such as "A" or "+", keeps its own."""
    return normalize(text).split() or text.casefold().strip().rstrip(".。").split()


def exact_match(answer: str, reference: str) -> bool:
    tokens = answer_tokens(answer)
    return bool(tokens) and tokens == answer_tokens(reference)


def contains(answer: str, reference: str) -> bool:
    """Whether the reference is in the answer as whole tokens: "12" is not in "2012"."""
    wanted, found = normalize(reference), normalize(answer)
    if not wanted:
        return exact_match(answer, reference)
    if not has_chinese(wanted):  # the reference has lost its articles, which a Chinese answer keeps
        found = " ".join(_ARTICLE.sub(" ", found).split())
    return f" {wanted} " in f" {found} "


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


def fewest_tokens(text: str) -> int:
    """A count that no usual tokeniser goes below: one token a word, and one for two Chinese characters."""
    chinese = _count_chinese(text)
    return chinese // 2 + len((_RUN.sub(" ", text) if chinese else text).split())


def _count_chinese(text: str) -> int:
    return 0 if text.isascii() else sum(map(len, _RUN.findall(text)))
