"""A reviewer's last word on an answer. It is one more label: the originals stay."""

from django.db import transaction
from django.utils.translation import gettext as _

from annotate.accounts import audit
from annotate.labels import consensus_index
from annotate.labels.labelling import require_lasting
from annotate.labels.marking import read_value
from annotate.labels.parts import parts_of
from annotate.models import Answer, Criterion, Label, User
from annotate.queues.annotator import AnnotatorContext, lock_answer
from annotate.queues.votes import label_rows
from annotate.web.access import rater_for
from kappadesk.errors import ConflictError, InputError
from kappadesk.rubrics.consensus import gather
from kappadesk.rubrics.presets import translated
from kappadesk.text.storable import storable


def settle(
    user: User,
    criterion: Criterion,
    answer_id: int,
    value: str,
    *,
    blind: bool,
    part: str = "",
    note: str = "",
    replaces: int | None = None,
) -> Label:
    """Settles an answer, or one part of it, and returns the settlement that now stands. A repeat stores nothing.

    `blind` says that no verdict had a hand in it; any other settlement counts only after review.
    `replaces` is the id of the settlement that the reviewer saw, or 0 for none. With it, two reviewers
    never overrule each other unawares.
    """
    project = criterion.project
    note = storable(note).strip()
    rater = rater_for(project, user)
    if rater.excluded:
        raise ConflictError(_("Your labels are excluded in this project, so you cannot settle an answer."))
    with transaction.atomic():
        locked = lock_answer(AnnotatorContext(project, rater), answer_id)
        require_lasting(locked, criterion)
        answer = locked.answer
        value, spans = read_value(criterion, answer, value)
        if part not in parts_of(answer, criterion.unit, ungraded_too=True):
            message = _("This answer has no part “%(part)s” on %(criterion)s.")
            raise InputError(message % {"part": storable(part[:80]), "criterion": criterion.name})
        if (answer.pk, criterion.pk, part) not in gather(locked.labels):
            raise ConflictError(_("Nobody has labelled this yet, so there is nothing to settle."))
        last = _last_settlement(answer, criterion, part)
        is_same = last and (last.value, last.spans) == (value, spans) and note in ("", last.note)
        if last and is_same and last.blind >= blind and not _outdated(last):
            return last
        if last and replaces not in (None, last.pk) and last.rater_id != rater.pk:
            message = _("Another reviewer has just settled this as “%(value)s”. Reload the page to change that.")
            raise ConflictError(message % {"value": translated(last.value)})
        label = Label.objects.create(
            answer=answer,
            criterion=criterion,
            part=part,
            rater=rater,
            value=value,
            spans=spans,
            note=note,
            source=Label.Source.ADJUDICATION,
            blind=blind,
            rubric_version=criterion.version,
            guidelines_version=project.guidelines_version,
        )
        consensus_index.write({criterion.pk: criterion}, {answer.pk: answer.position}, label_rows(answer.labels.all()))
        where = {"answer": answer.pk, "criterion": criterion.name} | ({"part": part} if part else {})
        audit.record(user, project, "adjudicated", **where, value=value, blind=blind)
    return label


def _last_settlement(answer: Answer, criterion: Criterion, part: str) -> Label | None:
    # Sifted here: given the criterion too, SQLite may walk all of its labels.
    settlements = answer.labels.filter(source=Label.Source.ADJUDICATION, part=part).order_by("-id")
    return next((label for label in settlements if label.criterion_id == criterion.pk), None)


def _outdated(settlement: Label) -> bool:
    """After the reference has changed, the same value is news: it confirms the label."""
    return settlement.answer.question.reference_edits.filter(time__gt=settlement.time).exists()
