"""Markdown as HTML that is safe to show, and HTML as text."""

import html
import re
from collections.abc import Set

import nh3
from markdown_it import MarkdownIt

# No images: an answer must not make the reader's browser fetch anything. No reference links: [1] is a citation.
_RENDERER = MarkdownIt("js-default", {"breaks": True}).disable(["image", "reference"])
_CLEANER = nh3.Cleaner(tags=nh3.ALLOWED_TAGS - {"img"}, url_schemes={"http", "https", "mailto"})
_UNSEEN = {"script", "style", "noscript", "template", "svg", "title", "iframe"}
_BLOCKS = "p|div|br|li|[oud]l|d[td]|tr|h[1-6]|table|section|article|header|footer|nav|main|aside|pre|blockquote|option"
_BLOCK = re.compile(rf"</?({_BLOCKS})(?=[\s/>])", re.IGNORECASE)
_TABLE_CELL = re.compile(r"<(?=t[dh][\s>])", re.IGNORECASE)


def markdown_html(text: str) -> str:
    """For guidelines and descriptions. What people grade goes through `answer_html`, which drops nothing."""
    return _CLEANER.clean(_RENDERER.render(text))


def page_text(source: str, without: Set[str] = frozenset()) -> str:
    """What a reader would see of an HTML page, a line for each block. `without` names further elements to leave out."""
    # As <br>, blocks do not nest: the parser is slow on pages that never close them.
    flat = _BLOCK.sub(lambda tag: tag[0] if tag[1].lower() in without else "\n<br", source)
    spaced = _TABLE_CELL.sub(" <", flat)
    seen = html.unescape(nh3.clean(spaced, tags=set(), attributes={}, clean_content_tags={*_UNSEEN, *without}))
    return "\n".join(filter(None, (" ".join(line.split()) for line in seen.splitlines())))
