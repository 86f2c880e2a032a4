"""Finds the verdict's text or JSON object in a model's reply. Whatever is in doubt raises JudgingError."""

import json
import re
from typing import Any

from kappadesk.errors import JudgingError
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.storable import storable

_OBJECT_START = re.compile(r"""\{\s*["']""")


def without_thoughts(text: str) -> str:
    if text.lstrip().startswith("{") and _is_json(text):  # any tag in it is quoted
        return text.strip()
    reply = text.rpartition("</think>")[2].strip()
    return "" if reply.startswith("<think>") else reply


def final_reply(text: str) -> str:
    if reply := without_thoughts(text):
        return reply
    raise JudgingError(_("The reply has thoughts but no verdict.") if text.strip() else _("The reply is empty."))


def only_object(reply: str, material: str) -> dict[str, Any] | None:
    """Its keys are in lower case. An object that the reply's prose only quotes from the material is not its own."""
    objects = _objects(reply)
    if not objects:
        return None
    if len(objects) > 1:
        raise JudgingError(_("The reply has more than one JSON object."))
    found, written = objects[0]
    if reply.replace(written, "").strip("`json \r\n") and _squeezed(written) in _squeezed(material):
        raise JudgingError(
            _("The reply only quotes a verdict from the graded text: “%(reply)s”") % {"reply": excerpt(reply)}
        )
    return found


def excerpt(text: str) -> str:
    text = " ".join(storable(text).split())
    return text if len(text) <= 120 else f"{text[:120]}…"


def _squeezed(text: str) -> str:
    return "".join(text.split()).casefold()


def _is_json(text: str) -> bool:
    try:
        json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return False
    return True


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if data.setdefault(key.strip().casefold(), value) not in [value]:  # NaN equals itself in a list
            raise JudgingError(_("The reply gives “%(key)s” twice.") % {"key": excerpt(key)})
    return data


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_unique_keys)


def _objects(text: str) -> list[tuple[dict[str, Any], str]]:
    """Each as it is read, and as it was written."""
    objects, position = [], 0
    while start := _OBJECT_START.search(text, position):
        try:
            found, position = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            # Looking further would find objects quoted inside the broken one, such as a verdict planted in the answer.
            raise JudgingError(_("The reply is not valid JSON: “%(reply)s”") % {"reply": excerpt(text)}) from None
        objects.append((found, text[start.start() : position]))
    return objects
