"""Which encoding a text file has. A guess counts as certain only where the text is plausible in that one alone."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, TextIO

from annotate.importers.advice import advice
from annotate.importers.containers.file import File
from kappadesk.errors import InputError
from kappadesk.text.language import gettext as _

HEAD_BYTES = 2**20
MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    ("\ufeff".encode("gb18030"), "gb18030"),
)
# For a page to offer.
ENCODINGS = ("utf-8", "utf-16", "gb18030", "big5", "cp1252", "cp1250", "cp1251", "cp932", "cp949", "mac-roman")

_LOWER, _UPPER = "àáâãäåæçèéêëíîïñòóôõöøùúûüßœ", "ÀÁÂÃÄÅÆÇÈÉÊËÍÎÏÑÓÔÕÖØÚÜŒ"
_LETTER = f"[A-Za-z{_LOWER}{_UPPER}]"
# What other encodings look like when they are read as cp1252.
_NOT_WESTERN = re.compile(
    rf"[^\x00-\x7f{_LOWER}{_UPPER}‘’“”„–—…•€£¥¢§©®™°±²³µ·«»¿¡ºª¼½¾×÷´\xa0]"
    rf"|[{_LOWER}{_UPPER}]{{4}}|[^\x00-\x7f]{{6}}|[a-z{_LOWER}][{_UPPER}]"
    rf"|{_LETTER}[‘“”„•€£¥¢§©®™±²³µ«»¿¡ºª¼½¾×÷]{_LETTER}"
    rf"|(?<![A-Za-z\x80-\uffff])[^\x00-\x7f]*[{_LOWER}{_UPPER}]{{2}}[^\x00-\x7f]*+(?![A-Za-z])"
)


class Encoding(NamedTuple):
    name: str
    certain: bool = True
    example: str = ""  # words that show whether a guess is right


def find_encoding(file: File, chosen: str) -> Encoding:
    head = file.head(HEAD_BYTES)
    for mark, name in MARKS:
        if head.startswith(mark):
            return Encoding(name)
    if chosen:
        return Encoding(_known(chosen))
    even, odd = head[0:4000:2].count(0), head[1:4000:2].count(0)
    if max(even, odd) > max(4 * min(even, odd), min(len(head), 4000) // 20, 3):
        return Encoding("utf-16-le" if odd > even else "utf-16-be")
    if head.isascii() and not file.unpack:
        head = _first_beyond_ascii(file)
    if _decoded(head, "utf-8") is not None:
        return Encoding("utf-8")
    return _legacy(head)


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


def _first_beyond_ascii(file: File) -> bytes:
    with file.open() as stream:
        while chunk := stream.read(HEAD_BYTES):
            if not chunk.isascii():
                return chunk + stream.read(HEAD_BYTES)
    return b""


def _decoded(data: bytes, name: str) -> str | None:
    try:
        return codecs.getincrementaldecoder(name)().decode(data, final=len(data) < HEAD_BYTES)
    except UnicodeDecodeError:
        return None


def _legacy(data: bytes) -> Encoding:
    chinese, western = _decoded(data, "gb18030"), _decoded(data, "cp1252")
    plausible = []
    if chinese is not None and _is_chinese(chinese, data):
        plausible.append("gb18030")
    if western is not None and _is_western(western):
        plausible.append("cp1252")
    name = plausible[0] if plausible else _suggestion(data)
    words = re.search(r"\w{0,12}[^\x00-\x7f]\S{0,12}", data.decode(name, "replace"))
    return Encoding(name, len(plausible) == 1, words[0] if words else "")


def _is_western(text: str) -> bool:
    beyond = len(text) - len(text.encode("ascii", "ignore"))
    return len(_NOT_WESTERN.findall(text)) <= beyond // 100


def _is_chinese(text: str, data: bytes) -> bool:
    """Nearly all of real Chinese is GB2312's punctuation and its 3,755 common characters."""
    beyond = [character for character in text if character > "\x7f"][:5000]
    leads = [character.encode("gb2312", "replace")[0] for character in beyond]
    common = sum(lead in (0xA1, 0xA2, 0xA3) or 0xB0 <= lead <= 0xD7 for lead in leads)
    # Korean has the same bytes as the first half of those characters.
    korean = len(leads) >= 8 and max(leads) <= 0xC8 and _decoded(data, "euc-kr") is not None
    return common >= 0.8 * len(leads) and not korean


def _suggestion(data: bytes) -> str:
    from charset_normalizer import from_bytes

    best = from_bytes(data[: 2**16], cp_isolation=[name.replace("-", "_") for name in ENCODINGS[2:]]).best()
    return best.encoding.replace("_", "-") if best else "latin-1"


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
    with file.open() as stream:
        try:
            while piece := stream.readline(HEAD_BYTES):
                line += decoder.decode(piece).count("\n")
        except UnicodeError:
            pass
    return line
