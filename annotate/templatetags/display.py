"""Filters and tags that every template has."""

from functools import cache

import nh3
from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

from annotate.answer_html import answer_html
from annotate.presets import translated
from annotate.scale import Scale
from kappadesk.text.reasoning import final_answer, split_reasoning

register = template.Library()
register.filter("translated", translated)
register.filter("answer_html", answer_html)
register.filter("final_answer", final_answer)
register.filter("reasoning", lambda text: split_reasoning(text)[0])


@cache
def _renderer() -> MarkdownIt:
    # No images: an answer must not make the reader's browser fetch anything. No reference links: [1] is a citation.
    return MarkdownIt("js-default", {"breaks": True}).disable(["image", "reference"])


@cache
def _cleaner() -> nh3.Cleaner:
    return nh3.Cleaner(tags=nh3.ALLOWED_TAGS - {"img"}, url_schemes={"http", "https", "mailto"})


@register.filter
def markdown(text: str) -> SafeString:
    """For guidelines and descriptions. What people grade goes through `answer_html`, which drops nothing."""
    return mark_safe(_cleaner().clean(_renderer().render(text)))


@register.simple_tag
def grade(scale: Scale, value: str) -> SafeString:
    """A value or merged class as a pill in its own colour."""
    return format_html('<span class="grade tone-{}">{}</span>', scale.tone(value), translated(value))


@register.filter
def tone(scale: Scale, value: str) -> str:
    return scale.tone(value)


@register.filter
def percent(share: float | None, digits: int = 0) -> str:
    return "–" if share is None else f"{share:.{digits}%}"


@register.filter
def number(value: float | None, digits: int = 2) -> str:
    """A dash for unknown, a true minus sign, and no minus on zero."""
    return "–" if value is None else f"{value:z,.{digits}f}".replace("-", "−")
