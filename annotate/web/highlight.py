"""Marks the words that a text shares with another, so that the eye finds them."""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator

from django.utils.safestring import SafeString, mark_safe

_UNSPACED = "\u3007\u3041-\u30fa\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963])"
# A citation marker is matched first, so that [1] is not taken for the number 1. 3.5 and 1,000 are one word each.
_TOKEN = re.compile(
    rf"[\[【][\d,， -]{{1,20}}[\]】]|(?P<run>[{_UNSPACED}]+)|(?P<word>\d+(?:[.,]\d+)+|{_LETTER}+(?:['’]{_LETTER}+)?)"
)
_TAG = re.compile(r"""(<(?:[^>"]|"[^"]*")*>)""")
_COMMON_WORDS = """a also an and are as at be been but by can do does for from had has have he her his i if in into is
    it its of on or she so than that the their them then there these they this to was we were what when which who will
    with you your about after all am any because being both could did each how however just many me more most much my
    other our should some such those though very where whether while why would 的 了 是 在 和"""
_COMMON = frozenset(_COMMON_WORDS.split())


def terms_of(texts: Iterable[str]) -> frozenset[str]:
    """Words, and pairs of Chinese characters: pairs need no dictionary, and match however a phrase is cut."""
    return frozenset(term for text in texts for term, _start, _end in _terms(text))


def mark_text(text: str, terms: frozenset[str]) -> SafeString:
    """Plain text as HTML, with <mark> around each stretch of these terms."""
    stretches: list[list[int]] = []
    reached = None  # the end of the shared words that follow the last stretch without a break
    for term, start, end in _terms(text) if terms else ():
        if term not in terms:
            continue
        follows = reached is not None and text[reached:start] in ("", " ", "-")
        if term in _COMMON:  # "of the" is marked only between words that tell something
            reached = end if follows else None
            continue
        if follows:
            stretches[-1][1] = end
        else:
            stretches.append([start, end])
        reached = end
    pieces, done = [], 0
    for start, end in stretches:
        pieces += [html.escape(text[done:start]), "<mark>", html.escape(text[start:end]), "</mark>"]
        done = end
    return mark_safe("".join([*pieces, html.escape(text[done:])]))


def mark_html(cleaned: SafeString, terms: frozenset[str]) -> SafeString:
    """The same for rendered Markdown. Its tags stay as they are."""
    pieces = _TAG.split(cleaned)
    pieces[::2] = [mark_text(html.unescape(text), terms) for text in pieces[::2]]
    return mark_safe("".join(pieces))


def _terms(text: str) -> Iterator[tuple[str, int, int]]:
    for token in _TOKEN.finditer(text):
        if word := token["word"]:
            plain = word if word.isascii() else unicodedata.normalize("NFKC", word).replace("’", "'")
            yield plain.casefold().removesuffix("'s"), *token.span()
        elif run := token["run"]:
            for start in range(token.start(), token.start() + max(len(run) - 1, 1)):
                end = min(start + 2, token.end())
                yield text[start:end], start, end
