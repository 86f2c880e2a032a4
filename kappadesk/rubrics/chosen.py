"""Which labels from a manager's queue, or from gold, count in estimates."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from kappadesk.rubrics.consensus import CHOSEN_BY_A_MANAGER, Votes


def set_aside_chosen_labels(everyone: Sequence[tuple[int, Votes]], place: Mapping[int, tuple[int, int]]) -> None:
    """Changes the votes, given with their answers' ids. `place` has each answer's position and the labels it wants.

    A label from a manager's queue stands in for one that the random queue wanted. As a second or later label it
    waits until the random queue's own pass has come that far, since a verdict may be why it was asked for.
    Otherwise it moves to `assisted`, and the settlement of a dispute that only it stirred up counts after review too.
    """
    reached: dict[int, int] = defaultdict(lambda: -1)  # how far the random queue has come with first, second... ratings
    for answer_id, votes in everyone:
        for ordinal, source in enumerate(votes.sources.values()):
            if source == "random":
                reached[ordinal] = max(reached[ordinal], place[answer_id][0])
    for answer_id, votes in everyone:
        position, wanted = place[answer_id]
        uncounted = _uncounted_raters(votes, due=[each for each in range(wanted) if position <= reached[each]])
        if _dispute_rests_on(votes, uncounted):
            votes.reviewed, votes.adjudication = votes.reviewed or votes.adjudication, ""
        for rater_id in uncounted:
            votes.assisted.setdefault(rater_id, votes.ratings.pop(rater_id))
            del votes.sources[rater_id]


def only_chosen_labels_differ(votes: Votes, wanted: int) -> bool:
    """Whether the dispute is there only because a manager asked for more than the `wanted` labels.

    Its adjudication is then never blind. A wanted label that came early is no such case: it will count later, and
    so must its adjudication, which is held back with it until then.
    """
    return _dispute_rests_on(votes, _uncounted_raters(votes, due=range(wanted)))


def _uncounted_raters(votes: Votes, due: Collection[int]) -> list[int]:
    """Those who rated for a manager's queue, unless their rating was the first or its ordinal, from 0, is `due`."""
    return [
        rater_id
        for ordinal, (rater_id, source) in enumerate(votes.sources.items())
        if source in CHOSEN_BY_A_MANAGER and ordinal > 0 and ordinal not in due
    ]


def _dispute_rests_on(votes: Votes, rater_ids: list[int]) -> bool:
    others = {value for rater_id, value in votes.ratings.items() if rater_id not in rater_ids}
    return len(others) == 1 and len(set(votes.ratings.values())) > 1
