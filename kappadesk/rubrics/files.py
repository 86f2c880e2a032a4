"""Reads and writes a rubric as plain data: {"criteria": [{"name", "unit", "question", "options"}, ...]}."""

import json
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from kappadesk.errors import InputError
from kappadesk.rubrics.presets import PRESETS
from kappadesk.rubrics.scale import NO_PARTS, Option, Scale, Unit
from kappadesk.text.language import gettext as _
from kappadesk.text.storable import UNSTORABLE

MAX_OPTIONS = 20
MAX_KINDS = 9  # each has a digit as its key

Rubric = str | PathLike[str] | Mapping[str, Any]


def given_rubric(rubric: Rubric) -> list[Scale]:
    """As a program gives it: a preset's name, a file, or that file's data."""
    if isinstance(rubric, Mapping):
        return parse_rubric(rubric)
    if isinstance(rubric, str) and not Path(rubric).suffix:
        return list(_preset({"preset": rubric}))
    return read_rubric(Path(rubric))


def read_rubric(path: Path) -> list[Scale]:
    try:
        return load_rubric(path.read_bytes(), path.name)
    except OSError as error:
        raise InputError(f"Cannot read the rubric {path}: {error.strerror}.") from error


def load_rubric(content: bytes, name: str) -> list[Scale]:
    """JSON or TOML, told apart by content."""
    try:
        text = content.decode("utf-8-sig")
        data = json.loads(text) if text.lstrip().startswith("{") else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        message = _("The rubric %(name)s is not JSON or TOML in UTF-8: %(problem)s")
        raise InputError(message % {"name": name, "problem": error}) from error
    return parse_rubric(data)


def parse_rubric(data: Any) -> list[Scale]:
    """A criterion may also be given as {"preset": "fluency"}."""
    entries = data.get("criteria") if isinstance(data, Mapping) else None
    if not isinstance(entries, list) or not entries or not all(isinstance(entry, Mapping) for entry in entries):
        raise InputError(_("A rubric needs “criteria”: a list of one or more criteria."))
    scales = [scale for entry in entries for scale in (_preset(entry) if "preset" in entry else [_scale(entry)])]
    if repeated := _repeated(scale.name for scale in scales):
        raise InputError(_("The rubric has two criteria named “%(name)s”.") % {"name": repeated})
    return scales


def rubric_data(scales: Iterable[Scale]) -> dict[str, Any]:
    return {
        "criteria": [{**asdict(scale), "options": [asdict(option) for option in scale.options]} for scale in scales]
    }


def _preset(entry: Mapping[str, Any]) -> tuple[Scale, ...]:
    name = _text(entry, "preset")
    if name not in PRESETS:
        message = _("There is no preset “%(name)s”. The presets are: %(presets)s.")
        raise InputError(message % {"name": name, "presets": ", ".join(PRESETS)})
    return PRESETS[name]


def _scale(entry: Mapping[str, Any]) -> Scale:
    name = _text(entry, "name")
    if not name:
        raise InputError(_("Every criterion needs a name."))
    try:
        unit: Any = _text(entry, "unit") or "answer"
        if unit not in get_args(Unit):
            raise InputError(_("The unit must be one of: %(units)s.") % {"units": ", ".join(get_args(Unit))})
        read = _kinds if unit == "span" else _options
        return Scale(name, read(entry.get("options")), unit, _text(entry, "question"))
    except InputError as error:
        raise InputError(_("Criterion “%(name)s”: %(problem)s") % {"name": name, "problem": error}) from None


def _options(entries: Any) -> tuple[Option, ...]:
    if not isinstance(entries, list) or not 2 <= len(entries) <= MAX_OPTIONS:
        raise InputError(_("It needs from 2 to %(most)s options.") % {"most": MAX_OPTIONS})
    options = tuple(map(_option, entries))
    if repeated := _repeated(option.value for option in options):
        raise InputError(_("The option “%(value)s” appears twice.") % {"value": repeated})
    if len({option.score for option in options} - {None}) < 2:
        raise InputError(_("At least two options need different scores."))
    merging = {option.value for option in options if option.merges_into not in ("", option.value)}
    if chained := merging & {option.merges_into for option in options}:
        raise InputError(_("“%(value)s” cannot both merge and be merged into.") % {"value": min(chained)})
    return options


def _kinds(entries: Any) -> tuple[Option, ...]:
    """The kinds of mark. They have no scores: any mark counts against an answer."""
    if not isinstance(entries, list) or not 1 <= len(entries) <= MAX_KINDS:
        raise InputError(_("It needs from 1 to %(most)s options, which are the kinds of mark.") % {"most": MAX_KINDS})
    named = (entry if isinstance(entry, Mapping) else {"value": entry} for entry in entries)
    kinds = tuple(_option({**entry, "score": None, "merges_into": ""}) for entry in named)
    if repeated := _repeated(kind.value for kind in kinds):
        raise InputError(_("The option “%(value)s” appears twice.") % {"value": repeated})
    return kinds


def _option(entry: Any) -> Option:
    if not isinstance(entry, Mapping) or not (value := _text(entry, "value")):
        raise InputError(_("Every option needs a value and a score."))
    if value.casefold() == NO_PARTS:
        raise InputError(_("The value “%(value)s” is reserved. Choose another.") % {"value": value})
    score = entry.get("score", "")
    is_number = type(score) in (int, float) and abs(score) < 1e9  # false for NaN too
    if score is not None and not is_number:
        raise InputError(_("The option “%(value)s” needs a number as its score.") % {"value": value})
    return Option(value, score, _text(entry, "description"), _text(entry, "merges_into"))


def _text(entry: Mapping[str, Any], key: str) -> str:
    value = entry.get(key)
    if value is None:
        return ""
    if type(value) not in (str, int, float) or UNSTORABLE.search(str(value)):
        raise InputError(_("“%(key)s” must be text.") % {"key": key})
    return str(value).strip()


def _repeated(names: Iterable[str]) -> str:
    seen = set()
    for name in names:
        if name.casefold() in seen:
            return name
        seen.add(name.casefold())
    return ""
