"""Bytes to text. chardet names the encoding, unless the user does."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple, TextIO

from kappadesk.errors import InputError
from kappadesk.formats.advice import advice
from kappadesk.formats.containers.file import File
from kappadesk.text.language import gettext as _

SAMPLE_BYTES = 8 * 2**20
BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
# For a page to offer.
ENCODINGS = ("utf-8", "utf-16", "gb18030", "big5", "cp1252", "cp1250", "cp1251", "cp932", "cp949", "mac-roman")


class Encoding(NamedTuple):
    name: str
    example: str = ""  # for a guess that is not Unicode: words that show whether it is right


def find_encoding(file: File, chosen: str) -> Encoding:
    import chardet

    head = file.head(SAMPLE_BYTES)
    if chosen and not head.startswith(BYTE_ORDER_MARKS):
        return Encoding(_known(chosen))
    era = chardet.EncodingEra.MODERN_WEB
    name = chardet.detect(head, encoding_era=era, max_bytes=SAMPLE_BYTES, compat_names=False)["encoding"] or "utf-8"
    if name.startswith(("ascii", "utf")):
        return Encoding("utf-8" if name in ("ascii", "utf-8-sig") else name)
    text = head.decode(name, "replace")
    words = re.search(r"(?:\b\w{1,12})?[^\x00-\x7f].{0,24}", text)
    return Encoding(name, words[0].strip() if words else "")


def _known(name: str) -> str:
    try:
        b"\0\0\0\0".decode(name)
        b"a\xff".decode(name, "replace")  # codecs for host names, such as idna, refuse this
    except (LookupError, ValueError):
        raise InputError(
            _("The encoding “%(name)s” is not known. Common ones are %(names)s.")
            % {"name": name, "names": ", ".join(ENCODINGS)}
        ) from None
    return name


@contextmanager
def open_text(file: File, encoding: str) -> Iterator[TextIO]:
    """Line ends are kept as they are, and a byte-order mark is left to the reader of the first line."""
    try:
        with file.open() as stream:
            yield io.TextIOWrapper(stream, encoding, newline="")
    except UnicodeError:
        how = advice(command="with --encoding", upload=_("in the file settings"))
        raise InputError(
            _(
                "%(file)s, line %(number)s: the text is not %(encoding)s. Name the file's encoding "
                "%(how)s, such as gb18030 or cp1252, or save it as UTF-8."
            )
            % {"file": file.name, "number": _first_undecodable_line(file, encoding), "encoding": encoding, "how": how}
        ) from None


def _first_undecodable_line(file: File, encoding: str) -> int:
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    with file.open() as stream, suppress(UnicodeError):
        while piece := stream.readline(SAMPLE_BYTES):
            line += decoder.decode(piece).count("\n")
    return line
