"""The TOML that describes a user's HTTP service, and the request that it makes of a question."""

import hashlib
import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any, Literal
from urllib.parse import quote, urlsplit

import jmespath
from pydantic import BaseModel, ConfigDict, ValidationError

from kappadesk.errors import InputError
from kappadesk.functions.roles import SYSTEM_ARGUMENTS
from kappadesk.llm.addresses import is_http_address
from kappadesk.text import placeholders
from kappadesk.text.language import gettext as _
from kappadesk.text.storable import storable

_VARIABLE = re.compile(r"\$\{(?P<variable>\w+)\}")
# One pattern for both, so that neither a question nor a variable's value is ever searched for the other.
_BLANK = re.compile(f"{_VARIABLE.pattern}|{placeholders.PLACEHOLDER.pattern}")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


class ServiceFile(BaseModel):
    """It holds `${NAME}` as written, and never a variable's value."""

    model_config = ConfigDict(extra="forbid")

    url: str
    answer: str
    contexts: str = ""
    method: Literal["GET", "POST", "PUT"] | None = None
    headers: dict[str, str] = {}
    body: dict[str, Any] | list[Any] | None = None

    @property
    def address(self) -> str:
        return self.url.partition("?")[0]

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(self.model_dump(), sort_keys=True, default=str).encode()).hexdigest()[:16]

    @property
    def variables(self) -> list[str]:
        return sorted(
            {name for text in _texts([self.url, self.headers, self.body]) for name in _VARIABLE.findall(text)}
        )

    def secrets_in(self, environment: Mapping[str, str]) -> dict[str, str]:
        """The values of its variables. Raises InputError unless they make a request that can be sent."""
        secrets = {name: environment.get(name, "").strip() for name in self.variables}
        if missing := [name for name, value in secrets.items() if not value]:
            raise InputError(_("The service needs the environment variable %(name)s.") % {"name": missing[0]})
        _check_url(_VARIABLE.sub(lambda found: secrets[found["variable"]], _marked(self.url)))
        for name, value in self.filled_headers(secrets).items():
            if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
                raise InputError(_("The header “%(name)s” has a character that cannot be sent.") % {"name": name})
        return secrets

    def filled_headers(self, secrets: Mapping[str, str]) -> dict[str, str]:
        return {name: _filled(value, {}, secrets).strip() for name, value in self.headers.items()}

    def filled_url(self, row: Mapping[str, Any], secrets: Mapping[str, str]) -> str:
        def text(found: re.Match[str]) -> str:
            if name := found["variable"]:  # before the query, it may be a whole address
                return quote(secrets[name], safe="") if "?" in self.url[: found.start()] else secrets[name]
            written = quote(placeholders.text_of(placeholders.name_of(found), row), safe="")
            return written if written.strip(".") else written.replace(".", "%2E")  # ".." would leave the path

        return _BLANK.sub(text, self.url)

    def filled_body(self, row: Mapping[str, Any], secrets: Mapping[str, str]) -> bytes | None:
        return None if self.body is None else _as_json(_filled(self.body, row, secrets))


def read_service(text: str) -> ServiceFile:
    try:
        file = ServiceFile.model_validate(tomllib.loads(storable(text).removeprefix("\ufeff")))
        _as_json(file.body)
    except ValidationError as error:
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")  # a misspelt key first
        message = _("The service's description is wrong at “%(field)s”: %(problem)s.")
        raise InputError(message % {"field": first["loc"][0], "problem": first["msg"]}) from None
    except (ValueError, RecursionError) as error:
        raise InputError(_("The service's description is not valid TOML: %(error)s.") % {"error": error}) from None
    for path in filter(None, (file.answer or " ", file.contexts)):
        try:
            jmespath.compile(path)
        except jmespath.exceptions.JMESPathError:
            message = _("“%(path)s” is not a JMESPath expression, such as result.text.")
            raise InputError(message % {"path": path}) from None
    names = _placeholders([file.url, file.body])
    for name in names:
        placeholders.check_known(name, SYSTEM_ARGUMENTS)
    if not names or _placeholders(file.headers):
        raise InputError(_("Put {question} in the service's body or URL. A header cannot hold it."))
    if not _VARIABLE.match(file.url):
        _check_url(_VARIABLE.sub("1", _marked(file.url)))
    return file


def _marked(url: str) -> str:
    """With a brace for each placeholder."""
    return _BLANK.sub(lambda found: found[0] if found["variable"] else "{", url)


def _check_url(marked: str) -> None:
    if not is_http_address(marked):
        raise InputError(_("The service's URL must be an http or https address, such as http://localhost:9000/ask."))
    if {"{", "@"} & set(urlsplit(marked).netloc):
        raise InputError(_("The host in the service's URL cannot hold a placeholder, a user name or a password."))


def _placeholders(value: Any) -> list[str]:
    blanks = (found for text in _texts(value) for found in _BLANK.finditer(text))
    return [placeholders.name_of(found) for found in blanks if not found["variable"]]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _filled(value: Any, row: Mapping[str, Any], secrets: Mapping[str, str]) -> Any:
    """A text that is only a placeholder becomes its value, so that "{history}" is sent as a list."""
    if isinstance(value, dict):
        return {key: _filled(each, row, secrets) for key, each in value.items()}
    if isinstance(value, list):
        return [_filled(each, row, secrets) for each in value]
    if not isinstance(value, str):
        return value
    if whole := placeholders.PLACEHOLDER.fullmatch(value):
        return placeholders.value_of(placeholders.name_of(whole), row)

    def text(found: re.Match[str]) -> str:
        return (
            secrets[found["variable"]] if found["variable"] else placeholders.text_of(placeholders.name_of(found), row)
        )

    return _BLANK.sub(text, value)


def _as_json(body: Any) -> bytes:
    return json.dumps(body, allow_nan=False, default=lambda moment: moment.isoformat()).encode()
