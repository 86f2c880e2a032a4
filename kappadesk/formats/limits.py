"""How much a file may hold. Each limit is well above the largest benchmark files."""

import os

from kappadesk.text.language import gettext as _

MEGABYTE = 2**20
GIGABYTE = 2**30

FILE_BYTES = 16 * GIGABYTE
DECOMPRESSED_BYTES = 128 * GIGABYTE
WORKBOOK_BYTES = 2 * GIGABYTE  # unpacked; a workbook's texts are held in memory
JSON_CHARACTERS = int(os.environ.get("KAPPADESK_MAX_JSON_MB", "2048")) * MEGABYTE  # of one object, held in memory
ROW_CHARACTERS = 128 * MEGABYTE
COLUMNS = 2000
NESTING = 64
CELL_CHARACTERS = 32_767  # Excel's limit, in UTF-16 units

# Text shrinks about tenfold. A file that has passed this size at this ratio is refused without unpacking the rest.
EXPANSION_RATIO = 500
EXPANSION_FROM_BYTES = 256 * MEGABYTE


def size(count: int) -> str:
    if count >= GIGABYTE:
        return f"{count / GIGABYTE:.3g} GB"
    return f"{count / MEGABYTE:.4g} MB"


def row_too_long() -> str:
    return _("the row is longer than the limit of %(limit)s characters") % {"limit": f"{ROW_CHARACTERS:,}"}


def object_too_long() -> str:
    return _(
        "a JSON object is held in memory, and this one is larger than the limit of %(limit)s; "
        "save its rows as a list or as JSON Lines, or raise KAPPADESK_MAX_JSON_MB"
    ) % {"limit": size(JSON_CHARACTERS)}


def too_deep() -> str:
    return _("the row is nested deeper than the limit of %(limit)s levels") % {"limit": NESTING}
