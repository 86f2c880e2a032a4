"""How each person labels: how much, how fast, how well on gold answers, and how like the others."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from django.db.models import Min

from annotate.models import Criterion, Gold, Label
from annotate.queues.votes import label_rows
from kappadesk.rubrics.consensus import NOT_RATINGS, Votes, gather
from kappadesk.rubrics.scale import NO_PARTS
from kappadesk.stats.agreement import agreement
from kappadesk.stats.estimate import Estimate
from kappadesk.stats.intervals import median, proportion


@dataclass(frozen=True)
class RaterFigures:
    name: str
    answers: int
    skips: int
    seconds: Estimate  # the median per answer
    gold_accuracy: Estimate
    kappa: Estimate  # against the other people who rated the same answers


def team_figures(criterion: Criterion) -> list[RaterFigures]:
    """From each person's current blind labels. Practice and adjudications are left out."""
    votes = gather(label_rows(criterion.labels.all()))
    question_of = dict(criterion.labels.values_list("answer_id", "answer__question_id"))
    on_gold = _gold_results(criterion, votes)
    seconds = _seconds(criterion)
    values = criterion.scale.values
    rated: dict[int, list[tuple[int, str, list[str]]]] = defaultdict(list)
    for (answer_id, _, _), said in votes.items():
        for rater_id, value in said.ratings.items():
            others = [other for other_id, other in said.ratings.items() if other_id != rater_id]
            rated[rater_id].append((answer_id, value, others))
    figures = []
    for rater in criterion.project.raters.order_by("name"):
        own, skips = rated[rater.pk], rater.skips.count()
        if not own and not skips:
            continue
        shared = [rating for rating in own if rating[2] and rating[1] != NO_PARTS]
        mine = np.array([values.index(value) for _, value, _ in shared], dtype=int)
        theirs = np.array([[others.count(value) / len(others) for value in values] for _, _, others in shared])
        questions = [question_of[answer_id] for answer_id, _, _ in shared]
        figures.append(
            RaterFigures(
                name=rater.name,
                answers=len({answer_id for answer_id, _, _ in own}),
                skips=skips,
                seconds=median(list(seconds[rater.pk].values())),
                gold_accuracy=proportion(sum(on_gold[rater.pk]), len(on_gold[rater.pk])),
                kappa=agreement(mine, theirs.reshape(-1, len(values)), len(values), questions=questions).kappa,
            )
        )
    return figures


def _gold_results(criterion: Criterion, votes: dict[tuple[int, int, str], Votes]) -> dict[int, list[bool]]:
    """By rater. A label given before its answer became gold may be why it did, so it is no test."""
    golds = Gold.objects.filter(criterion=criterion, practice=False)
    on_gold = criterion.labels.filter(answer__in=golds.values("answer"), blind=True)
    firsts = on_gold.values_list("answer", "rater").annotate(first=Min("time"))
    first_given = {(answer_id, rater_id): time for answer_id, rater_id, time in firsts}
    results = defaultdict(list)
    for gold in golds:
        said = votes.get((gold.answer_id, criterion.pk, ""), Votes())
        for rater_id, source in said.sources.items():
            came_as_gold = source == Label.Source.GOLD or (source == Label.Source.IMPORT and gold.batch_id)
            if came_as_gold or first_given[gold.answer_id, rater_id] > gold.time:
                results[rater_id].append(said.ratings[rater_id] == gold.value)
    return results


def _seconds(criterion: Criterion) -> dict[int, dict[int, float]]:
    """By rater and answer, the time of the first try: a change of mind is quicker than reading."""
    found: dict[int, dict[int, float]] = defaultdict(dict)
    timed = criterion.labels.filter(seconds__isnull=False).exclude(source__in=NOT_RATINGS)
    for rater_id, answer_id, seconds in timed.order_by("id").values_list("rater_id", "answer_id", "seconds"):
        assert seconds is not None
        found[rater_id].setdefault(answer_id, seconds)
    return found
