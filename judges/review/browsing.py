"""Finds a project's answers by words, system, slice, label, verdict, flag, dispute, skip, note and tag."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.utils.translation import gettext_lazy as _

from annotate.data.writing import among
from annotate.labels.references import flags_of
from annotate.labels.tag_votes import load_votes, vocabulary_of
from annotate.models import Answer, ConsensusLabel, Criterion, Question, Submission, System
from annotate.web.keyset import PAGE_SIZE, Page, Place, Tally, page_of, tally
from judges.models import Judge, Verdict
from judges.review.index import terms
from judges.review.index.engines import DEPTHS, HasTerms, Query, Stretch, engine
from judges.review.index.updating import catch_up
from judges.versions.halves import BOTH, SEALED
from kappadesk.rubrics.presets import translated
from kappadesk.text.search_terms import query_terms, without_first_word

Rows = tuple[QuerySet[Any], str]  # with the name of their answer id
_QUOTED = re.compile('["“]([^"“”]+)["”]')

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
    text: str = ""  # words of the question, the answer or its notes, or a question's whole id
    system: System | None = None
    slice: str = ""  # "KEY:VALUE"
    label: str = ""  # after review: a value, a merged class, ANY, NONE or TIED
    dispute: str = ""  # "open" or "settled"
    flag: str = ""  # "open" or "resolved"
    judge: Judge | None = None
    verdict: str = ""  # of `judge`: a value, a merged class, HIGH, LOW, FAILED or NONE
    half: str = BOTH
    skipped: bool = False  # by anyone
    noted: bool = False
    tag: str = ""  # the present name of a failure tag that anyone gave it
    anywhere: bool = field(default=False, compare=False)  # `text` may also be any part of the question or answer
    patience: float = field(default=math.inf, compare=False)  # seconds; whoever sets it must show `unindexed`

    @property
    def is_everything(self) -> bool:
        return self == Search(self.criterion, judge=self.judge)

    @cached_property
    def words(self) -> set[str]:
        """The terms of `text` that the index can be asked for."""
        return query_terms(_QUOTED.sub(lambda quoted: f" {without_first_word(quoted[1])} ", self.text))

    @cached_property
    def unindexed(self) -> int:
        """Brings the index up to date, if the search needs it. Counts the answers that were not reached in time."""
        return catch_up(self.criterion.project_id, self.patience) if self._query or self.words else 0

    def page(self, *, after: Place | None = None, before: Place | None = None, size: int = PAGE_SIZE) -> Page:
        start = before or after
        for rows, key in self._widening(start.position if start else 0):
            page = page_of(rows, key, after=after, before=before, size=size)
            if page.earlier if before else page.later:
                break
        return page

    def tally(self, page: Page | None = None) -> Tally:
        """Counts the matches. If `page` holds them all, no query is needed."""
        if page and page.is_all:
            return Tally(len(page.ids))
        if self.is_everything:
            return Tally(self.criterion.project.answer_count)
        # Labelling starts at the front, so counting from the back reaches the limit sooner.
        from_the_back = self.label == NONE
        for rows, key in self._widening(2**63 if from_the_back else 0):
            found = tally((rows.order_by("-position") if from_the_back else rows).values_list(key))
            if found.more:
                break
        return found

    def answer_ids(self, limit: int) -> list[int]:
        return self.page(size=limit).ids

    def _widening(self, position: int) -> Iterator[Rows]:
        """The matches in ever wider stretches around a position, the last of which holds them all.

        It starts from the smallest index that holds every match.
        """
        project, labels = self.criterion.project, self._consensus_labels()
        answers = Answer.objects.filter(*self._conditions())
        self.unindexed  # noqa: B018
        if self._query and not self._starts_from_people:
            # Adding zero keeps the database from reading the whole project in order.
            answers = answers.alias(owner=F("project") + 0).filter(*self._by_people(), owner=project.pk)
            for depth in DEPTHS:
                matches = engine().matches(self._query, Stretch(project.pk, position, depth))
                yield answers.filter(pk__in=RawSQL(*matches)), "id"
            return
        if self._query:
            answers = answers.filter(HasTerms(self._query))
        if self.flag or self.tag:
            yield answers.filter(*self._by_people()), "id"
        elif labels is None:
            yield answers.filter(project=project), "id"
        else:
            labels = labels.filter(Exists(answers.filter(pk=OuterRef("answer"))))
            yield labels if self.criterion.unit == "answer" else labels.distinct(), "answer_id"

    @cached_property
    def _query(self) -> Query:
        """What the index holds of every match. Empty if nothing."""
        wanted = [term for term, asked in ((terms.SKIPPED, self.skipped), (terms.NOTED, self.noted)) if asked]
        wanted += [terms.slice_term(self.slice)] if self.slice else []
        if self.words and not self.anywhere:
            return [[*sorted(self.words), *wanted], [terms.id_term(self.text), *wanted]]
        return [wanted] if wanted else []

    @cached_property
    def _starts_from_people(self) -> bool:
        """People reach few answers, so their labels or flags are the shorter way to those with a common term."""
        by_text = replace(self, flag="", dispute="", label="", tag="", patience=0)
        return bool(self._by_people()) and by_text.tally().more

    @cached_property
    def _tagged(self) -> set[int]:
        project = self.criterion.project
        return load_votes(project, vocabulary_of(project)).given[self.tag]

    def _by_people(self) -> list[Any]:
        conditions: list[Any] = [Q(pk__in=among(self._tagged))] if self.tag else []
        if self.flag:
            flags = flags_of(self.criterion.project).filter(resolved=self.flag == "resolved")
            conditions.append(Q(pk__in=flags.values("answer")))
        if (labels := self._consensus_labels()) is not None:
            conditions.append(Exists(labels.filter(answer=OuterRef("pk"))))
        return conditions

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
            yield self._text_condition(question)
        if self.system:
            yield Exists(Submission.objects.filter(answer=answer, system=self.system))
        if self.half != BOTH:
            yield Exists(question.filter(sealed=self.half == SEALED))
        if self.label == NONE:
            yield ~Exists(ConsensusLabel.objects.filter(answer=answer, criterion=self.criterion))
        if self.judge and self.verdict:
            yield self._verdict_condition(self.judge)

    def _text_condition(self, question: QuerySet[Question]) -> Q:
        """The index knows neither the order of words, nor their insides, nor signs, such as % or an emoji."""

        def has(exact: str) -> Q:
            return Q(text__icontains=exact) | Q(Exists(question.filter(Q(text__icontains=exact) | Q(key=self.text))))

        found = Q(HasTerms([sorted(self.words)])) if self.words and self.anywhere else Q()
        for exact in _QUOTED.findall(self.text) or ([] if self.words else [self.text]):
            somewhere = has(exact)
            for notes, about, name in terms.note_fields():
                somewhere |= Q(Exists(notes.filter(**{about: OuterRef("pk"), f"{name}__icontains": exact})))
            found &= somewhere
        return has(self.text) | found if self.anywhere else found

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
