import json
from collections.abc import Iterable, Iterator
from typing import Any

from kappadesk.formats.writers.blocks import in_blocks

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False).encode


def json_lines(rows: Iterable[dict[str, Any]]) -> Iterator[bytes]:
    for block in in_blocks(f"{_encode(row)}\n" for row in rows):
        # JSON allows these raw, but many programs that read lines would break a row at them.
        yield block.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085").encode()
