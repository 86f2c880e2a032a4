"""Two texts with the words marked that the other lacks."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

# A word with the space after it, or else one character: Chinese has no spaces.
_PIECE = re.compile(r"(?:[^\W\u2e80-\U0003ffff]+|\S)\s*|\s+")


def marked_differences(one: str, other: str) -> tuple[SafeString, SafeString]:
    pieces = [_PIECE.findall(text) for text in (one, other)]
    words = [[piece.strip() for piece in own] for own in pieces]
    steps = SequenceMatcher(None, words[0], words[1]).get_opcodes()
    left = [(kind, "".join(pieces[0][start:end])) for kind, start, end, _start, _end in steps]
    right = [(kind, "".join(pieces[1][start:end])) for kind, _start, _end, start, end in steps]
    return _html(left), _html(right)


def _html(runs: Iterable[tuple[str, str]]) -> SafeString:
    shown = (text if kind == "equal" else format_html("<mark>{}</mark>", text) for kind, text in runs if text)
    return format_html_join("", "{}", ((each,) for each in shown))
