"""The title and text of one file, by its kind. Paragraphs are parted by blank lines, as in Markdown."""

import html
import importlib
import re
import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

from kappadesk.errors import InputError
from kappadesk.formats.containers.encoding import find_encoding
from kappadesk.formats.containers.file import File, check_expansion
from kappadesk.formats.limits import MEGABYTE
from kappadesk.text.language import gettext as _
from kappadesk.text.markup import page_text
from kappadesk.text.tokens import has_chinese

_WORD_BYTES = 200 * MEGABYTE  # unpacked, and all held in memory
_FRONT_MATTER = re.compile(r"\A---\n(?P<fields>\w+:.*?)\n---\n", re.DOTALL)
_PDFIUM = threading.Lock()  # it must never run in two threads


class Text(NamedTuple):
    body: str
    title: str = ""


def _decoded(path: Path) -> str:
    text = path.read_text(find_encoding(File(path), "").name).removeprefix("\ufeff")
    if "\0" in text:
        raise InputError(_("It is not a text file."))
    return text


def _plain(path: Path) -> Text:
    return Text(_decoded(path))


def _markdown(path: Path) -> Text:
    text = _decoded(path)
    front, body = _FRONT_MATTER.match(text), _FRONT_MATTER.sub("", text)
    title = (front and re.search(r"^title: *(.+)", front["fields"], re.MULTILINE)) or re.match(r"\s*# +(.+)", body)
    return Text(body, title[1].strip("\"' ") if title else "")


def _html(path: Path) -> Text:
    source = " ".join(_decoded(path).split())  # a line end in HTML is only a space
    title = re.search(r"<title[^<>]*>([^<]*)", source, re.IGNORECASE)
    body = page_text(source, without={"nav", "footer"})
    return Text(body.replace("\n", "\n\n"), html.unescape(title[1]) if title else "")


def _word(path: Path) -> Text:
    docx = _needed("docx")
    with ZipFile(path) as parts:
        check_expansion(path.name, path.stat().st_size, sum(part.file_size for part in parts.infolist()), _WORD_BYTES)
    blocks = [_word_block(block) for block in docx.Document(str(path)).iter_inner_content()]
    body = "\n\n".join(filter(str.strip, blocks))
    title = re.match(r"# (.+)", body)
    return Text(body, title[1] if title else "")


def _word_block(block: Any) -> str:
    if hasattr(block, "rows"):
        return "\n".join(" | ".join(cell.text for cell in row.cells) for row in block.rows)
    is_heading = block.text.strip() and getattr(block.style, "name", "").startswith(("Heading", "Title"))
    return f"# {block.text}" if is_heading else block.text


def _pdf(path: Path) -> Text:
    """By PDFium. pypdf reads many Chinese characters of a browser's PDF as the radicals that look like them."""
    pdfium = _needed("pypdfium2")
    with _PDFIUM, closing(pdfium.PdfDocument(path)) as document:
        pages = [page.get_textpage().get_text_bounded() for page in document]
    if not any(map(str.strip, pages)):
        raise InputError(_("It has no text, so it is probably a scan. Run OCR on it first."))
    return Text("\n\n".join(map(_unwrapped, pages)))


def _unwrapped(page: str) -> str:
    """Joins each line that runs to the margin with the next. A PDF keeps lines, and no paragraphs."""
    lines = [line.strip() for line in page.replace("\x02", "").splitlines()]  # PDFium's mark for a broken word
    widths = [len(line.encode("gb18030", "replace")) for line in lines]  # a Chinese character is twice as wide
    full = 0.75 * max(widths, default=0)
    return "".join(
        line + ("\n\n" if width < full else "" if has_chinese(line[-2:]) else " ")
        for line, width in zip(lines, widths, strict=True)
    ).strip()


def _needed(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(_("PDF and Word files need an extra: pip install 'kappadesk[documents]'")) from None


READERS: dict[str, Callable[[Path], Text]] = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), _markdown),
    **dict.fromkeys((".txt", ".rst"), _plain),
    **dict.fromkeys((".html", ".htm"), _html),
    ".docx": _word,
    ".pdf": _pdf,
}
