"""Translates a message that was stored in English with its values filled in, such as the reason of a verdict.

A worker does not know who will read it. So the text is matched against the catalogue's messages when it is shown, which
also covers what earlier releases stored. Any other text, such as a model's, stays as it is.
"""

import re
from functools import cache

from django.utils.translation import get_language, gettext, trans_real

_PLACEHOLDER = re.compile(r"%\((\w+)\)[sd]")
_WORDED = ("cause", "failure", "unit")  # placeholders that hold another message
_LEAST_WORDING = 19  # characters. A message with less could match anyone's text, unless its values are numbers
_LONGEST = 1000


def in_readers_language(text: str) -> str:
    if not text or len(text) > _LONGEST:
        return text
    sentences = re.split(r"(?<=\.) ", text)
    if len(sentences) > 1 and all(each := [_translated(sentence) for sentence in sentences]):
        return "".join(each)
    if whole := _translated(text):
        return whole
    cause, bracket, quoted = text.partition(" (")  # an endpoint's own words follow what they mean
    return (_translated(cause) or cause) + bracket + quoted


def _translated(text: str) -> str:
    """Empty if it is no message of ours."""
    if (plain := gettext(text)) != text:
        return plain
    for message, wording, pattern in _templates(get_language()):
        if all(part in text for part in wording) and (match := pattern.fullmatch(text)):
            values = {
                name: in_readers_language(said) if name in _WORDED else said for name, said in match.groupdict().items()
            }
            return _PLACEHOLDER.sub(r"%(\1)s", gettext(message)) % values
    return ""


@cache
def _templates(language: str) -> list[tuple[str, list[str], re.Pattern[str]]]:
    """The messages with placeholders, those with the most wording first."""
    found = []
    for message in trans_real.translation(language)._catalog.keys():  # type: ignore[attr-defined]  # noqa: SIM118
        parts = _PLACEHOLDER.split(message) if isinstance(message, str) else []  # a plural's key is a tuple
        wording, names = parts[::2], parts[1::2]
        if names and len(set(names)) == len(names) and "%" not in "".join(wording):
            value = ".*?" if len("".join(wording)) >= _LEAST_WORDING else r"\d+"
            groups = [*(f"(?P<{name}>{value})" for name in names), ""]
            pattern = "".join(re.escape(words) + group for words, group in zip(wording, groups, strict=True))
            found.append((message, wording, re.compile(pattern, re.DOTALL)))
    return sorted(found, key=lambda each: -len("".join(each[1])))
