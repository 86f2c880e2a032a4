"""Loads stored labels for aggregation."""

from collections import defaultdict

from django.db.models import QuerySet

from annotate.models import Criterion, Label
from kappadesk.rubrics.chosen import set_aside_chosen_labels
from kappadesk.rubrics.consensus import CHOSEN_BY_A_MANAGER, LabelRow, Votes, gather


def label_rows(labels: QuerySet[Label]) -> list[LabelRow]:
    return list(map(LabelRow._make, labels.order_by("id").values_list(*LabelRow._fields)))


def counted_votes(criterion: Criterion) -> dict[int, dict[str, Votes]]:
    """All votes on a criterion, by answer id and part, as estimates may use them."""
    by_answer: dict[int, dict[str, Votes]] = defaultdict(dict)
    for (answer_id, _, part), votes in gather(label_rows(criterion.labels.all())).items():
        by_answer[answer_id][part] = votes
    everyone = [(answer_id, votes) for answer_id, parts in by_answer.items() for votes in parts.values()]
    if any(not CHOSEN_BY_A_MANAGER.isdisjoint(votes.sources.values()) for _, votes in everyone):
        places = criterion.labels.values_list("answer_id", "answer__position", "answer__overlap_draw")
        place = {answer_id: (position, criterion.project.wanted_at(draw)) for answer_id, position, draw in places}
        set_aside_chosen_labels(everyone, place)
    return dict(by_answer)
