"""Markdown as HTML that is safe to show."""

from functools import cache

import nh3
from markdown_it import MarkdownIt


@cache
def _renderer() -> MarkdownIt:
    # No images: an answer must not make the reader's browser fetch anything. No reference links: [1] is a citation.
    return MarkdownIt("js-default", {"breaks": True}).disable(["image", "reference"])


@cache
def _cleaner() -> nh3.Cleaner:
    return nh3.Cleaner(tags=nh3.ALLOWED_TAGS - {"img"}, url_schemes={"http", "https", "mailto"})


def markdown_html(text: str) -> str:
    """For guidelines and descriptions. What people grade goes through `answer_html`, which drops nothing."""
    return _cleaner().clean(_renderer().render(text))
