"""Fills {question} and the like into a user's text. Other braces are left alone."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any

from kappadesk.errors import InputError, NotApplicableError
from kappadesk.text.language import gettext as _
from kappadesk.text.language import gettext_noop

_NAME = r"meta\.[^{}\n]+?|[^\W\d][\w.]*"
PLACEHOLDER = re.compile(rf"\{{\{{\s*(?P<double>{_NAME})\s*\}}\}}|\{{(?P<single>{_NAME})\}}")
_SYNONYMS = {"reference": "references", "context": "contexts"}


def name_of(found: re.Match[str]) -> str:
    return found["single"] or found["double"]


def field_of(name: str) -> str:
    """The key of a row that a placeholder reads."""
    return "meta" if name.startswith("meta.") else _SYNONYMS.get(name, name)


def fields_in(text: str) -> set[str]:
    return {field_of(name_of(found)) for found in PLACEHOLDER.finditer(text)}


def check_known(name: str, known: Collection[str]) -> None:
    if field_of(name) not in known:
        names = ", ".join("{meta.KEY}" if each == "meta" else f"{{{each}}}" for each in known)
        message = _("There is no placeholder %(name)s. There are: %(names)s.")
        raise InputError(message % {"name": f"{{{name}}}", "names": names})


def value_of(name: str, row: Mapping[str, Any]) -> Any:
    if not name.startswith("meta."):
        return row[field_of(name)]
    key = name.removeprefix("meta.")
    if row["meta"].get(key) is None:
        raise NotApplicableError(gettext_noop("The question has no “%(key)s” among its metadata.") % {"key": key})
    return row["meta"][key]


def text_of(name: str, row: Mapping[str, Any]) -> str:
    value, field = value_of(name, row), field_of(name)
    if isinstance(value, str):
        return value
    if field == "meta":
        return json.dumps(value, ensure_ascii=False)
    if field == "history":
        return "\n".join(f"{turn.get('role', '')}: {turn.get('content', '')}" for turn in value)
    return ("\n" if field == "references" else "\n\n").join(value)


def fill(text: str, row: Mapping[str, Any]) -> str:
    """In one pass, so that braces in a question or an answer stay as they are."""
    return PLACEHOLDER.sub(lambda found: text_of(name_of(found), row), text)
