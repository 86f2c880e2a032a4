"""One cell as the type that its field needs. A cell comes as text from a table, and as any value from JSON."""

import ast
import json
import math
import re
import warnings
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from kappadesk.formats import limits
from kappadesk.text.language import gettext as _
from kappadesk.text.language import gettext_noop
from kappadesk.text.storable import storable as storable_text

REPLACED = gettext_noop("a NUL character or half of a surrogate pair was replaced with “�”")

_STRING = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_PYTHON_STRING = re.compile(_STRING, re.DOTALL)
# NumPy prints a list without commas, which Python would read as one joined string.
_PYTHON_STRINGS = re.compile(rf"\[\s*+(?:{_STRING}\s*+,?\s*+)*+\]", re.DOTALL)
_DECIMAL = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,.'\s])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_YEAR_FIRST = re.compile(r"(\d{4})[/.-](\d\d?)[/.-](\d\d?)(?: (\d\d?):(\d\d)(?::(\d\d))?)?")
_YEAR_LAST = re.compile(r"\d\d?([/.-])\d\d?\1\d\d(\d\d)?\b")
_NO_NUMBER = {"", "nan", "na", "n/a", "#n/a", "none", "null", "-"}
_NO_VALUE = _NO_NUMBER | {"nat", "<na>"}
_FLAGS = dict.fromkeys(("true", "yes", "y", "1", "是"), True) | dict.fromkeys(("false", "no", "n", "0", "否"), False)
_PASSAGE_KEYS = ("text", "content", "page_content", "passage", "body", "contents")

Cells = dict[str, Any]  # a row, by header


class CellError(ValueError):
    """Says what is wrong with a value. Whoever catches it adds the place."""


class SpelledFloat(float):
    """A JSON number that remembers its spelling, so that the answer 3.10 does not become 3.1."""

    __slots__ = ("spelling",)
    spelling: str


def _spelled_float(spelling: str) -> SpelledFloat | str:
    value = SpelledFloat(spelling)
    value.spelling = spelling
    return value if math.isfinite(value) else spelling


def decoder(make_object: Callable[[list[tuple[str, Any]]], Any] | None = None) -> json.JSONDecoder:
    return json.JSONDecoder(
        object_pairs_hook=make_object, parse_float=_spelled_float, parse_constant=lambda _name: None, strict=False
    )


DECODER = decoder()


def shown(value: Any, length: int = 60) -> str:
    """The value in quotation marks, shortened for a message."""
    whole = text(value)
    return f"“{whole if len(whole) <= length else whole[: length - 1] + '…'}”"


def bad_value(message: str, value: Any, **others: object) -> CellError:
    """An error whose message quotes the value in place of %(value)s."""
    return CellError(message % {"value": shown(value), **others})


def fits(read: Callable[[Any], Any], value: Any) -> bool:
    """Whether one of this module's readers accepts the value."""
    try:
        read(value)
    except CellError:
        return False
    return True


def is_blank(value: Any) -> bool:
    return value is None or (type(value) is str and not value.strip())


def text(value: Any) -> str:
    if type(value) is str:
        return value
    if value is None:
        return ""
    if type(value) is SpelledFloat:
        return value.spelling
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def name(value: Any) -> str:
    """An id, a name or a label: one trimmed value. pandas writes 7 as 7.0 in a column that has gaps."""
    if type(value) is str:
        return value.strip()
    if isinstance(value, list | dict):
        raise bad_value(_("%(value)s is not a single value"), value)
    if isinstance(value, float) and text(value).endswith(".0"):
        return text(value)[:-2]
    return text(value)


def number(value: Any) -> float | None:
    if isinstance(value, (int, float)) and abs(value) < 1e300:
        return float(value)
    spelling = text(value).strip().replace("\u2212", "-")
    if _DECIMAL.fullmatch(spelling) and math.isfinite(float(spelling)):
        return float(spelling)
    if spelling.casefold() in _NO_NUMBER:
        return None
    if _THOUSANDS.fullmatch(spelling):
        raise bad_value(_("the comma in %(value)s could mark thousands or decimals: write it without one"), value)
    digits = spelling.removesuffix("%").strip()
    if not _DECIMAL.fullmatch(digits) and (grouped := _GROUPED.fullmatch(digits)):
        digits = digits.replace(grouped[1], "")
    digits = digits.replace(",", ".")
    if not _DECIMAL.fullmatch(digits) or not math.isfinite(float(digits)):
        raise bad_value(_("%(value)s is not a number"), value)
    return float(digits) / 100 if spelling.endswith("%") else float(digits)


def duration(value: Any) -> float | None:
    result = number(value)
    if result is not None and result < 0:
        raise bad_value(_("%(value)s is negative"), value)
    return result


def share(value: Any) -> float | None:
    if type(value) is SpelledFloat and 0 <= value <= 1:
        return float(value)
    result = number(value)
    if result is None or 0 <= result <= 1:
        return result
    if -1e-6 < result < 1 + 1e-6:  # a cosine's rounding
        return float(round(result))
    raise bad_value(_("%(value)s is not between 0 and 1"), value)


def whole(value: Any, below: int = 2**31) -> int | None:
    result = number(value)
    if result is not None and not (result.is_integer() and 0 <= result < below):
        raise bad_value(_("%(value)s is not a whole number from 0 to %(most)s"), value, most=below - 1)
    return None if result is None else int(result)


def flag(value: Any) -> bool | None:
    if value is True or value is False:
        return value
    spelling = name(value).casefold()
    if spelling and spelling not in _FLAGS:
        raise bad_value(_("%(value)s is neither true nor false"), value)
    return _FLAGS.get(spelling)


def moment(value: Any) -> datetime | None:
    """A time without a zone is in UTC. Day-first and month-first dates are refused: they look alike."""
    spelling = text(value).strip()
    if not spelling:
        return None
    try:
        if spelling[4:5] != "-" and re.fullmatch(r"\d{10}(\d{3}|\.\d+)?", spelling):
            return datetime.fromtimestamp(float(spelling) / (1000 if float(spelling) > 1e11 else 1), UTC)
        if len(spelling) < 20 and (found := _YEAR_FIRST.fullmatch(spelling)):
            year, month, day, hour, minute, second = (int(part or 0) for part in found.groups())
            return datetime(year, month, day, hour, minute, second, tzinfo=UTC)
        time = datetime.fromisoformat(spelling.removesuffix(" UTC"))
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise bad_value(_("%(value)s is not a time such as 2026-01-31T09:30:00Z"), value) from None


def is_year_last(value: Any) -> bool:
    """A date such as 01/02/2026, whose day and month cannot be told apart."""
    return _YEAR_LAST.match(text(value).strip()) is not None


def is_gap(value: Any) -> bool:
    """Blank, or one of the ways in which pandas, databases and spreadsheets spell a missing value."""
    return text(value).strip().casefold() in _NO_VALUE


def decoded(value: Any) -> Any:
    """The list or object that a text spells in JSON or Python. Anything else comes back as it is."""
    if type(value) is not str:
        return value
    spelling = value.strip()
    if spelling[:1] + spelling[-1:] not in ("[]", "{}"):
        return value
    try:
        try:
            found = DECODER.decode(spelling)
        except ValueError:
            found = _python_literal(spelling)
        return storable(found)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return value


def _python_literal(spelling: str) -> Any:
    with warnings.catch_warnings(action="ignore"):  # about a stray backslash
        if _PYTHON_STRINGS.fullmatch(spelling):
            return [ast.literal_eval(string) for string in _PYTHON_STRING.findall(spelling)]
        return DECODER.decode(json.dumps(ast.literal_eval(spelling)))


def _is_prose(value: Any) -> bool:
    """Neither blank nor a list, as most cells are."""
    return type(value) is str and value[:1].isalnum()


def texts(value: Any) -> list[str]:
    """References. A text such as "[1, 2]" is one reference; only a list of strings is several."""
    if _is_prose(value):
        return [value]
    if type(value) is not list:
        found = decoded(value)
        value = found if type(found) is list and all(type(item) is str for item in found) else [value]
    result = []
    for item in value:
        if type(item) is str:
            if item.strip():
                result.append(item)
        elif type(item) is list:
            result += texts(item)
        elif type(item) is dict and "text" in item:  # as SQuAD has them
            result += texts(item["text"])
        elif item is not None:
            result.append(text(item))
    return result


def passage_items(value: Any) -> list[Any]:
    """Passages as they were given: texts or objects. A blank one keeps its place, because citations count places."""
    if type(value) is list:
        return value
    if _is_prose(value):
        return [value]
    found = decoded(value)
    listed = type(found) is list and all(type(item) in (str, dict) for item in found)
    return found if listed else [] if is_blank(value) else [value]


def passages(value: Any) -> list[str]:
    return [item if type(item) is str else _passage(item) for item in passage_items(value)]


def _passage(item: Any) -> str:
    if type(item) is dict:
        for key in _PASSAGE_KEYS:
            if type(item.get(key)) is str:
                return f"{text(item['title'])}\n{item[key]}" if item.get("title") else item[key]
    return text(item)


def mapping(value: Any) -> dict[str, Any]:
    found = value if type(value) is dict else {} if is_blank(value) else decoded(value)
    if type(found) is not dict:
        raise bad_value(_("%(value)s is not an object with names and values"), value)
    return found


def objects(value: Any) -> list[dict[str, Any]]:
    found = value if type(value) is list else [] if is_blank(value) else decoded(value)
    if type(found) is dict:
        return [found]
    if type(found) is not list:
        raise bad_value(_("%(value)s is not a list of objects"), value)
    for item in found:
        if type(item) is not dict:
            raise bad_value(_("%(value)s is not an object with names and values"), item)
    return found


def storable(value: Any, depth: int = 0) -> Any:
    """A copy that every database stores alike: no NUL, no lone surrogate, no NaN and no endless nesting."""
    if isinstance(value, str):
        return storable_text(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if not isinstance(value, dict | list | tuple):
        return value
    if depth >= limits.NESTING:
        raise CellError(limits.too_deep())
    if isinstance(value, dict):
        return {storable(text(key)): storable(item, depth + 1) for key, item in value.items()}
    return [storable(item, depth + 1) for item in value]
