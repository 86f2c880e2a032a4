"""A kind of file that a plug-in's format parses by itself."""

from collections.abc import Iterator
from contextlib import contextmanager

from kappadesk.errors import InputError
from kappadesk.formats.containers.base import Container, Entries, Entry, storable_entry
from kappadesk.formats.containers.file import File
from kappadesk.formats.notices import Warn, items_of
from kappadesk.formats.tools.base import Format
from kappadesk.text.language import gettext as _


class Parsed(Container):
    def __init__(self, file: File, parser: type[Format]) -> None:
        super().__init__(file)
        self.parser, self.kind = parser, parser.key

    def entries(self, warn: Warn) -> Entries:
        place = items_of(self.file.name, "")
        with self.file.open() as stream, failures_of(self.parser, self.file.name):
            for number, cells in enumerate(self.parser.parse(stream), 1):
                yield storable_entry(Entry(place(number), cells), warn)


@contextmanager
def failures_of(adapter: type[Format], name: str) -> Iterator[None]:
    """Turns a plug-in's exception into a message that names the plug-in."""
    try:
        yield
    except Exception as error:
        if isinstance(error, InputError) or adapter.__module__.startswith("kappadesk.formats."):
            raise
        message = _("The format plug-in “%(key)s” failed on %(file)s: %(error)s.")
        raise InputError(message % {"key": adapter.key, "file": name, "error": repr(error)}) from error
