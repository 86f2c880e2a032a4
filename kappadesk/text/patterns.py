"""Compiles a regular expression that a user wrote."""

import math
from functools import lru_cache

import regex

from kappadesk.errors import InputError
from kappadesk.text.language import gettext as _

_LARGEST = 200_000  # characters, once its repeats are written out. Compiling takes about 250 bytes for each


@lru_cache(8)
def user_pattern(text: str) -> regex.Pattern[str]:
    """Match it with a timeout. Raises InputError if it is invalid, or could fill the memory, as a{999999999} would."""
    if "\n" in text or _written_out(text) > _LARGEST:  # a line break can end a comment that hides a repeat
        raise InputError(_("The regular expression must be one line, without large or many nested repeats."))
    try:
        return regex.compile(text, cache_pattern=False)
    except (regex.error, RecursionError) as error:
        raise InputError(_("The regular expression is not valid: %(error)s.") % {"error": error}) from None


def _written_out(text: str) -> float:
    """An upper bound, as if each repeat held all the others."""
    least_counts = regex.findall(r"\{([0-9]+)|\)\+", "".join(text.split()))
    return len(text) * math.prod(float(least or 1) + 1 for least in least_counts)
