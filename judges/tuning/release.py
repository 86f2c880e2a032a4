"""What a system inherits from the others, and the work that is left for it."""

from dataclasses import dataclass

from django.db.models import Count

from annotate.labels.sample import draw_sample
from annotate.models import Criterion, Submission, System
from judges.models import Judge, Verdict
from judges.versions.open_half import verdicts_on
from kappadesk.report.next_labels import to_reach
from kappadesk.stats.estimate import MIN_LABELS


@dataclass(frozen=True)
class JudgeWork:
    judge: Judge
    judged: int
    left: int
    other_models: list[str]  # reported on this system's answers, and on no labelled answer
    calibrated_models: list[str]


@dataclass(frozen=True)
class Release:
    """Counts are of distinct answers, unless they say questions."""

    system: System
    answers: int
    unchanged: int  # an earlier system gave them too
    kept_labels: int  # of the unchanged
    labelled: int
    sampled_questions: int
    wanted_questions: int  # the largest sample that another system has
    to_catch_up: int  # the labels that would bring its sample to that size
    judges: list[JudgeWork]

    @property
    def new(self) -> int:
        return self.answers - self.unchanged

    @property
    def unlabelled(self) -> int:
        return self.answers - self.labelled


def release_of(system: System, criterion: Criterion) -> Release:
    submitted = Submission.objects.filter(system=system).values("answer_id")
    answers = set(submitted.values_list("answer_id", flat=True))
    earlier = Submission.objects.filter(answer_id__in=submitted, system_id__lt=system.pk)
    unchanged = set(earlier.values_list("answer_id", flat=True))
    sample = draw_sample(criterion)
    labelled = {pk for pk, parts in sample.votes.items() if any(part.consensus for part in parts.values())}
    own = next(each for each in sample.systems if each.system.name == system.name)
    others = [len(each.labelled) for each in sample.systems if each is not own]
    wanted = min(max([MIN_LABELS, *others]), len(own.responses) - len(own.skipped))
    judges = criterion.judges.filter(removed=False, current__isnull=False).select_related("current")
    return Release(
        system=system,
        answers=len(answers),
        unchanged=len(unchanged),
        kept_labels=len(unchanged & labelled),
        labelled=len(answers & labelled),
        sampled_questions=len(own.labelled),
        wanted_questions=wanted,
        to_catch_up=len(to_reach(sample, {system.name: wanted})),
        judges=[_work(judge, system, len(answers), labelled) for judge in judges],
    )


def _work(judge: Judge, system: System, answers: int, labelled: set[int]) -> JudgeWork:
    assert judge.current is not None
    submitted = Submission.objects.filter(system=system).values("answer_id")
    verdicts = Verdict.objects.filter(
        version=judge.current, repeat=0, status__in=Verdict.ATTEMPTED, answer_id__in=submitted
    )
    by_model = dict(verdicts.values_list("reported_model").annotate(Count("pk")))
    calibrated = {each.reported_model for each in verdicts_on(judge.current, labelled, "reported_model").values()} - {
        ""
    }
    other = sorted(by_model.keys() - calibrated - {""}) if calibrated else []
    judged = sum(by_model.values())
    return JudgeWork(judge, judged, answers - judged, other, sorted(calibrated))
