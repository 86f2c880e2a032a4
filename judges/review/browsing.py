"""Finds a project's answers by text, system, slice, label, verdict, flag and dispute."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from annotate.labels.references import flags_of
from annotate.models import Answer, ConsensusLabel, Criterion, Question, Submission, System
from annotate.web.keyset import PAGE_SIZE, Page, Place, Tally, page_of, tally
from judges.models import Judge, Verdict
from judges.review.slices import InSlice
from judges.versions.halves import BOTH, SEALED
from kappadesk.rubrics.presets import translated

# These start with a colon, so that they are not taken for a criterion's values.
ANY, NONE, TIED = ":any", ":none", ":tied"
HIGH, LOW, FAILED = ":high", ":low", ":failed"
LABEL_STATES = {ANY: _("Labelled"), NONE: _("Not labelled"), TIED: _("Tied")}
VERDICT_STATES = {
    HIGH: _("Score of 0.5 or more"),
    LOW: _("Score below 0.5"),
    FAILED: _("Failed"),
    NONE: _("No verdict"),
}


@dataclass(frozen=True)
class Search:
    criterion: Criterion  # the one that `label` and `dispute` are about
    text: str = ""  # in the question or the answer, or a question's whole id
    system: System | None = None
    slice: str = ""  # "KEY:VALUE"
    label: str = ""  # after review: a value, a merged class, ANY, NONE or TIED
    dispute: str = ""  # "open" or "settled"
    flag: str = ""  # "open" or "resolved"
    judge: Judge | None = None
    verdict: str = ""  # of `judge`: a value, a merged class, HIGH, LOW, FAILED or NONE
    half: str = BOTH

    @property
    def is_everything(self) -> bool:
        return self == Search(self.criterion, judge=self.judge)

    def page(self, *, after: Place | None = None, before: Place | None = None, size: int = PAGE_SIZE) -> Page:
        rows, key = self._rows()
        return page_of(rows, key, after=after, before=before, size=size)

    def tally(self, page: Page | None = None) -> Tally:
        """Counts the matches. If `page` holds them all, no query is needed."""
        if page and page.is_all:
            return Tally(len(page.ids))
        if self.is_everything:
            return Tally(self.criterion.project.answer_count)
        rows, key = self._rows()
        if self.label == NONE:  # labelling starts at the front, so counting from the back reaches the limit sooner
            rows = rows.order_by("-position")
        return tally(rows.values_list(key))

    def answer_ids(self, limit: int) -> list[int]:
        rows, key = self._rows()
        return page_of(rows, key, size=limit).ids

    def _rows(self) -> tuple[QuerySet[Any], str]:
        """Starts from the smallest index that holds every match. Returns the rows and the name of their answer id."""
        project = self.criterion.project
        answers = Answer.objects.filter(*self._conditions())
        labels = self._consensus_labels()
        if self.flag:
            answers = answers.filter(pk__in=flags_of(project).filter(resolved=self.flag == "resolved").values("answer"))
            if labels is not None:
                answers = answers.filter(Exists(labels.filter(answer=OuterRef("pk"))))
            return answers, "id"
        if labels is None:
            return answers.filter(project=project), "id"
        labels = labels.filter(Exists(answers.filter(pk=OuterRef("answer"))))
        return labels if self.criterion.unit == "answer" else labels.distinct(), "answer_id"

    def _consensus_labels(self) -> QuerySet[ConsensusLabel] | None:
        if self.label in ("", NONE) and not self.dispute:
            return None
        labels = ConsensusLabel.objects.filter(criterion=self.criterion)
        if self.dispute:
            labels = labels.filter(settled=True) if self.dispute == "settled" else labels.filter(disputed=True)
        if self.label == TIED:
            return labels.filter(final="")
        if self.label in ("", ANY, NONE):
            return labels
        return labels.filter(Q(final__in=_members(self.criterion, self.label)) | Q(final="", merged=self.label))

    def _conditions(self) -> Iterator[Any]:
        # Subqueries, not joins: the database then keeps to the order of the index, and stops when the page is full.
        answer, question = OuterRef("pk"), Question.including_hidden.filter(pk=OuterRef("question"))
        if self.text:
            asked = question.filter(Q(text__icontains=self.text) | Q(key=self.text))
            yield Q(text__icontains=self.text) | Exists(asked)
        if self.system:
            yield Exists(Submission.objects.filter(answer=answer, system=self.system))
        if self.slice:
            yield Exists(question.filter(InSlice("meta", self.slice)))
        if self.half != BOTH:
            yield Exists(question.filter(sealed=self.half == SEALED))
        if self.label == NONE:
            yield ~Exists(ConsensusLabel.objects.filter(answer=answer, criterion=self.criterion))
        if self.judge and self.verdict:
            yield self._verdict_condition(self.judge)

    def _verdict_condition(self, judge: Judge) -> Any:
        verdicts = Verdict.objects.filter(version=judge.current_id, answer=OuterRef("pk"), repeat=0)
        if self.verdict == NONE:
            return ~Exists(verdicts.filter(status__in=[Verdict.Status.SCORED, Verdict.Status.FAILED]))
        if self.verdict == FAILED:
            return Exists(verdicts.filter(status=Verdict.Status.FAILED))
        by_score = {HIGH: Q(score__gte=0.5), LOW: Q(score__lt=0.5)}
        said = by_score.get(self.verdict) or Q(value__in=_members(judge.criterion, self.verdict))
        return Exists(verdicts.filter(said, status=Verdict.Status.SCORED))


def choices(criterion: Criterion, states: dict[str, Any]) -> dict[str, Any]:
    """What `label` or `verdict` may be, with the title of each."""
    return {value: translated(value) for value in criterion.scale.values + criterion.scale.classes} | states


def _members(criterion: Criterion, name: str) -> list[str]:
    return [name, *(value for value in criterion.scale.values if criterion.scale.merge(value) == name)]
