"""The native row: a JSON object whose keys are the fields of `Row`."""

from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial
from typing import Any

from kappadesk.formats import cells
from kappadesk.formats.cells import CellError, bad_value
from kappadesk.formats.contexts import split_contexts
from kappadesk.formats.notices import Warn, ignore_warning
from kappadesk.formats.pairs import read_pair, read_preferences
from kappadesk.formats.records import InvalidRow, LabelRecord, Row, SkipRecord, VerdictRecord
from kappadesk.formats.tags import tag_names
from kappadesk.rubrics.spans import value_of
from kappadesk.text.language import gettext as _

SOURCES = ("import", "random", "queue", "gold", "practice", "manual", "adjudication", "comparison")
STATUSES = ("scored", "failed", "not_applicable", "stale")
EXCLUSIONS = ("annotator", "date", "guidelines", "review", "file")
HALVES = ("open", "sealed")
ROLES = {"human": "user", "ai": "assistant", "agent": "assistant", "bot": "assistant"}
_UNREADABLE_TAGS = "labels.tags"

Readers = Mapping[str, Callable[[Any], Any]]


class OffScaleError(CellError):
    """A judge's score is a number, but not one from 0 to 1."""


def row_from_dict(data: Any, where: str = "row", warn: Warn = ignore_warning) -> Row | InvalidRow:
    """Reads one native row from any JSON value. Label values are trimmed; an import checks them against the rubric."""
    try:
        storable = cells.storable(cells.mapping(data))
    except CellError as error:
        return InvalidRow(where, str(error))
    if storable != data and cells.text(storable).count("\ufffd") > cells.text(data).count("\ufffd"):
        warn(where, _(cells.REPLACED))
    return build_row(storable, where, warn)


def build_row(data: dict[str, Any], where: str, warn: Warn) -> Row | InvalidRow:
    """As `row_from_dict`, for values that are storable already."""
    row, unknown = Row(where, ""), list[str]()
    try:
        _fill(row, data, _ROW, unknown)
        _records(row, data, unknown)
        if "pair" in data or "preferences" in data:
            _pair(row, data, unknown, warn)
    except CellError as error:
        return InvalidRow(where, str(error), off_scale=isinstance(error, OffScaleError))
    if row.asked_at and row.answer is None and "answer" in data and not (row.labels or row.verdicts or row.skips):
        row.answer = ""  # a request that got nothing still counts
    if row.contexts:
        _read_contexts(row)
    if not row.question.strip():
        if not row.id:
            return InvalidRow(where, _("the question is empty"))
        row.question = ""
    for key in unknown:
        if key == _UNREADABLE_TAGS:
            warn(where, _("a label's tags are not a list of short names, and were ignored"))
        else:
            warn(where, _("the key %(value)s is not known and was ignored") % {"value": cells.shown(key)})
    if row.asked_at and row.answer is None and not (row.labels or row.verdicts or row.skips):
        warn(where, _("the row has a time but no answer, so it does not count as a request"))
    if type(data.get("answer")) in (list, dict):
        warn(where, _("the answer is a list or an object, and was kept as JSON text"))
    return row


def _records(row: Row, data: dict[str, Any], unknown: list[str]) -> None:
    if "labels" in data:
        row.labels = [_label(label, unknown) for label in listed_records(data["labels"], "labels")]
    if "verdicts" in data:
        row.verdicts = [_verdict(verdict, unknown) for verdict in listed_records(data["verdicts"], "verdicts")]
    if "skips" in data:
        row.skips = [_fill(SkipRecord(), skip, _SKIP, unknown) for skip in listed_records(data["skips"], "skips")]


def _pair(row: Row, data: dict[str, Any], unknown: list[str], warn: Warn) -> None:
    row.pair = tuple(read_pair(data.get("pair"), unknown))
    row.preferences = tuple(read_preferences(data.get("preferences"), row.pair, unknown, partial(warn, row.where)))
    if row.pair:
        if row.answer or row.labels or row.verdicts or row.skips:
            raise CellError(_("a row with a “pair” has no answer, labels or verdicts. Give those on rows of their own"))
        for each in row.preferences:
            each.sampled |= row.sampled  # the pair was drawn, which says nothing of its answers' labels
        row.answer, row.asked_at, row.sampled = None, None, False


def _read_contexts(row: Row) -> None:
    """Contexts with no answer are the question's passages."""
    if set(map(type, row.contexts)) != {str}:
        row.contexts, row.sources = split_contexts(row.contexts)
    if row.answer is None and not (row.passages or row.labels or row.verdicts or row.skips):
        row.passages, row.contexts, row.sources = row.contexts, [], []


def _fill(record: Any, data: dict[str, Any], readers: Readers, unknown: list[str]) -> Any:
    for key, value in data.items():
        read = readers.get(key)
        if read is None:
            key = key.strip().lower()
            if (read := readers.get(key)) is None:
                unknown.append(key)
                continue
        if type(value) is str and read in _TEXTS:  # most values, spared a call
            setattr(record, key, value.strip() if read is cells.name else value)
        elif value is not None and read is not _nested_records:
            try:
                value = read(value)
            except CellError as error:
                raise type(error)(f"{key}: {error}") from None
            if value is not None:
                setattr(record, key, value)
    return record


def listed_records(value: Any, key: str) -> list[dict[str, Any]]:
    """The labels, verdicts or skips under `key`: a list of objects, or one object such as {"a1": "perfect"}."""
    if type(value) is not list:
        value, author = cells.decoded(value), "judge" if key == "verdicts" else "annotator"
        if type(value) is dict and author not in value and "value" not in value:
            return [{author: name, "value": given} for name, given in value.items() if not cells.is_blank(given)]
    try:
        return cells.objects(value)
    except CellError as error:
        raise CellError(f"{key}: {error}") from None


def _label(data: dict[str, Any], unknown: list[str]) -> LabelRecord:
    annotator, value = data.get("annotator"), data.get("value")
    if len(data) == 2 and type(annotator) is str and type(value) is str:
        label = LabelRecord(annotator.strip(), value.strip())
    else:
        # Other tools use these keys in their own ways.
        theirs = [
            key
            for key in ("guidelines_version", "excluded", "tags", "checked_for")
            if data.get(key) is not None and not cells.fits(_LABEL[key], data[key])
        ]
        unknown += [_UNREADABLE_TAGS if key == "tags" else key for key in theirs]
        ours = {key: given for key, given in data.items() if key not in theirs} if theirs else data
        label = _fill(LabelRecord("", ""), ours, _LABEL, unknown)
        label.has_tags_key = any(key.strip().lower() == "tags" for key in ours)
        if "tags" in theirs:
            label.checked_for = []  # unknown, rather than free of failures
    if not label.annotator:
        raise bad_value(_("the label %(value)s names no annotator"), label.value or data)
    if not label.value and label.spans is not None:
        label.value = value_of(label.spans)
    if not label.value:
        raise CellError(_("the label by %(annotator)s has no value") % {"annotator": label.annotator})
    if "history" in data:
        same = {"annotator": label.annotator, "criterion": label.criterion, "part": label.part}
        label.history = [_label(same | earlier, unknown) for earlier in listed_records(data["history"], "history")]
    return label


def _verdict(data: dict[str, Any], unknown: list[str]) -> VerdictRecord:
    verdict = _fill(VerdictRecord(""), data, _VERDICT, unknown)
    if not verdict.judge:
        raise bad_value(_("the verdict %(value)s names no judge"), verdict.value or data)
    if not verdict.value and verdict.spans is not None:
        verdict.value = value_of(verdict.spans)
    if verdict.status == "scored" and not verdict.value and verdict.score is None:
        raise CellError(
            _('the verdict by %(judge)s needs a value, a score or "status": "failed"') % {"judge": verdict.judge}
        )
    return verdict


def _one_of(allowed: tuple[str, ...]) -> Callable[[Any], str | None]:
    def read(value: Any) -> str | None:
        if value in allowed:
            return value
        word = cells.name(value).lower().replace(" ", "_")
        if word and word not in allowed:
            raise bad_value(_("%(value)s is not one of %(names)s"), value, names=", ".join(allowed))
        return word or None

    return read


def _question(value: Any) -> str:
    if type(value) in (list, dict):
        raise bad_value(_("%(value)s is not text"), value)
    return cells.text(value)


def _answer(value: Any) -> str:
    if type(value) is list and len(value) <= 1:
        value = value[0] if value else ""
    return cells.text(value)


def turns(value: Any) -> list[dict[str, str]]:
    """A chat history: messages, pairs of a question and its answer, or one text."""
    found = cells.decoded(value)
    if type(found) is not list:
        found = [] if cells.is_blank(found) else [found]
    result = []
    for turn in found:
        if type(turn) is dict:
            role = cells.name(turn.get("role") or turn.get("speaker") or turn.get("type") or "user")
            if "content" not in turn and "text" not in turn:
                raise bad_value(_("the turn %(value)s has no content"), turn)
            content = cells.text(turn.get("content", turn.get("text")))
            result.append({"role": ROLES.get(role, role), "content": content})
        elif type(turn) is list and len(turn) == 2:
            result.append({"role": "user", "content": cells.text(turn[0])})
            result.append({"role": "assistant", "content": cells.text(turn[1])})
        else:
            result.append({"role": "assistant" if len(result) % 2 else "user", "content": cells.text(turn)})
    return result


def _statements(value: Any) -> list[dict[str, Any]] | None:
    if cells.is_blank(value):
        return None
    result = []
    for statement in cells.objects(value):
        cited = statement.get("citations") or []
        if type(statement.get("text")) is not str or type(cited) is not list or any(type(n) is not int for n in cited):
            raise bad_value(_("%(value)s needs a text, and citations that are whole numbers"), statement)
        result.append(statement | {"citations": cited})
    return result


def _score(value: Any) -> float | None:
    try:
        return cells.share(value)
    except CellError as error:
        raise (OffScaleError(error) if cells.fits(cells.number, value) else error) from None


def _conversation(value: Any) -> str:
    """pandas writes 7 as 7.0 in a column that has gaps, also in a CSV."""
    name = "" if cells.is_gap(value) else cells.name(value)
    return name[:-2] if name.endswith(".0") and name[:-2].isdigit() else name


def _asked_at(value: Any) -> datetime | None:
    if cells.is_year_last(value):
        message = _(
            "%(value)s could have the day or the month first. Write the year first, as in 2026-01-31 09:30, "
            "or leave the column out"
        )
        raise bad_value(message, value)
    return None if cells.is_gap(value) else cells.moment(value)


def _times(value: Any) -> int | None:
    if (times := cells.whole(value)) == 0:
        raise CellError(_("a count must be at least 1"))
    return times


def _requests(value: Any) -> tuple[tuple[datetime, int], ...]:
    requests = []
    for request in cells.objects(value):
        if (asked_at := _asked_at(request.get("asked_at"))) is None:
            raise bad_value(_("the request %(value)s has no “asked_at”"), request)
        requests.append((asked_at, _times(request.get("times")) or 1))
    return tuple(requests)


def drafted(value: Any) -> dict[str, Any] | None:
    """How a question was made from documents, and the quotations that its reference rests on."""
    if not (given := cells.mapping(value)):
        return None
    evidence = [
        {"document": cells.name(each.get("document")), "text": cells.text(each.get("text"))}
        for each in cells.objects(given.get("evidence"))
    ]
    if not all(each["text"].strip() for each in evidence):
        raise bad_value(_("the evidence %(value)s has no text"), given["evidence"])
    names = {name: cells.name(given.get(name)) for name in ("kind", "model")}
    return names | {"checked": bool(cells.flag(given.get("checked"))), "evidence": evidence}


def _spans(value: Any) -> Any:
    return None if cells.is_blank(value) else cells.decoded(value)


def _nested_records(value: Any) -> None:
    """Marks a list of records, which is read separately so that its own keys are checked too."""


_TEXTS = {cells.name, cells.text, _question, _answer}
# Other people's files use these names for other things, so a column is guessed to be one only if its cells fit.
TRAFFIC_READERS: Readers = {
    "conversation": _conversation,
    "asked_at": _asked_at,
    "times": _times,
    "requests": _requests,
}
_ROW: Readers = {
    **TRAFFIC_READERS,
    "id": cells.name,
    "question": _question,
    "references": cells.texts,
    "history": turns,
    "passages": cells.passages,
    "meta": cells.mapping,
    "drafted": drafted,
    "system": cells.name,
    "model": cells.name,
    "answer": _answer,
    "contexts": cells.passage_items,
    "statements": _statements,
    "latency_ms": cells.duration,
    "labels": _nested_records,
    "skips": _nested_records,
    "pair": _nested_records,
    "preferences": _nested_records,
    "verdicts": _nested_records,
    "rank": lambda value: cells.whole(value, 2**47),
    "half": _one_of(HALVES),
    "sampled": cells.flag,
    "wave": cells.whole,
    "sampled_in": cells.whole,
    "review": cells.mapping,
    "project": lambda value: cells.mapping(value) or None,
}
_LABEL: Readers = {
    "annotator": cells.name,
    "value": cells.name,
    "criterion": cells.name,
    "part": cells.name,
    "note": cells.text,
    "source": _one_of(SOURCES),
    "blind": cells.flag,
    "seconds": cells.duration,
    "time": cells.moment,
    "rubric_version": cells.whole,
    "guidelines_version": cells.whole,
    "excluded": _one_of(EXCLUSIONS),
    "history": _nested_records,
    "tags": tag_names,
    "checked_for": tag_names,
    "spans": _spans,
}
_SKIP: Readers = {"annotator": cells.name, "reason": cells.text, "time": cells.moment, "criterion": cells.name}
_VERDICT: Readers = {
    "judge": cells.name,
    "status": _one_of(STATUSES),
    "value": cells.name,
    "score": _score,
    "confidence": cells.share,
    "reason": cells.text,
    "criterion": cells.name,
    "version": cells.whole,
    "repeat": cells.whole,
    "detail": cells.mapping,
    "usage": cells.mapping,
    "before_review": cells.mapping,
    "spans": _spans,
}

ROW_KEYS = frozenset(_ROW)
