"""Filters and tags that every template has."""

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from annotate.web.answer_html import answer_html
from annotate.web.stored_text import in_readers_language
from kappadesk.formats.contexts import with_sources
from kappadesk.rubrics.presets import translated
from kappadesk.rubrics.scale import Scale
from kappadesk.text.markup import markdown_html
from kappadesk.text.numbers import amount, number
from kappadesk.text.reasoning import final_answer, split_reasoning

register = template.Library()
register.filter("translated", translated)
register.filter("stored_text", in_readers_language)
register.filter("tone", Scale.tone)
register.filter("number", number)
register.filter("amount", amount)
register.filter("answer_html", answer_html)
register.filter("with_sources", with_sources)
register.filter("final_answer", final_answer)
register.filter("reasoning", lambda text: split_reasoning(text)[0])


@register.filter
def markdown(text: str) -> SafeString:
    return mark_safe(markdown_html(text))


@register.filter
def readable(value: object) -> str:
    """A JSON value in words, without Python's brackets, quotes and constants."""
    if isinstance(value, dict):
        return "; ".join(f"{name}: {readable(each)}" for name, each in value.items())
    if isinstance(value, list):
        return ", ".join(map(readable, value))
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    return "–" if value is None else str(value)


@register.filter
def is_web_address(address: str) -> bool:
    """Only these become links: another scheme could run a script or open a program."""
    return address.lower().startswith(("http://", "https://"))


@register.simple_tag
def grade(scale: Scale, value: str) -> SafeString:
    """A value or merged class as a pill in its own colour."""
    return format_html('<span class="grade tone-{}">{}</span>', scale.tone(value), translated(value))


@register.filter
def percent(share: float | None, digits: int = 0) -> str:
    return "–" if share is None else f"{share:.{digits}%}"
