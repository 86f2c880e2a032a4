"""Which labels are a random sample of each system's answers. docs/methods.md gives the reasons."""

from collections import defaultdict
from dataclasses import dataclass, field

from annotate.models import Answer, Criterion, Label, Skip, Submission, System
from annotate.opinions import Opinions, counted_opinions
from annotate.parts import parts_of
from annotate.scale import NO_PARTS


@dataclass(slots=True)
class Response:
    """What one system said to one question."""

    question_id: int
    rank: int
    wave: int
    sampled_in: int | None
    answer_ids: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class SystemSample:
    system: System
    responses: list[Response]  # the set that the estimates describe, in the random order
    labelled: list[Response]  # the sample, less its non-response
    skipped: list[Response]
    held_up_by: int | None  # the answer that would extend the sample; None when the set is finished
    added_later: int  # questions left out of `responses` until their own sample has caught up


@dataclass(frozen=True)
class Sample:
    opinions: dict[int, dict[str, Opinions]]  # every label by answer id and part, sampled or not
    systems: list[SystemSample]

    @property
    def answer_ids(self) -> set[int]:
        """The distinct answers whose labels may feed estimates."""
        return {pk for system in self.systems for response in system.labelled for pk in response.answer_ids}


@dataclass(frozen=True)
class _Progress:
    labelled: set[int]
    on_screen: set[int]
    only_on_screen: set[int]
    finished: set[int]  # labelled or skipped


def draw_sample(criterion: Criterion) -> Sample:
    opinions = counted_opinions(criterion)
    opinions |= _with_nothing_to_label(criterion, opinions)
    labelled = {pk for pk, parts in opinions.items() if any(part.reference for part in parts.values())}
    on_screen = {pk for pk in labelled if any(part.on_screen for part in opinions[pk].values())}
    only_on_screen = {pk for pk in on_screen if not any(part.imported for part in opinions[pk].values())}
    skipped = set(Skip.objects.filter(answer__project_id=criterion.project_id).values_list("answer_id", flat=True))
    progress = _Progress(labelled, on_screen, only_on_screen, labelled | skipped)
    systems = [_best_snapshot(system, _responses(system), progress) for system in criterion.project.systems.all()]
    return Sample(opinions, systems)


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


def _responses(system: System) -> list[Response]:
    by_question: dict[int, Response] = {}
    fields = ("question_id", "question__rank", "wave", "sampled_in", "answer_id")
    for question_id, rank, wave, sampled_in, answer_id in Submission.objects.filter(system=system).values_list(*fields):
        response = by_question.get(question_id)
        if response is None:
            response = by_question[question_id] = Response(question_id, rank, wave, sampled_in)
        elif sampled_in is not None:
            response.sampled_in = sampled_in
        response.answer_ids.append(answer_id)
    return sorted(by_question.values(), key=lambda response: (response.rank, response.question_id))


def _best_snapshot(system: System, responses: list[Response], progress: _Progress) -> SystemSample:
    """Added questions cut the prefix short, so the older set is reported until the newer sample is as large."""
    by_wave: dict[int, list[Response]] = defaultdict(list)
    for response in responses:
        by_wave[response.wave].append(response)
    best = SystemSample(system, [], [], [], None, 0)
    declared: set[int] = set()
    earlier = 0
    for wave in sorted(by_wave):
        population = [response for response in responses if response.wave <= wave]
        # A sample of an older set is no sample of this one, unless it was the whole import: a sample sent ahead.
        carried = declared if len(declared) == earlier else set()
        declared = carried | {response.question_id for response in population if response.sampled_in == wave}
        earlier = len(population)
        sample, held_up_by = _prefix(population, declared, progress)
        labelled = [response for response in sample if progress.labelled.issuperset(response.answer_ids)]
        skipped = [response for response in sample if not progress.labelled.issuperset(response.answer_ids)]
        if len(labelled) >= len(best.labelled):
            best = SystemSample(system, population, labelled, skipped, held_up_by, len(responses) - len(population))
    return best


def _prefix(population: list[Response], declared: set[int], progress: _Progress) -> tuple[list[Response], int | None]:
    first = [
        response
        for response in population
        if response.question_id in declared
        and progress.finished.issuperset(response.answer_ids)
        and not progress.only_on_screen.issuperset(response.answer_ids)
    ]
    taken = {response.question_id for response in first}
    prefix: list[Response] = []
    for response in population:
        if response.question_id in taken:
            continue
        waiting = next((pk for pk in response.answer_ids if pk not in progress.finished), None)
        if waiting is not None:
            return first + _without_trailing_imports(prefix, progress), waiting
        prefix.append(response)
    return first + prefix, None


def _without_trailing_imports(prefix: list[Response], progress: _Progress) -> list[Response]:
    """Undeclared imported labels may have been hand-picked, so they count only once the queue has gone past them."""
    end = len(prefix)
    for index in reversed(range(len(prefix))):
        if not progress.on_screen.isdisjoint(prefix[index].answer_ids):
            break
        if not progress.labelled.isdisjoint(prefix[index].answer_ids):
            end = index
    return prefix[:end]
