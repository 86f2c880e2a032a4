"""A file's bytes, unpacked as they are read and within the limits."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from kappadesk.errors import InputError
from kappadesk.formats import limits
from kappadesk.text.language import gettext as _

COMPRESSIONS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
}


class File:
    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.name
        try:
            if path.exists() and not path.is_file():
                raise InputError(f"{path} is a {'folder' if path.is_dir() else 'pipe or device'}, not a file.")
            self.size = path.stat().st_size
            with path.open("rb") as stream:
                start = stream.read(10)
        except OSError as error:
            raise InputError(
                _("%(file)s cannot be read: %(error)s.") % {"file": path, "error": error.strerror}
            ) from None
        if self.size > limits.FILE_BYTES:
            raise InputError(
                _("%(file)s has %(size)s, more than the limit of %(limit)s.")
                % {"file": self.name, "size": limits.size(self.size), "limit": limits.size(limits.FILE_BYTES)}
            )
        self.unpack = next((opener for magic, opener in COMPRESSIONS.items() if re.match(magic, start)), None)
        self.position = 0  # in the file as it is stored
        self.unpacked = 0

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        self.position = self.unpacked = 0
        with self.path.open("rb") as stored, self.unpack(stored) if self.unpack else stored as stream:
            yield io.BufferedReader(_ProgressStream(self, stored, stream), 2**16)

    def head(self, count: int) -> bytes:
        with self.open() as stream:
            return stream.read(count)


class _ProgressStream(io.RawIOBase):
    """A stream that reports its progress to the file, and enforces the limits on decompression."""

    def __init__(self, file: File, stored: BinaryIO, stream: Any) -> None:
        self.file, self.stored, self.stream = file, stored, stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        file = self.file
        try:
            count = self.stream.readinto(buffer)
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InputError(
                _("%(file)s is damaged or cut short: %(error)s.") % {"file": file.name, "error": error}
            ) from None
        file.position, file.unpacked = self.stored.tell(), file.unpacked + count
        check_expansion(file.name, file.position, file.unpacked, limits.DECOMPRESSED_BYTES)
        return count


def check_expansion(name: str, stored: int, unpacked: int, limit: int) -> None:
    if unpacked > limit:
        raise InputError(
            _("%(name)s unpacks to more than the limit of %(limit)s.") % {"name": name, "limit": limits.size(limit)}
        )
    if unpacked > limits.EXPANSION_FROM_BYTES and unpacked > stored * limits.EXPANSION_RATIO:
        raise InputError(
            _("%(name)s unpacks to more than the limit of %(limit)s times its size.")
            % {"name": name, "limit": limits.EXPANSION_RATIO}
        )
