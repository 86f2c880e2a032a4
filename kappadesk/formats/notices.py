"""Warnings about a file, and the names of places in it."""

from collections.abc import Callable

from kappadesk.text.language import gettext as _

Warn = Callable[[str, str], None]  # where, and what

Place = Callable[[int], str]  # names a place in a file by its number

MOST_KINDS = 100


class Notices:
    """Warnings, each told once: with its first place and the number of others."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}
        self._last: dict[str, str] = {}
        self._counts: dict[str, int] = {}

    def warn(self, where: str, message: str) -> None:
        if message in self._counts:
            self._counts[message] += where != self._last[message]
            self._last[message] = where
        elif len(self._counts) < MOST_KINDS:
            self._first[message], self._last[message], self._counts[message] = where, where, 1

    def sentences(self) -> list[str]:
        return [sentence(self._places(message), message) for message in self._counts]

    def _places(self, message: str) -> str:
        first, others = self._first[message], self._counts[message] - 1
        return _("%(where)s and %(others)s more") % {"where": first, "others": f"{others:,}"} if others else first


def sentence(where: str, problem: object) -> str:
    return _("%(where)s: %(problem)s.") % {"where": where, "problem": problem}


def lines_of(file: str) -> Place:
    return _numbering(_("%(file)s, line %(number)s"), file)


def rows_of(file: str) -> Place:
    return _numbering(_("%(file)s, row %(number)s"), file)


def items_of(file: str, section: str) -> Place:
    wording = _("%(file)s, %(section)s item %(number)s") if section else _("%(file)s, item %(number)s")
    return _numbering(wording, file, section)


def _numbering(wording: str, file: str, section: str = "") -> Place:
    """Every row is given its place, so the wording is looked up once for the file."""
    return lambda number: wording % {"file": file, "section": section, "number": number}


def ignore_warning(where: str, message: str) -> None:
    """A `Warn` for rows that will be read again, and warned about then."""
