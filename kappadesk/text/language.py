"""Translates messages for code that knows no Django. They are English until the app hands over its catalogue."""

from collections.abc import Callable
from gettext import NullTranslations
from typing import Protocol


class Catalogue(Protocol):
    def gettext(self, message: str, /) -> str: ...

    def ngettext(self, singular: str, plural: str, count: int, /) -> str: ...


_catalogue: Catalogue = NullTranslations()
_of_stored: Callable[[str], str] = str


def translate_with(catalogue: Catalogue, of_stored: Callable[[str], str] = str) -> None:
    global _catalogue, _of_stored
    _catalogue, _of_stored = catalogue, of_stored


def gettext(message: str) -> str:
    return _catalogue.gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalogue.ngettext(singular, plural, count)


def gettext_noop(message: str) -> str:
    """Marks built-in wording for the catalogue. It is stored in English, and translated where it is shown."""
    return message


def stored_text(text: str) -> str:
    """Translates a message that was stored with its values filled in, such as a reason. Other text stays."""
    return _of_stored(text)


def current_language() -> str:
    return getattr(_catalogue, "get_language", lambda: "en")()
