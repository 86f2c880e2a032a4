"""Loads stored labels for aggregation."""

from collections import defaultdict

from django.db.models import QuerySet

from annotate.models import Criterion, Label
from kappadesk.rubrics.consensus import CHOSEN_BY_A_MANAGER, LabelRow, Votes, gather


def label_rows(labels: QuerySet[Label]) -> list[LabelRow]:
    return [LabelRow(*row) for row in labels.order_by("id").values_list(*LabelRow._fields)]


def counted_votes(criterion: Criterion) -> dict[int, dict[str, Votes]]:
    """All opinions on a criterion, by answer id and part, as estimates may use them.

    A label from a manager's queue stands in for one that the random queue wanted. As a second or later label it
    waits until the random queue's own pass has come that far, since a verdict may be why it was asked for.
    Otherwise it moves to `assisted`, and the settlement of a dispute that only it stirred up counts after review too.
    """
    by_answer: dict[int, dict[str, Votes]] = defaultdict(dict)
    for (answer_id, _, part), votes in gather(label_rows(criterion.labels.all())).items():
        by_answer[answer_id][part] = votes
    everyone = [(answer_id, votes) for answer_id, parts in by_answer.items() for votes in parts.values()]
    if any(not CHOSEN_BY_A_MANAGER.isdisjoint(votes.sources.values()) for _, votes in everyone):
        _set_aside_chosen_labels(criterion, everyone)
    return dict(by_answer)


def _set_aside_chosen_labels(criterion: Criterion, everyone: list[tuple[int, Votes]]) -> None:
    places = criterion.labels.values_list("answer_id", "answer__position", "answer__overlap_draw")
    place = {answer_id: (position, criterion.project.wanted_at(draw)) for answer_id, position, draw in places}
    reached: dict[int, int] = defaultdict(lambda: -1)  # how far the random queue has come with each turn
    for answer_id, votes in everyone:
        for turn, source in enumerate(votes.sources.values()):
            if source == "random":
                reached[turn] = max(reached[turn], place[answer_id][0])
    for answer_id, votes in everyone:
        position, wanted = place[answer_id]
        was_disputed = len(set(votes.ratings.values())) > 1
        for turn, (rater_id, source) in enumerate(list(votes.sources.items())):
            if source in CHOSEN_BY_A_MANAGER and turn > 0 and (turn >= wanted or position > reached[turn]):
                votes.assisted.setdefault(rater_id, votes.ratings.pop(rater_id))
                del votes.sources[rater_id]
        if was_disputed and len(set(votes.ratings.values())) == 1:
            votes.reviewed, votes.adjudication = votes.reviewed or votes.adjudication, ""
