"""Whose file it is: a benchmark's, another tool's, or a plain table."""

from collections.abc import Sequence

from annotate.importers.containers.base import Entry
from annotate.importers.formats.base import Format
from kappadesk.errors import InputError

# The first that recognises a file reads it.
FORMATS: dict[str, type[Format]] = {each.key: each for each in (Format,)}


def find_format(sample: Sequence[Entry], chosen: str) -> type[Format]:
    if chosen and chosen not in FORMATS:
        raise InputError(f"“{chosen}” is not a format. The formats are {', '.join(FORMATS)}.")
    if chosen:
        return FORMATS[chosen]
    return next((each for each in FORMATS.values() if any(map(each.recognises, sample[:20]))), Format)
