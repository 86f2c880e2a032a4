"""PostgreSQL refuses NUL and UTF-8 cannot hold a lone surrogate, so neither is stored on any database."""

import re

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    if text.isascii() and "\0" not in text:  # far faster than the search
        return text
    return UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", text)
