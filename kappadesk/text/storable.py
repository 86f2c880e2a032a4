"""PostgreSQL refuses NUL and UTF-8 cannot hold a lone surrogate, so neither is stored on any database."""

import re

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    return UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", text)
