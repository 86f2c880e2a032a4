"""The operations of an OpenAPI 3 description, and the request that a model's arguments make of one."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import quote, urlencode, urljoin, urlsplit

from kappadesk.errors import InputError
from kappadesk.text.language import gettext as _
from kappadesk.text.storable import storable

MOST_OFFERED = 128  # as OpenAI's API allows
_METHODS = ("get", "post", "put", "patch", "delete")
_BLANK = re.compile(r"\{([^{}]+)\}")
_MOST_REFERENCES = 50  # followed in one operation; beyond them a value may be anything


@dataclass(frozen=True)
class Operation:
    name: str
    method: str
    path: str  # from the server's root, with {blanks}
    summary: str
    schema: dict[str, Any]  # of all its arguments, as one object
    places: dict[str, str]  # where each argument goes: path, query, field (of the body) or body (the whole of it)

    @property
    def may_be_a_lookup(self) -> bool:
        """The other methods exist to change data, so they are offered only when they are asked for."""
        return self.method in ("GET", "POST")

    def as_tool(self) -> dict[str, Any]:
        described = {"name": self.name, "description": self.summary, "parameters": self.schema}
        return {"type": "function", "function": described}

    def request(self, arguments: Mapping[str, Any]) -> tuple[str, bytes | None]:
        """The path with its query, and the body. Raises ValueError, with words for the model."""
        if unknown := arguments.keys() - self.places.keys():
            raise ValueError(f"There is no argument “{min(unknown)}”. The arguments are: {', '.join(self.places)}.")

        def given(place: str) -> dict[str, Any]:
            return {name: value for name, value in arguments.items() if self.places[name] == place}

        def segment(blank: re.Match[str]) -> str:
            text = "" if (value := arguments.get(blank[1])) is None else _as_text(value)
            # A server may decode a slash and then resolve "..", which would lead to another operation.
            if not text or {".", ".."} & set(re.split(r"[/\\]", text)):
                raise ValueError(f"The argument “{blank[1]}” needs a value that can stand in a path.")
            return quote(text, safe="")

        query = [
            (name, _as_text(each))
            for name, value in given("query").items()
            for each in (value if isinstance(value, list) else [value])
            if each is not None
        ]
        body: Any = given("field") if "field" in self.places.values() else given("body").get("body")
        target = _BLANK.sub(segment, self.path) + (f"?{urlencode(query)}" if query else "")
        return target, None if body is None else json.dumps(body).encode()


def read_operations(description: Any, url: str) -> list[Operation]:
    """Of the server that it names, only the path is used. An operation whose body is not JSON is left out."""
    if not (isinstance(description, dict) and str(description.get("openapi", "")).startswith("3")):
        message = _("%(url)s is not an OpenAPI 3 description in JSON. FastAPI serves one at /openapi.json.")
        raise InputError(message % {"url": url})
    try:
        operations = list(_operations(description, _base_path(description, url)))
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
        message = _("The OpenAPI description cannot be read: %(error)s.")
        raise InputError(message % {"error": storable(repr(error))[:200]}) from None
    if not operations:
        raise InputError(_("The OpenAPI description has no operations."))
    return operations


def choose(operations: Sequence[Operation], wanted: Sequence[str]) -> list[Operation]:
    """By name or path, in which * stands for anything. With none wanted, all that may be look-ups."""

    def matches(operation: Operation, pattern: str) -> bool:
        by_pattern = fnmatchcase(operation.name, pattern) or fnmatchcase(operation.path, pattern)
        return operation.name == pattern or (by_pattern and operation.may_be_a_lookup)

    patterns = wanted or ["*"]
    chosen = [each for each in operations if any(matches(each, pattern) for pattern in patterns)]
    unknown = [pattern for pattern in patterns if not any(matches(each, pattern) for each in operations)]
    check_choice([each.name for each in operations], unknown, len(chosen))
    return chosen


def check_choice(offered: Sequence[str], unknown: Sequence[str], count: int) -> None:
    """Refuses a choice of `count` operations that also names `unknown` ones, or that a model cannot be offered."""
    if unknown:
        message = _("The service offers no operation “%(name)s”. Its operations are: %(names)s.")
        raise InputError(message % {"name": unknown[0], "names": ", ".join(offered)})
    if not count:
        raise InputError(_("Choose from 1 to %(most)s operations.") % {"most": MOST_OFFERED})
    if count > MOST_OFFERED:
        message = _("A model can be offered %(most)s operations, and these are %(count)s. Choose fewer.")
        raise InputError(message % {"most": MOST_OFFERED, "count": count})


def _base_path(description: Mapping[str, Any], url: str) -> str:
    server = (description.get("servers") or [{"url": "/"}])[0]
    address = _BLANK.sub(lambda blank: str(server["variables"][blank[1]]["default"]), server["url"])
    return urlsplit(urljoin(url, address)).path.strip("/")


def _operations(description: Mapping[str, Any], base: str) -> Iterator[Operation]:
    names: set[str] = set()
    for path, item in description.get("paths", {}).items():
        for method in filter(item.__contains__, _METHODS):
            name = "_".join(re.findall("[A-Za-z0-9]+", path)) or "root"
            # So that a name which was chosen as a look-up never comes to mean a change.
            if method not in ("get", "post") or (method == "post" and "get" in item):
                name = f"{method}_{name}"
            names.add(name := name[:64] if name[:64] not in names else f"{name[:58]}_{len(names)}")
            stated = {"parameters": item.get("parameters", []) + item[method].get("parameters", [])}
            stated["requestBody"] = item[method].get("requestBody", {})
            if (arguments := _arguments(_Inliner(description).inline(stated))) is not None:
                about = dict.fromkeys(item[method].get(key) for key in ("summary", "description"))
                summary = storable("\n".join(filter(None, about)))[:1000]
                whole_path = storable("/" + f"{base}/{path.lstrip('/')}".lstrip("/"))
                yield Operation(name, method.upper(), whole_path, summary, *arguments)


def _arguments(stated: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, str]] | None:
    properties, places, required = {}, {}, []
    for each in stated["parameters"]:
        if each.get("in") in ("path", "query"):
            properties[each["name"]] = each.get("schema", {}) | {k: each[k] for k in ("description",) if k in each}
            places[each["name"]] = each["in"]
            required += [each["name"]] if each.get("required") else []
    if content := stated["requestBody"].get("content"):
        body = next((media.get("schema", {}) for kind, media in content.items() if "json" in kind), None)
        if body is None:
            return None
        if body.get("properties") and not body["properties"].keys() & places.keys():
            properties |= body["properties"]
            places |= dict.fromkeys(body["properties"], "field")
            required += body.get("required", [])
        else:
            properties["body"], places["body"] = body, "body"
            required += ["body"] if stated["requestBody"].get("required") else []
    return {"type": "object", "properties": properties, "required": list(dict.fromkeys(required))}, places


class _Inliner:
    """Puts what a `$ref` names in its place. One to another document is not fetched, and a circle is cut."""

    def __init__(self, description: Mapping[str, Any]) -> None:
        self._description, self._left = description, _MOST_REFERENCES

    def inline(self, value: Any, within: tuple[str, ...] = ()) -> Any:
        if isinstance(value, list):
            return [self.inline(each, within) for each in value]
        if not isinstance(value, dict):
            return value
        if not isinstance(reference := value.get("$ref"), str):
            return {key: self.inline(each, within) for key, each in value.items()}
        if not reference.startswith("#/") or reference in within or not self._left:
            return {}
        self._left -= 1
        target: Any = self._description
        for step in reference.split("/")[1:]:
            target = target[step.replace("~1", "/").replace("~0", "~")]
        return self.inline(target | {key: each for key, each in value.items() if key != "$ref"}, (*within, reference))


def _as_text(value: Any) -> str:
    return storable(value) if isinstance(value, str) else json.dumps(value)
