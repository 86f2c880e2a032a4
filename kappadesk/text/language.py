"""Translates messages for code that knows no Django. They are English until the app hands over its catalogue."""

from gettext import NullTranslations
from typing import Protocol


class Catalogue(Protocol):
    def gettext(self, message: str, /) -> str: ...

    def ngettext(self, singular: str, plural: str, count: int, /) -> str: ...


_catalogue: Catalogue = NullTranslations()


def translate_with(catalogue: Catalogue) -> None:
    global _catalogue
    _catalogue = catalogue


def gettext(message: str) -> str:
    return _catalogue.gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalogue.ngettext(singular, plural, count)


def gettext_noop(message: str) -> str:
    """Marks built-in wording for the catalogue. It is stored in English, and translated where it is shown."""
    return message


def current_language() -> str:
    return getattr(_catalogue, "get_language", lambda: "en")()
