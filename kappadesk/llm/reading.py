"""Reads a model's reply strictly. Whatever is in doubt is a failure, never a verdict."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from kappadesk.errors import JudgingError
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.replies import excerpt, final_reply, only_object
from kappadesk.text.storable import storable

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


def read_reply(text: str, schema: Mapping[str, Any], choice: str = "", *, material: str = "") -> dict[str, Any]:
    """`material` is what the model was shown. An object that its prose only quotes from there is not its verdict."""
    reply = final_reply(text)
    if (found := only_object(reply, material)) is not None:
        return _conform(found, schema, "reply")
    if choice and (value := _bare_option(reply, schema["properties"][choice]["enum"])) is not None:
        return _conform({choice: value}, schema, "reply")
    raise JudgingError(_("The reply has no verdict: “%(reply)s”") % {"reply": excerpt(reply)})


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
            raise JudgingError(
                _("The reply's %(name)s is “%(said)s”, which is not one of: %(options)s.")
                % {"name": name, "said": excerpt(str(value)), "options": options}
            )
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
    raise JudgingError(_("The reply's “%(name)s” is not of the type %(kind)s.") % {"name": name, "kind": kind})


def _conform_object(value: Mapping[str, Any], properties: Mapping[str, Any]) -> dict[str, Any]:
    has_verdict = any("enum" in part for part in properties.values())
    data = {}
    for name, part in properties.items():
        given = value.get(name.casefold())
        if has_verdict and part.get("type") == "string" and "enum" not in part:  # a verdict counts without its reason
            data[name] = _filled_in(given, part) if isinstance(given, str) else ""
        elif given is None:
            raise JudgingError(_("The reply has no “%(name)s”.") % {"name": name})
        else:
            data[name] = _conform(given, part, name)
    return data


def _filled_in(text: str, schema: Mapping[str, Any]) -> str:
    text, blank = storable(text).strip(), schema.get("description")
    if blank and text.strip("<>.").removeprefix("string:").strip().casefold() == blank:
        raise JudgingError(
            _("The reply copies the form instead of filling it in: “%(reply)s”") % {"reply": excerpt(text)}
        )
    return text
