"""The terms under which a text is indexed, and those that a search looks up. They are the same on every database."""

import re
import unicodedata
from functools import lru_cache

import regex

from kappadesk.text.tokens import space_chinese

_LONGEST = 32
# Scripts that put no space between words, or join particles to them.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_PIECE = regex.compile(rf"(?V1)([[{_UNSPACED}]&&[\pL\pN\pM]]+)|([[\pL\pN\pM]--[{_UNSPACED}]]+)")
_FIRST_WORD = regex.compile(rf"(?V1)^[[\pL\pN\pM\xad]--[{_UNSPACED}]]+")
_ASCII_WORD = re.compile("[a-z0-9]+")
_ACCENTS_AND_INVISIBLES = re.compile("[\u0300-\u036f\u00ad\ufe00-\ufe0f]")


def index_terms(text: str) -> set[str]:
    """Every prefix of each word, since a database's own prefix query reads all its matches before the first.

    Chinese and the like give each character and each pair, so a match never depends on where words end.
    """
    runs, words = _split(text)
    terms = set[str]().union(*map(_found_by, set(words)))
    for run in runs:
        terms.update(run, _pairs(run))
    return terms


def query_terms(text: str) -> set[str]:
    """A text has all the words of the query if these are among its `index_terms`."""
    runs, words = _split(space_chinese(text))
    terms = {word[:_LONGEST] for word in words}
    for run in runs:
        terms.update(_pairs(run) or run)
    return terms


def without_first_word(phrase: str) -> str:
    """What the index can be asked about an exact phrase, which may begin in the middle of a word."""
    return _FIRST_WORD.sub("", phrase)


def _split(text: str) -> tuple[list[str], list[str]]:
    """The unspaced runs, and the words, without case or accents."""
    if text.isascii():
        return [], _ASCII_WORD.findall(text.lower())
    plain = _ACCENTS_AND_INVISIBLES.sub("", unicodedata.normalize("NFKD", text).casefold())
    pieces = _PIECE.findall(unicodedata.normalize("NFC", plain))
    return [run for run, _word in pieces if run], [word for _run, word in pieces if word]


@lru_cache(20_000)
def _found_by(word: str) -> tuple[str, ...]:
    """Its prefixes, and its English plural or singular: “policies” finds “policy”, and the other way round."""
    word = word[:_LONGEST]
    prefixes = tuple(word[: end + 1] for end in range(len(word)))
    if len(word) > 4 and word.endswith("ies"):
        return *prefixes, word[:-3] + "y"
    if len(word) < 3 or word[-1] == "s" or not word.isalpha():
        return prefixes
    return *prefixes, word[:-1] + "ies" if word[-1] == "y" and word[-2] not in "aeiou" else word + "s"


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]
