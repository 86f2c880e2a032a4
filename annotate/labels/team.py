"""How each person labels: how much, how fast, how well on gold answers, and how like the others."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from django.db.models import Min

from annotate.labels import chance
from annotate.models import Criterion, Gold, Label, Skip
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
    finding: chance.Finding = ""


def team_figures(criterion: Criterion) -> list[RaterFigures]:
    """From each person's current blind labels. Practice, adjudications and excluded labels are left out."""
    votes = gather(label_rows(criterion.labels.all()))
    question_of = dict(criterion.labels.values_list("answer_id", "answer__question_id"))
    on_gold, gold = _gold_results(criterion, votes, question_of)
    seconds = _seconds(criterion)
    values = criterion.scale.values
    rated: dict[int, list[tuple[int, str, list[str]]]] = defaultdict(list)
    ratings: dict[int, dict[chance.Item, str]] = defaultdict(dict)
    for (answer_id, _, part), said in votes.items():
        for rater_id, value in said.ratings.items():
            ratings[rater_id][question_of[answer_id], answer_id, part] = value
            others = [other for other_id, other in said.ratings.items() if other_id != rater_id]
            rated[rater_id].append((answer_id, value, others))
    figures, findings = [], chance.findings(ratings, on_gold, gold, criterion.scale)
    for rater in criterion.project.raters.order_by("name"):
        own, skipped = rated[rater.pk], rater.skips.filter(Skip.on([criterion])).values_list("answer", flat=True)
        skips = len(set(skipped) - {answer_id for answer_id, _, _ in own})
        if not own and not skips:
            continue
        shared = [rating for rating in own if rating[2] and rating[1] != NO_PARTS]
        mine = np.array([values.index(value) for _, value, _ in shared], dtype=int)
        theirs = np.array([[others.count(value) / len(others) for value in values] for _, _, others in shared])
        questions = [question_of[answer_id] for answer_id, _, _ in shared]
        right = [value == gold[item] for item, value in on_gold[rater.pk].items()]
        figures.append(
            RaterFigures(
                name=rater.name,
                answers=len({answer_id for answer_id, _, _ in own}),
                skips=skips,
                seconds=median(list(seconds[rater.pk].values())),
                gold_accuracy=proportion(sum(right), len(right)),
                kappa=agreement(mine, theirs.reshape(-1, len(values)), len(values), questions=questions).kappa,
                finding=findings.get(rater.pk, ""),
            )
        )
    return figures


def _gold_results(
    criterion: Criterion, votes: dict[tuple[int, int, str], Votes], question_of: dict[int, int]
) -> tuple[chance.Ratings, dict[chance.Item, str]]:
    """The ratings that were a test, and their known labels. An answer may be gold because of earlier ones."""
    golds = Gold.objects.filter(criterion=criterion, practice=False)
    on_gold = criterion.labels.filter(answer__in=golds.values("answer"), blind=True)
    firsts = on_gold.values_list("answer", "rater").annotate(first=Min("time"))
    first_given = {(answer_id, rater_id): time for answer_id, rater_id, time in firsts}
    results: dict[int, dict[chance.Item, str]] = defaultdict(dict)
    known = {}
    for gold in golds:
        said = votes.get((gold.answer_id, criterion.pk, ""), Votes())
        for rater_id, source in said.sources.items():
            came_as_gold = source == Label.Source.GOLD or (source == Label.Source.IMPORT and gold.batch_id)
            if came_as_gold or first_given[gold.answer_id, rater_id] > gold.time:
                item = question_of[gold.answer_id], gold.answer_id, ""
                results[rater_id][item], known[item] = said.ratings[rater_id], gold.value
    return results, known


def _seconds(criterion: Criterion) -> dict[int, dict[int, float]]:
    """By rater and answer, the time of the first try: a change of mind is quicker than reading."""
    found: dict[int, dict[int, float]] = defaultdict(dict)
    timed = criterion.labels.filter(seconds__isnull=False).exclude(source__in=NOT_RATINGS)
    for rater_id, answer_id, seconds in timed.order_by("id").values_list("rater_id", "answer_id", "seconds"):
        assert seconds is not None
        found[rater_id].setdefault(answer_id, seconds)
    return found
