"""Kinds of file, told apart by their content. Each yields entries: rows as they stand, before any field is known."""

import re

from kappadesk.errors import InputError
from kappadesk.formats.containers.base import Container
from kappadesk.formats.containers.delimited import Delimited
from kappadesk.formats.containers.encoding import find_encoding
from kappadesk.formats.containers.file import File
from kappadesk.formats.containers.json_document import JsonDocument
from kappadesk.formats.containers.json_lines import JsonLines
from kappadesk.formats.containers.parquet import Parquet
from kappadesk.formats.containers.workbook import Workbook
from kappadesk.formats.options import ReadOptions
from kappadesk.text.language import gettext as _
from kappadesk.text.language import gettext_noop

HEAD_BYTES = 2**20
UNREADABLE = {
    rb"\xd0\xcf\x11\xe0": gettext_noop(
        "an old or password-protected Office file. Save it as xlsx or CSV, without a password"
    ),
    rb"%PDF-|\x89PNG|\xff\xd8\xff|GIF8[79]a": gettext_noop("a document or a picture, not a table"),
    rb"SQLite format 3\0": gettext_noop("a database. Export its table as CSV"),
    rb"(?s:.{257})ustar[\0 ]|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": gettext_noop("an archive. Unpack it first"),
    rb"\x1f\x8b|PK\x03\x04|PAR1\x15": gettext_noop("a packed file that was packed again. Unpack it first"),
    rb"(?i:\s*<(!doctype|html|\?xml))": gettext_noop("a web page or XML. Save the table as CSV, xlsx or JSON"),
    rb"version https://git-lfs": gettext_noop("a Git LFS pointer, not the data. Fetch the data with `git lfs pull`"),
}


def open_container(file: File, options: ReadOptions) -> Container:
    start = file.head(512)
    if start.startswith(b"PK\x03\x04") and not file.unpack:
        return Workbook(file, options)
    if start.startswith(b"PAR1\x15") and not file.unpack:
        return Parquet(file)
    for magic, what in UNREADABLE.items():
        if re.match(magic, start):
            raise InputError(_("%(file)s is %(what)s.") % {"file": file.name, "what": _(what)})
    encoding, data = find_encoding(file, options.encoding), file.head(HEAD_BYTES)
    head = data.decode(encoding.name, "replace").lstrip("\ufeff")
    if not head.strip():
        raise InputError(_("%(file)s is empty.") % {"file": file.name})
    if re.match(r'\s*(```|//|/\*|#).*\s+(\[\s*)?\{\s*"', head):
        raise InputError(
            _("%(file)s, line 1: a comment or a code fence stands before the JSON. Remove it.") % {"file": file.name}
        )
    if _is_json_lines(head, file.name, whole=len(data) < HEAD_BYTES):
        return JsonLines(file, encoding)
    if re.match(r'\s*(\{\s*["\'}]|\[\s*([{\["]|\]\s*$))', head):
        return JsonDocument(file, encoding)
    return Delimited(file, encoding, head, options)


def _is_json_lines(head: str, name: str, whole: bool) -> bool:
    lines = [line.strip() for line in re.split(r"[\r\n]+", head.strip(), maxsplit=3)[:3]]
    named = bool(re.search(r"\.(jsonl|ndjson)(\.|$)", name.lower()))
    is_object = [line.startswith("{") and line.removesuffix(",").endswith("}") for line in lines]
    if lines[0].startswith("[") or lines[0] == "{":
        return False
    if len(lines) == 1:  # it may be a whole document on one line
        return named and lines[0].startswith("{") and not (whole and is_object[0])
    return (
        is_object[0] or (is_object[1] and (named or lines[0].startswith("{"))) or (named and lines[0].startswith("{"))
    )
