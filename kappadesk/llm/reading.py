"""Reads a model's reply strictly. Whatever is in doubt is a failure, never a verdict."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from kappadesk.errors import JudgingError
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.storable import storable

_OBJECT_START = re.compile(r"""\{\s*["']""")
_FENCE = re.compile(r"```(?:\w*\n)?(.*?)```", re.DOTALL)


def describe(schema: Mapping[str, Any]) -> str:
    """The schema as a sketch for the prompt: local servers enforce a schema without showing it to the model."""
    if "enum" in schema:
        return " | ".join(json.dumps(value, ensure_ascii=False) for value in schema["enum"])
    if schema["type"] == "object":
        return "{" + ", ".join(f'"{name}": {describe(part)}' for name, part in schema["properties"].items()) + "}"
    if schema["type"] == "array":
        return f"[{describe(schema['items'])}, ...]"
    # Without quotation marks, inside which a small model copies the blank instead of filling it in.
    return f"<{schema['type']}: {schema['description']}>" if "description" in schema else f"<{schema['type']}>"


def without_thoughts(text: str) -> str:
    if text.lstrip().startswith("{") and _is_json(text):  # any tag in it is quoted
        return text.strip()
    reply = text.rpartition("</think>")[2].strip()
    return "" if reply.startswith("<think>") else reply


def read_reply(text: str, schema: Mapping[str, Any], choice: str = "", *, material: str = "") -> dict[str, Any]:
    """`material` is what the model was shown. An object that its prose only quotes from there is not its verdict."""
    reply = without_thoughts(text)
    if not reply:
        raise JudgingError(_("The reply has thoughts but no verdict.") if text.strip() else _("The reply is empty."))
    objects = _objects(reply)
    if len(objects) > 1:
        raise JudgingError(_("The reply has more than one JSON object."))
    if objects:
        found, written = objects[0]
        if reply.replace(written, "").strip("`json \r\n") and _squeezed(written) in _squeezed(material):
            raise JudgingError(f"The reply only quotes a verdict from the graded text: “{_excerpt(reply)}”")
        return _conform(found, schema, "reply")
    if choice and (value := _bare_option(reply, schema["properties"][choice]["enum"])) is not None:
        return _conform({choice: value}, schema, "reply")
    raise JudgingError(f"The reply has no verdict: “{_excerpt(reply)}”")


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
        if data.setdefault(key.strip().casefold(), value) != value:
            raise JudgingError(f"The reply gives “{_excerpt(key)}” twice.")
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
            raise JudgingError(f"The reply is not valid JSON: “{_excerpt(text)}”") from None
        objects.append((found, text[start.start() : position]))
    return objects


def _bare_option(text: str, options: Sequence[Any]) -> Any:
    if fenced := _FENCE.fullmatch(text):
        text = fenced[1]
    found = _option(text, options)
    return found if found is not None else _option(text.strip().removesuffix(".").rstrip("。").strip("\"'`*"), options)


def _option(value: Any, options: Sequence[Any]) -> Any:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    wanted = str(value).strip().casefold() if isinstance(value, str | int | float) else None
    return next((option for option in options if str(option).casefold() == wanted), None)


def _conform(value: Any, schema: Mapping[str, Any], name: str) -> Any:
    kind = schema.get("type")
    if "enum" in schema:
        if (option := _option(value, schema["enum"])) is None:
            options = ", ".join(map(str, schema["enum"]))
            raise JudgingError(f"The reply's {name} is “{_excerpt(str(value))}”, which is not one of: {options}.")
        return option
    if kind == "object" and isinstance(value, dict):
        return _conform_object(value, schema["properties"])
    if kind == "array" and isinstance(value, list):
        return [_conform(item, schema["items"], name) for item in value]
    if kind == "string" and type(value) in (str, int, float):
        return _filled_in(str(value), schema)
    if kind == "integer" and (whole := re.fullmatch(r"\s*([0-9]{1,9})(\.0)?\s*", str(value))):
        return int(whole[1])
    if type(value) in {"integer": (int,), "number": (int, float), "boolean": (bool,)}.get(str(kind), ()):
        return value
    raise JudgingError(f"The reply's “{name}” is not of the type {kind}.")


def _conform_object(value: Mapping[str, Any], properties: Mapping[str, Any]) -> dict[str, Any]:
    has_verdict = any("enum" in part for part in properties.values())
    data = {}
    for name, part in properties.items():
        given = value.get(name.casefold())
        if has_verdict and part.get("type") == "string" and "enum" not in part:  # a verdict counts without its reason
            data[name] = _filled_in(given, part) if isinstance(given, str) else ""
        elif given is None:
            raise JudgingError(f"The reply has no “{name}”.")
        else:
            data[name] = _conform(given, part, name)
    return data


def _filled_in(text: str, schema: Mapping[str, Any]) -> str:
    text, blank = storable(text).strip(), schema.get("description")
    if blank and text.strip("<>.").removeprefix("string:").strip().casefold() == blank:
        raise JudgingError(f"The reply copies the form instead of filling it in: “{_excerpt(text)}”")
    return text


def _excerpt(text: str) -> str:
    text = " ".join(storable(text).split())
    return text if len(text) <= 120 else f"{text[:120]}…"
