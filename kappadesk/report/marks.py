"""The words that people marked in one answer, as a weight on each of its characters."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from kappadesk.rubrics.consensus import LabelRow, Votes, gather
from kappadesk.stats.arrays import Floats, Mask
from kappadesk.text.spans import Span, markable


@dataclass(frozen=True, eq=False)
class MarkedAnswer:
    compared: Mask  # by code point
    said: Votes  # each label's spans as JSON, in place of its value

    def weights(self, spans: Sequence[Span] | None) -> Floats:
        """1 for each compared character that is marked. None marks them all."""
        marked = np.full(len(self.compared), float(spans is None))
        for span in spans or ():
            marked[span["start"] : span["end"]] = 1
        return marked[self.compared]

    def judged(self, spans: Sequence[Span] | None, marked: bool) -> Floats:
        """A judge that says “marked” and not where has marked the whole answer."""
        return self.weights((spans or None) if marked else [])

    def rating(self, rater_id: int) -> Floats:
        return self._read(self.said.ratings.get(rater_id))

    def consensus(self, counted: Votes, *, reviewed: bool = False) -> Floats:
        """A settlement's marks, or else the characters that most raters marked. A tie gives a half.

        `counted` says which of the labels count.
        """
        said = self.said
        if reviewed and counted.reviewed:
            return self._read(said.reviewed or said.adjudication)
        if counted.adjudication:
            return self._read(said.adjudication)
        given = said.ratings | said.assisted if reviewed else {pk: said.ratings.get(pk, "") for pk in counted.ratings}
        if not given:
            return self._read(None)
        return (np.sign(2 * np.sum([self._read(each) for each in given.values()], axis=0) - len(given)) + 1) / 2

    def _read(self, spans: str | None) -> Floats:
        return self.weights(json.loads(spans or "[]"))


NOTHING = MarkedAnswer(np.zeros(0, bool), Votes())  # an answer that was removed while the report was read


def marked_answers(
    labels: Iterable[tuple[LabelRow, Sequence[Span] | None]], texts: Mapping[int, str]
) -> dict[int, MarkedAnswer]:
    """By answer id, from one criterion's labels with their spans, oldest first."""
    found = gather(label._replace(value=json.dumps(spans or [])) for label, spans in labels)
    return {pk: MarkedAnswer(_compared(texts[pk]), said) for (pk, *_on), said in found.items() if pk in texts}


def _compared(text: str) -> Mask:
    compared = np.zeros(len(text), bool)
    compared[markable(text)] = True
    return compared
