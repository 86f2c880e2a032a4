"""Flags on references, corrections to them, and the labels that a correction puts in doubt.

Flags and edits are found through their raters, who are few, and not through the project's answers, which are many.
"""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Exists, F, Max, OuterRef, Q, QuerySet, Subquery
from django.utils.translation import gettext as _

from annotate.accounts import audit
from annotate.db.removals import require_staying
from annotate.models import (
    Answer,
    ConsensusLabel,
    Criterion,
    Flag,
    Label,
    Project,
    Question,
    Rater,
    ReferenceEdit,
    User,
)
from annotate.web.access import rater_for
from kappadesk.errors import ConflictError, InputError, NotFoundError
from kappadesk.rubrics.scale import NO_PARTS
from kappadesk.text.storable import storable


def flags_of(project: Project) -> QuerySet[Flag]:
    return Flag.objects.filter(rater__in=Rater.objects.filter(project=project))


def edits_of(project: Project) -> QuerySet[ReferenceEdit]:
    return ReferenceEdit.objects.filter(rater__in=Rater.objects.filter(project=project))


def set_resolved(user: User, project: Project, flag_id: int, resolved: bool = True) -> None:
    """Closes a flag and leaves the reference as it is, or opens the flag again."""
    with transaction.atomic():
        flag = flags_of(project).filter(pk=flag_id).first()
        if flag is None:
            raise NotFoundError(_("The project has no flag %(id)s.") % {"id": flag_id})
        if Flag.objects.filter(pk=flag.pk, resolved=not resolved).update(resolved=resolved):
            audit.record(user, project, "flag-resolved" if resolved else "flag-reopened", answer=flag.answer_id)


def last_edit_id(question: Question) -> int:
    return question.reference_edits.aggregate(last=Max("id"))["last"] or 0


def correct(
    user: User, question: Question, references: Iterable[str], *, note: str = "", replaces: int | None = None
) -> ReferenceEdit:
    """Replaces the references, keeps the old ones and resolves the question's flags. The caller renews verdicts.

    `replaces` is the `last_edit_id` that the reviewer started from.
    """
    after, project = _tidied(references), question.project
    rater = rater_for(project, user)
    with transaction.atomic():
        locked = Question.objects.filter(pk=question.pk).select_for_update(no_key=True)
        before = locked.values_list("references", flat=True).get()
        require_staying(project, (Question, question.pk), (Rater, rater.pk))
        if after == _tidied(before):
            raise InputError(_("The references already read like this, so nothing was changed."))
        if replaces not in (None, last_edit_id(question)):
            raise ConflictError(
                _("Someone else has just corrected these references. Read their change, then save again.")
            )
        Question.objects.filter(pk=question.pk).update(references=after)
        edit = ReferenceEdit.objects.create(
            question=question, rater=rater, before=before, after=after, note=storable(note).strip()
        )
        Flag.objects.filter(answer__in=question.answers.all(), resolved=False).update(resolved=True)
        audit.record(user, project, "reference-corrected", question=question.key or question.text[:80])
    question.references = after
    return edit


def labels_in_doubt(criterion: Criterion) -> QuerySet[ConsensusLabel]:
    """What was labelled before its reference was last corrected, and has not been settled since."""
    corrected = Answer.objects.filter(question__in=edits_of(criterion.project).values("question"))
    edits = ReferenceEdit.objects.filter(question__answers=OuterRef("answer")).order_by("-time")
    # Adding 0 keeps SQLite from the criterion's indexes, which would have it read every label.
    labels = Label.objects.alias(on=F("criterion") + 0).filter(
        ~Q(source=Label.Source.PRACTICE), on=criterion.pk, answer=OuterRef("answer"), part=OuterRef("part")
    )
    return (
        ConsensusLabel.objects.alias(on=F("criterion") + 0)
        .annotate(corrected=Subquery(edits.values("time")[:1]))
        .filter(
            Exists(labels.filter(time__lt=OuterRef("corrected"))),
            ~Exists(labels.filter(time__gte=OuterRef("corrected"), source=Label.Source.ADJUDICATION)),
            on=criterion.pk,
            answer__in=corrected,
        )
        .exclude(value=NO_PARTS)
    )


def _tidied(references: Iterable[str]) -> list[str]:
    texts = (storable(text).replace("\r\n", "\n").strip() for text in references)
    return list(dict.fromkeys(text for text in texts if text))
