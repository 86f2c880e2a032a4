"""Files, folders and zip files to documents. A file that cannot be read is named, and the rest go on."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile, ZipInfo

from kappadesk.documents.texts import READERS
from kappadesk.errors import InputError
from kappadesk.formats.limits import GIGABYTE, MEGABYTE, size
from kappadesk.text.language import gettext as _
from kappadesk.text.storable import storable

MOST_FILES = 20_000
FILE_BYTES = 50 * MEGABYTE
ALL_BYTES = GIGABYTE  # unpacked
ALL_CHARACTERS = 60_000_000  # their index is held in memory

_NOT_CONTENT = (".", "~$", "__MACOSX")  # hidden files, Word's locks, and what macOS adds to a zip file
_MARKED_UTF8 = 0x800  # a flag of a zip file's member


@dataclass(frozen=True)
class Document:
    name: str  # its path within the folder or zip file; no two are alike
    title: str
    text: str


@dataclass(frozen=True)
class Unread:
    name: str
    reason: str


@dataclass(frozen=True)
class Collection:
    documents: list[Document] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)


@dataclass(frozen=True)
class _Entry:
    name: str
    size: int
    on_disk: Callable[[], Path]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()


def read_documents(paths: Iterable[Path]) -> Collection:
    """Raises InputError beyond the limits, or if nothing can be read. Files are counted before any is read."""
    found = Collection()
    with ExitStack() as resources:
        entries = _within_limits(entry for path in paths for entry in _entries(path, found.unread, resources))
        name_of_text: dict[str, str] = {}
        names: set[str] = set()
        characters = 0
        for entry in entries:
            name = entry.name if entry.name not in names else f"{entry.name} ({len(names) + 1})"
            try:
                title, text = _read(entry)
                if text in name_of_text:
                    raise InputError(_("Its text is the same as that of %(name)s.") % {"name": name_of_text[text]})
            except InputError as error:
                found.unread.append(Unread(name, str(error)))
                continue
            if (characters := characters + len(text)) > ALL_CHARACTERS:
                message = _("The documents hold more than the limit of %(limit)s characters. Give a part of them.")
                raise InputError(message % {"limit": f"{ALL_CHARACTERS:,}"})
            name_of_text[text] = name
            names.add(name)
            found.documents.append(Document(name, title, text))
    if not found.documents:
        reasons = [f"{each.name}: {each.reason}" for each in found.unread[:5]] or [_("There is no file there.")]
        raise InputError(" ".join([_("No document could be read."), *reasons]))
    return found


def _entries(path: Path, unread: list[Unread], resources: ExitStack) -> Iterator[_Entry]:
    if not path.exists():
        raise InputError(_("There is no file or folder %(path)s.") % {"path": storable(str(path))})
    for file in _files_in(path) if path.is_dir() else [path]:
        name = storable(file.relative_to(path).as_posix() if path.is_dir() else file.name)
        if not file.is_file():
            unread.append(Unread(name, _("It is not a file, or links to none.")))
        elif file.suffix.lower() != ".zip":
            yield _Entry(name, file.stat().st_size, partial(Path, file))
        else:
            try:
                yield from _members(resources.enter_context(ZipFile(file)), resources)
            except (BadZipFile, OSError, NotImplementedError, UnicodeError) as error:
                unread.append(Unread(name, _damaged(error)))


def _files_in(top: Path) -> Iterator[Path]:
    for folder, folders, files in os.walk(top):
        folders[:] = sorted(name for name in folders if not name.startswith(_NOT_CONTENT))
        yield from (Path(folder, name) for name in sorted(files) if not name.startswith(_NOT_CONTENT))


def _members(archive: ZipFile, resources: ExitStack) -> Iterator[_Entry]:
    scratch = Path(resources.enter_context(TemporaryDirectory()), "document")

    def unpacked(member: ZipInfo) -> Path:
        """Never under the member's own name, which could lead anywhere. No more is read than its stated size."""
        with archive.open(member) as stream:
            scratch.write_bytes(stream.read(member.file_size))
        return scratch

    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        name = PurePosixPath(storable(_name_of(member)).replace("\\", "/"))
        if not (member.is_dir() or any(part.startswith(_NOT_CONTENT) for part in name.parts)):
            yield _Entry(str(name), member.file_size, partial(unpacked, member))


def _name_of(member: ZipInfo) -> str:
    """Many programs do not mark a name's encoding: macOS writes UTF-8, and Chinese Windows GBK."""
    for encoding in () if member.flag_bits & _MARKED_UTF8 else ("utf-8", "gb2312"):
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode(encoding)
    return member.filename


def _within_limits(entries: Iterable[_Entry]) -> list[_Entry]:
    listed, total = [], 0
    for entry in entries:
        listed.append(entry)
        total += entry.size if entry.suffix in READERS and entry.size <= FILE_BYTES else 0
        if len(listed) > MOST_FILES:
            message = _("There are more than the limit of %(limit)s files. Give a part of them.")
            raise InputError(message % {"limit": f"{MOST_FILES:,}"})
        if total > ALL_BYTES:
            message = _("The documents take more than the limit of %(limit)s. Give a part of them.")
            raise InputError(message % {"limit": size(ALL_BYTES)})
    return listed


def _read(entry: _Entry) -> tuple[str, str]:
    if entry.suffix not in READERS:
        raise InputError(_("It is not Markdown, text, HTML, PDF or Word (.docx)."))
    if entry.size > FILE_BYTES:
        raise InputError(_("It is larger than the limit of %(limit)s.") % {"limit": size(FILE_BYTES)})
    try:
        body, title = READERS[entry.suffix](entry.on_disk())
    except InputError:
        raise
    except Exception as error:  # each library has many errors of its own for a damaged file
        raise InputError(_damaged(error)) from None
    if not body.strip():
        raise InputError(_("It has no text."))
    return storable(title.strip()[:200] or PurePosixPath(entry.name).stem), storable(body.strip())


def _damaged(error: Exception) -> str:
    return _("It is damaged, or needs a password (%(error)s).") % {"error": storable(str(error))[:200]}
