"""The annotator context: one person in one project. And an answer, while that person has it locked."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import connection
from django.http import HttpRequest
from django.utils import timezone
from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from annotate.models import Answer, Criterion, Project, Question, Queue, Rater, Role, Slot, direct
from annotate.models.direct import visible
from annotate.web.access import get_project, rater_for, signed_in_user
from kappadesk.errors import NotFoundError
from kappadesk.rubrics.consensus import LabelRow


@dataclass
class AnnotatorContext:
    """Lives for one request."""

    project: Project
    rater: Rater

    @cached_property
    def criteria(self) -> dict[str, Criterion]:
        """The ones that are asked, by name, the first one first."""
        return {criterion.name: criterion for criterion in self.all_criteria if not criterion.retired}

    @cached_property
    def all_criteria(self) -> list[Criterion]:
        found = direct.select(Criterion, f"project_id = %s AND {visible()} ORDER BY id", self.project.pk)
        for criterion in found:
            criterion.project = self.project
        return found

    @cached_property
    def all_queues(self) -> list[Queue]:
        queues = direct.select(Queue, "project_id = %s ORDER BY id", self.project.pk)
        return [queue for queue in queues if self.asked_in(queue)]

    @cached_property
    def queues(self) -> list[Queue]:
        """The open ones that this person may work on."""
        return [
            queue
            for queue in self.all_queues
            if not queue.closed and (not queue.people or self.rater.name in queue.people)
        ]

    def asked_in(self, queue: Queue) -> list[Criterion]:
        return [self.criteria[name] for name in queue.criteria if name in self.criteria]

    def in_passes_of(self, names: Collection[str]) -> list[Criterion]:
        """These criteria, and those that a random queue asks together with them."""
        passes = [queue.criteria for queue in self.all_queues if queue.kind == Queue.Kind.RANDOM]
        asked = set(names).union(*(together for together in passes if not set(names).isdisjoint(together)))
        return [criterion for name, criterion in self.criteria.items() if name in asked]

    def reservation_end(self) -> datetime:
        return timezone.now() + timedelta(minutes=self.project.reservation_minutes)


@dataclass
class LockedAnswer:
    """Everything that decides who may label an answer. Whoever changes its slots or labels holds this first."""

    annotator: AnnotatorContext
    answer: Answer
    labels: list[LabelRow]
    slots: list[Slot]

    def finished_raters(self, queue: Queue) -> set[int]:
        """Those who have rated it on all that the queue asks, here or elsewhere."""
        return set.intersection(
            *(
                {label.rater_id for label in self.labels if label.is_rating and label.criterion_id == criterion.pk}
                for criterion in self.annotator.asked_in(queue)
            )
        )

    def has_seen_a_grade(self, queue: Queue) -> bool:
        """Settling it, or practising on it, showed this person what others think."""
        asked = {criterion.pk for criterion in self.annotator.asked_in(queue)}
        return any(
            not label.is_rating
            for label in self.labels
            if label.rater_id == self.annotator.rater.pk and label.criterion_id in asked
        )

    def open_slots(self, queue: Queue) -> list[Slot]:
        return [slot for slot in self.slots if slot.queue_id == queue.pk and not slot.done]

    @property
    def wanted(self) -> int:
        return self.annotator.project.wanted_at(self.answer.overlap_draw)


def question_of(answer: Answer) -> Question:
    return direct.select(Question, "id = %s", answer.question_id, without=("passages",))[0]


def lock_answer(annotator: AnnotatorContext, answer_id: int) -> LockedAnswer:
    """Call inside a transaction."""
    lock = "FOR NO KEY UPDATE" if connection.features.has_select_for_update else ""  # SQLite has locked everything
    found = direct.select(Answer, f"id = %s AND {visible()} {lock}", answer_id) if 0 < answer_id < 2**63 else []
    if not found or found[0].project_id != annotator.project.pk:
        raise NotFoundError(_("The project has no answer %(id)s.") % {"id": answer_id})
    counting = f"answer_id = %s AND excluded = '' AND {visible()}"
    sql = f"SELECT {', '.join(LabelRow._fields)} FROM annotate_label WHERE {counting} ORDER BY id"
    labels = [LabelRow(*row) for row in direct.execute(sql, answer_id)]
    return LockedAnswer(annotator, found[0], labels, direct.select(Slot, "answer_id = %s", answer_id))


def annotator_context(request: HttpRequest, slug: str) -> AnnotatorContext:
    project = get_project(request, slug, Role.ANNOTATOR)
    return AnnotatorContext(project, rater_for(project, signed_in_user(request)))
