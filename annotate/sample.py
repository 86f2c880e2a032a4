"""Which labels are a random sample of each system's answers. docs/methods.md gives the reasons."""

from dataclasses import dataclass
from functools import cached_property

from django.db.models import Sum

from annotate.models import Answer, Criterion, Label, Request, Skip, Submission, System
from annotate.opinions import Opinions, counted_opinions
from annotate.parts import parts_of
from annotate.scale import NO_PARTS
from annotate.strata import Progress, Response, Stratum, stratify


@dataclass(frozen=True)
class SystemSample:
    system: System
    traffic: bool  # each request counts; otherwise each question counts once
    strata: list[Stratum]

    @cached_property
    def responses(self) -> list[Response]:
        """In the random order."""
        return sorted((each for stratum in self.strata for each in stratum.responses), key=Response.place)

    @cached_property
    def labelled(self) -> list[Response]:
        return [response for stratum in self.strata for response in stratum.labelled]

    @cached_property
    def skipped(self) -> list[Response]:
        return [response for stratum in self.strata for response in stratum.skipped]

    @property
    def held_up_by(self) -> int | None:
        """The answer that would extend the sample where it is thinnest."""

        def weight_per_label(stratum: Stratum) -> float:
            return sum(response.weight for response in stratum.responses) / (len(stratum.labelled) + 0.1)

        unfinished = [stratum for stratum in self.strata if stratum.held_up_by]
        return max(unfinished, key=weight_per_label).held_up_by if unfinished else None

    @property
    def added_later(self) -> int:
        """Questions that came after the last sampled one, and have no sample yet."""
        last = max(
            (each.wave for stratum in self.strata if stratum.labelled for each in stratum.responses), default=None
        )
        return 0 if last is None else sum(response.wave > last for response in self.responses)


@dataclass(frozen=True)
class Sample:
    opinions: dict[int, dict[str, Opinions]]  # every label by answer id and part, sampled or not
    systems: list[SystemSample]

    @property
    def answer_ids(self) -> set[int]:
        """The distinct answers whose labels may feed estimates."""
        return {pk for system in self.systems for response in system.labelled for pk in response.answer_ids}


def draw_sample(criterion: Criterion) -> Sample:
    opinions = counted_opinions(criterion)
    opinions |= _with_nothing_to_label(criterion, opinions)
    labelled = {pk for pk, parts in opinions.items() if any(part.reference for part in parts.values())}
    on_screen = {pk for pk in labelled if any(part.on_screen for part in opinions[pk].values())}
    only_on_screen = {pk for pk in on_screen if not any(part.imported for part in opinions[pk].values())}
    skipped = set(Skip.objects.filter(answer__project_id=criterion.project_id).values_list("answer_id", flat=True))
    systems = list(criterion.project.systems.all())
    given = [_responses(system) for system in systems]
    strata = stratify(
        [responses for responses, _ in given], Progress(labelled, on_screen, only_on_screen, labelled | skipped)
    )
    return Sample(
        opinions, [SystemSample(*each) for each in zip(systems, [traffic for _, traffic in given], strata, strict=True)]
    )


def _with_nothing_to_label(
    criterion: Criterion, opinions: dict[int, dict[str, Opinions]]
) -> dict[int, dict[str, Opinions]]:
    """The screen stores "n/a" for an answer without a citation, say. A file is just silent about it."""
    if criterion.unit == "answer" or not any(part.imported for parts in opinions.values() for part in parts.values()):
        return {}
    labels = Label.objects.filter(criterion__project_id=criterion.project_id)
    passed_over = Answer.objects.filter(pk__in=labels.values("answer")).exclude(
        pk__in=criterion.labels.values("answer")
    )
    empty = [answer.pk for answer in passed_over if not parts_of(answer, criterion.unit)]
    return {pk: {"": Opinions(adjudication=NO_PARTS)} for pk in empty}


def _responses(system: System) -> tuple[list[Response], bool]:
    """With whether they are traffic."""
    requests = dict(Request.objects.filter(submission__system=system).values_list("submission").annotate(Sum("times")))
    by_question: dict[int, Response] = {}
    fields = (
        "pk",
        "question_id",
        "question__rank",
        "question__conversation",
        "wave",
        "sampled_in",
        "answer_id",
        "times",
    )
    for pk, question_id, rank, conversation, wave, sampled_in, answer_id, times in Submission.objects.filter(
        system=system
    ).values_list(*fields):
        response = by_question.get(question_id) or by_question.setdefault(
            question_id, Response(question_id, rank, conversation)
        )
        response.wave = max(response.wave, wave)
        response.sampled_in = max(response.sampled_in, -1 if sampled_in is None else sampled_in)
        response.answers[answer_id] = requests.get(pk, times)
        response.weight = sum(response.answers.values()) if requests else 1
    return list(by_question.values()), bool(requests)
