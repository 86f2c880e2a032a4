"""Counts of characters for each labelled answer of a criterion of marked words. See kappadesk.stats.characters."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from kappadesk.report.evidence import SEED, Evidence
from kappadesk.report.marks import NOTHING, MarkedAnswer
from kappadesk.report.span_values import SpanAgreement
from kappadesk.rubrics.consensus import Votes
from kappadesk.stats.arrays import Floats, Integers, Mask
from kappadesk.stats.characters import character_agreement, table
from kappadesk.stats.coefficients import coincidences
from kappadesk.stats.estimate import Estimate
from kappadesk.text.spans import Span

Spans = Mapping[int, Sequence[Span] | None]  # a judge's, by answer id


def against_consensus(evidence: Evidence, spans: Spans, marked: Mask, *, reviewed: bool = False) -> Floats:
    """By item. `marked` says where the judge's verdict is “marked”."""
    return _rows(
        table(answer.consensus(votes, reviewed=reviewed), answer.judged(spans.get(pk), said))
        for (pk, answer, votes), said in zip(_items(evidence, range(len(marked))), marked, strict=True)
    )


def against_each_rater(evidence: Evidence, rows: Integers, spans: Spans, marked: Mask) -> Floats:
    """The mean over an answer's raters."""
    return _rows(
        table(np.mean(list(map(answer.rating, votes.ratings)), axis=0), answer.judged(spans.get(pk), said))
        for (pk, answer, votes), said in zip(_items(evidence, rows), marked[rows], strict=True)
    )


def between_two(evidence: Evidence, rows: Sequence[int], names: tuple[str, str]) -> Floats:
    ids = {name: pk for pk, name in evidence.data.raters.items()}
    return _rows(table(*(answer.rating(ids[name]) for name in names)) for _pk, answer, _votes in _items(evidence, rows))


def among_raters(evidence: Evidence, rows: Integers) -> Floats:
    """Coincidences of ratings, for answers that have several."""

    def pairs(answer: MarkedAnswer, votes: Votes) -> Floats:
        marks = np.sum(list(map(answer.rating, votes.ratings)), axis=0)
        return coincidences(np.column_stack([len(votes.ratings) - marks, marks])).sum(axis=0)

    return _rows(pairs(answer, votes) for _pk, answer, votes in _items(evidence, rows))


def span_agreement(tables: Floats, clusters: Integers, anything: Estimate) -> tuple[Estimate, SpanAgreement]:
    """The kappa over characters, and the figures that go with it."""
    found = character_agreement(tables, clusters, SEED)
    return found.kappa, SpanAgreement(found.precision, found.recall, found.f1, anything)


def _items(evidence: Evidence, rows: Iterable[int]) -> Iterable[tuple[int, MarkedAnswer, Votes]]:
    for row in rows:
        pk = evidence.answer_ids[evidence.items.answers[row]]
        yield pk, evidence.data.marks.get(pk, NOTHING), evidence.data.sample.votes[pk][""]


def _rows(tables: Iterable[Floats]) -> Floats:
    return np.array(list(tables), float).reshape(-1, 4)
