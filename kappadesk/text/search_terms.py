"""The terms under which a text is indexed, and those that a search looks up. They are the same on every database."""

import re
import unicodedata

import regex

from kappadesk.text.tokens import space_chinese

_LONGEST = 64
# Scripts that put no space between words, or join particles to them.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_PIECE = regex.compile(rf"(?V1)([[{_UNSPACED}]&&[\pL\pN\pM]]+)|([[\pL\pN\pM]--[{_UNSPACED}]]+)")
_ASCII_WORD = re.compile("[a-z0-9]+")
_ACCENTS_AND_INVISIBLES = re.compile("[\u0300-\u036f\u00ad\ufe00-\ufe0f]")


def index_terms(text: str) -> set[str]:
    """Words. Chinese and the like give each character and each pair, so a match never depends on where words end."""
    runs, terms = _split(text)
    for run in runs:
        terms.update(run, _pairs(run))
    return terms


def query_terms(text: str) -> set[str]:
    """A text has all the words of the query if these are among its `index_terms`."""
    runs, terms = _split(space_chinese(text))
    for run in runs:
        terms.update(_pairs(run) or run)
    return terms


def _split(text: str) -> tuple[list[str], set[str]]:
    """The unspaced runs, and the words: without case, accents or an English plural."""
    if text.isascii():
        return [], set(map(_stem, _ASCII_WORD.findall(text.lower())))
    plain = _ACCENTS_AND_INVISIBLES.sub("", unicodedata.normalize("NFKD", text).casefold())
    pieces = _PIECE.findall(unicodedata.normalize("NFC", plain))
    return [run for run, _word in pieces if run], {_stem(word) for _run, word in pieces if word}


def _stem(word: str) -> str:
    """“Policies” meets “policy”, and “cookies” “cookie”."""
    if len(word) > 3 and word[-1] == "s" and word[-2] != "s":
        word = word[:-1]
    return (word[:-2] + "y" if len(word) > 3 and word.endswith("ie") else word)[:_LONGEST]


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]
