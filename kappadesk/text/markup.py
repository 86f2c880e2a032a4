"""Markdown as HTML that is safe to show."""

import nh3
from markdown_it import MarkdownIt

# No images: an answer must not make the reader's browser fetch anything. No reference links: [1] is a citation.
_RENDERER = MarkdownIt("js-default", {"breaks": True}).disable(["image", "reference"])
_CLEANER = nh3.Cleaner(tags=nh3.ALLOWED_TAGS - {"img"}, url_schemes={"http", "https", "mailto"})


def markdown_html(text: str) -> str:
    """For guidelines and descriptions. What people grade goes through `answer_html`, which drops nothing."""
    return _CLEANER.clean(_RENDERER.render(text))
