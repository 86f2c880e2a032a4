"""An export's flags, gold values, taggings and reference edits. They are few, so each is looked up by itself."""

from collections.abc import Callable
from typing import Any

from django.utils.translation import gettext as _

from annotate.data import portable, provenance
from annotate.data.content import ChunkAnswer, RowTarget
from annotate.data.session import Session, check_names
from annotate.data.summary import RowError
from annotate.models import BatchedModel, Flag, Gold, ReferenceEdit, Tagging
from kappadesk.formats.cells import CellError
from kappadesk.formats.records import Row
from kappadesk.formats.tags import tag_names

Step = Callable[[], None]  # run once the row's question and answer have their ids


def review_steps(session: Session, row: Row, target: RowTarget) -> list[Step]:
    review = row.review
    return [
        *(_reference_edit(session, entry, target) for entry in portable.entries(review, "reference_edits")),
        *(_flag(session, entry, answer_of(target)) for entry in portable.entries(review, "flags")),
        *(_gold(session, entry, answer_of(target)) for entry in portable.entries(review, "gold")),
        *(_tagging(session, entry, answer_of(target)) for entry in portable.entries(review, "taggings")),
    ]


def answer_of(target: RowTarget) -> ChunkAnswer:
    if target.answer is None:
        raise RowError(_("the row has a review of an answer, but no answer"))
    return target.answer


def annotator_in(entry: dict[str, Any]) -> str:
    name = portable.name_in(entry, "annotator")
    check_names(name)
    return name


def add_once(session: Session, model: type[BatchedModel], fields: dict[str, Any], **identity: Any) -> None:
    stored = model.including_hidden.filter(**identity).values_list("pk", "batch").first()
    if stored is None:
        model.including_hidden.create(batch=session.batch, **fields | identity)
    elif stored[1] != session.batch.pk:
        session.provenance.note(provenance.Kind.GIVEN, model, stored[0], provenance.plain(fields))


def _when(fields: dict[str, Any]) -> dict[str, Any]:
    return {"time": fields["time"]} if "time" in fields else {}


def _reference_edit(session: Session, entry: dict[str, Any], target: RowTarget) -> Step:
    name, fields = annotator_in(entry), portable.typed(ReferenceEdit, entry, portable.REFERENCE_EDIT)
    for side in (fields.get("before"), fields.get("after")):
        if not isinstance(side, list) or not all(isinstance(text, str) for text in side):
            raise RowError(_("a reference edit needs “before” and “after”, as lists of texts"))
    return lambda: add_once(
        session, ReferenceEdit, fields, question_id=target.question.id, rater_id=session.rater_id(name), **_when(fields)
    )


def _flag(session: Session, entry: dict[str, Any], answer: ChunkAnswer) -> Step:
    name, fields = annotator_in(entry), portable.typed(Flag, entry, portable.FLAG)
    return lambda: add_once(
        session, Flag, fields, answer_id=answer.id, rater_id=session.rater_id(name), **_when(fields)
    )


def _tagging(session: Session, entry: dict[str, Any], answer: ChunkAnswer) -> Step:
    name, fields = annotator_in(entry), portable.typed(Tagging, entry, ["time"])
    try:
        said = {key: tag_names(entry.get(key)) or [] for key in ("tags", "checked_for")}
    except CellError as error:
        raise RowError(f"taggings: {error}") from None
    session.tags.check([*said["tags"], *said["checked_for"]])

    def add() -> None:
        named = {key: session.tags.take(names) for key, names in said.items()}
        add_once(session, Tagging, named, answer_id=answer.id, rater_id=session.rater_id(name), **(fields or named))

    return add


def _gold(session: Session, entry: dict[str, Any], answer: ChunkAnswer) -> Step:
    criterion, fields = session.criterion(str(entry.get("criterion") or "")), portable.typed(Gold, entry, portable.GOLD)
    fields["value"] = session.value(criterion, fields.get("value", ""))
    return lambda: add_once(session, Gold, fields, answer_id=answer.id, criterion_id=criterion.pk)
