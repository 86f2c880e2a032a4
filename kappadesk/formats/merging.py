"""How rows that speak of the same question, label or judge become one. An import and `calibrate` both follow this."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from kappadesk import identity
from kappadesk.errors import InputError, RowError
from kappadesk.formats.advice import advice
from kappadesk.formats.notices import Warn
from kappadesk.formats.records import LabelRecord, Row, VerdictRecord
from kappadesk.identity import canonical
from kappadesk.rubrics.scale import MARKED, UNMARKED, Scale
from kappadesk.rubrics.spans import NotInAnswerError, checked_spans
from kappadesk.text.language import gettext as _
from kappadesk.text.language import gettext_noop
from kappadesk.text.spans import Span, carried_over

DEFAULT_SYSTEM = "default"
RECORDED = "recorded"  # the evaluator of a judge whose verdicts were imported; it cannot run
FORMAT_VERSION = 2  # of an export
SEVERAL_UNNAMED = gettext_noop(
    "the row names no system, so its answer and the question's others count as one system's, and are "
    "averaged. If they are several systems', name the column that tells them apart as the system"
)
_DECIMAL = re.compile(r"-?[0-9]+(\.[0-9]+)?")


def check_format(header: Mapping[str, Any]) -> None:
    version = header.get("format", FORMAT_VERSION)
    if type(version) is not int or not 1 <= version <= FORMAT_VERSION:
        message = _("this export has format version %(theirs)s, and this Kappadesk reads up to %(ours)s. Upgrade it")
        raise RowError(message % {"theirs": str(version)[:20], "ours": FORMAT_VERSION})


def rank_and_half(seed: str, digest: str, row: Row) -> tuple[int, bool]:
    """A new question's place in the random order, and whether it is sealed. An export's row brings its own."""
    unit = identity.unit_digest(digest, row.conversation)
    rank = identity.rank(seed, unit) if row.rank is None else row.rank
    return rank, row.half == "sealed" if row.half else identity.is_sealed(seed, unit)


def check_same_question(row: Row, text: str, history: list[dict[str, str]]) -> None:
    """`text` and `history` are those of the question that has the row's id."""
    other_text = row.question not in ("", text) and canonical(row.question) != canonical(text)
    if other_text or (row.history and history and _turns(row.history) != _turns(history)):
        message = _(
            "the id “%(id)s” already belongs to another question: “%(text)s”. If the ids only number the rows, "
            "%(way)s, and questions are known by their text. Otherwise give a new question a new id, "
            "and an old one its stored wording"
        )
        way = advice(command="add --column ignore=HEADER for their column", upload=_("leave their column out"))
        raise RowError(message % {"id": row.id[:80], "text": text[:80], "way": way})


def question_gains(row: Row, question: Any) -> dict[str, Any]:
    """The fields that a repeated question gains from the row. Nothing that it has is overwritten."""
    gains: dict[str, Any] = {
        name: value
        for name in ("references", "history", "passages", "conversation", "drafted")
        if (value := getattr(row, name)) and not getattr(question, name)
    }
    if row.meta.keys() - question.meta.keys():
        gains["meta"] = question.meta | {name: row.meta[name] for name in row.meta if name not in question.meta}
    return gains


def no_such_criterion(name: str, names: Iterable[str]) -> RowError:
    message = advice(
        command=_("the project has no criterion “%(name)s”. Its criteria are: %(names)s. Add it with --rubric"),
        upload=_("the project has no criterion “%(name)s”. Its criteria are: %(names)s. Add it to the rubric"),
    )
    return RowError(message % {"name": name[:80], "names": ", ".join(names)})


def checked_value(scale: Scale, text: str, *, merged: bool = False) -> str:
    """The value as the rubric spells it."""
    if text in scale.values:
        return text
    if (value := value_meant(scale, text, merged=merged)) is not None:
        return value
    message = advice(
        command=_(
            "“%(value)s” is not a value of %(criterion)s. Its values are: %(values)s. "
            'Say which it means with --value "%(value)s=VALUE", or give your own scale with --rubric'
        ),
        upload=_(
            "“%(value)s” is not a value of %(criterion)s. Its values are: %(values)s. "
            "Correct the file, say in the preview what it means, or change the rubric"
        ),
    )
    allowed = ", ".join(dict.fromkeys(scale.values + scale.classes if merged else scale.values))
    raise RowError(message % {"value": text[:80], "criterion": scale.name, "values": allowed})


def value_meant(scale: Scale, text: str, *, merged: bool) -> str | None:
    """`Scale.find`, and also 4.0 for 4: pandas writes ratings so in a column that has gaps."""
    found = scale.find(text, merged=merged)
    if found is None and _DECIMAL.fullmatch(text):
        return next(
            (value for value in scale.values if _DECIMAL.fullmatch(value) and float(value) == float(text)), None
        )
    return found


def check_spans(scale: Scale, said: LabelRecord | VerdictRecord, row: Row, stored: str, warn: Warn) -> None:
    """Leaves the spans as places in `stored`, which may be another spelling of the row's answer.

    A verdict that quotes words that are not in the answer has failed, as it would have here.
    """
    if scale.unit != "span" and said.value not in {MARKED, UNMARKED} - {*scale.values}:
        if said.spans is not None:
            warn(row.where, _("“%(name)s” is not a criterion of marked words, so spans were ignored") % vars(scale))
        said.spans = None
        return
    is_verdict, text = isinstance(said, VerdictRecord), row.answer or ""
    detail = said.detail if isinstance(said, VerdictRecord) and scale.unit == "span" else {}
    given, value = detail.pop("spans", None), scale.find(said.value) or said.value
    try:
        spans = checked_spans(scale, text, value, given if said.spans is None else said.spans, whole=is_verdict)
    except InputError as error:
        if not (isinstance(said, VerdictRecord) and isinstance(error, NotInAnswerError)):
            raise RowError(str(error)) from None
        warn(row.where, _("a verdict quotes words that are not in the answer, so it counts as failed"))
        said.status, said.value, said.score, said.reason, spans = "failed", "", None, str(error), None
    said.spans = None if spans is None else carried_over(spans, text, stored)
    if said.spans is not None:
        detail["spans"] = said.spans
    if isinstance(said, VerdictRecord) and (earlier := said.before_review.get("spans")):
        try:
            said.before_review["spans"] = carried_over(checked_spans(scale, text, "", earlier) or [], text, stored)
        except InputError as error:
            raise RowError(str(error)) from None


def judge_on_another_criterion(name: str, criterion: str) -> str:
    """A judge speaks on one criterion, so a name that speaks on a second becomes a second judge."""
    return f"{name} ({criterion})"


def replaces_failure(known_status: str, status: str) -> bool:
    """Otherwise a judge's first verdict on an answer stands."""
    return (known_status, status) == ("failed", "scored")


def replacement_key(criterion_id: int, part: str, rater_id: int, source: str, blind: bool) -> tuple[Any, ...]:
    """Labels of an answer that have the same key replace one another, as `Votes` reads them."""
    if source == "adjudication":
        return criterion_id, part
    return criterion_id, part, rater_id, blind, source == "practice"


@dataclass(slots=True)
class KnownLabel:
    rater_id: int
    value: str
    note: str
    blind: bool
    time: datetime | None
    earlier_id: int = 0  # if it was there before this import
    dated: bool = False  # `time` is when it was given, not merely when it was imported
    annotator: str = ""  # of one that was there before
    asked_again: bool = False  # it is excluded for its age, so the same value without a time is a new label
    spans: list[Span] | None = None
    tags: Sequence[str] = ()

    @property
    def said(self) -> tuple[str, list[Span] | None]:
        return self.value, self.spans

    def says(self, other: "KnownLabel") -> bool:
        if self.asked_again and other.time is None:
            return False
        same = (self.rater_id, self.said, self.blind) == (other.rater_id, other.said, other.blind)
        same = same and (not other.tags or _folded(other.tags) == _folded(self.tags))
        return same and other.note in ("", self.note) and other.time in (None, self.time)


LabelStep = tuple[LabelRecord, int, list[KnownLabel]]  # a label, its rater, and the known labels of its replacement key


def merge_labels(
    steps: Sequence[LabelStep], began: datetime, warn: Callable[[str], None]
) -> tuple[list[tuple[LabelRecord, KnownLabel, list[KnownLabel]]], list[KnownLabel]]:
    """Takes a label after its history. Returns the new ones, each with those before it, and the known ones repeated.

    The new ones are appended to their lists. `began` is when the import did.
    """
    latest, _rater, last_chain = steps[-1]
    offered = [
        KnownLabel(rater, label.value, label.note, label.blind, label.time, spans=label.spans, tags=label.tags)
        for label, rater, _chain in steps
    ]
    tail = last_chain[-len(steps) :]
    if len(tail) == len(steps) and all(map(KnownLabel.says, tail, offered)):
        return [], tail
    new, present = [], []
    for (label, _rater, chain), given in zip(steps, offered, strict=True):
        if same := _repeated(chain, given):
            present.append(same)
            if label is latest and same.earlier_id and chain[-1].said != given.said:
                warn(_("this label was imported before and has since been replaced, so it is left"))
            continue
        if chain and chain[-1].said != given.said and not latest.history:
            if _outdated(label, chain[-1]):
                warn(_("the annotator has a later label on this answer, so this one is left out"))
                continue
            warn(_("the annotator had already given another label, which this one replaces"))
        given.dated = given.time is not None and given.time < began
        given.time = given.time or datetime.now(UTC)
        new.append((label, given, chain.copy()))
        chain.append(given)
    return new, present


def _repeated(chain: list[KnownLabel], given: KnownLabel) -> KnownLabel | None:
    """Importing a file again must not undo later changes, but within one file the last word stands."""
    if not chain:
        return None
    has_exact_time = given.time is not None and given.time.microsecond > 0
    candidates = reversed(chain) if chain[-1].earlier_id or has_exact_time else chain[-1:]
    if given.tags and chain[-1].said != given.said:  # release 0.1.0 stored such a label without its tags
        bare = replace(given, tags=())
        return next((known for known in candidates if known.says(given if known.tags else bare)), None)
    return next((known for known in candidates if known.says(given)), None)


def _outdated(label: LabelRecord, current: KnownLabel) -> bool:
    """Some tools list the newest first. An export, which has rubric versions, lists labels in the order that counts."""
    if label.time is None or current.time is None or label.rubric_version is not None:
        return False
    return current.dated and label.time < current.time


def _folded(names: Iterable[str]) -> set[str]:
    return {name.casefold() for name in names}


def _turns(history: list[dict[str, str]]) -> str:
    return identity.question_digest("", "", history)
