"""BM25 search over passages, in English and Chinese."""

import logging
from collections.abc import Sequence

import numpy as np

from kappadesk.documents.passages import Passage
from kappadesk.text.tokens import words


class Index:
    def __init__(self, passages: Sequence[Passage]) -> None:
        import bm25s

        logging.getLogger("bm25s").setLevel(logging.WARNING)  # importing it turns its debugging messages on
        self._passages = passages
        self._vocabulary: dict[str, int] = {"": 0}  # as numbers, a corpus takes a seventh of the memory
        corpus = [
            [self._vocabulary.setdefault(term, len(self._vocabulary)) for term in _terms(each.title, each.text)] or [0]
            for each in passages
        ]
        self._bm25 = bm25s.BM25()
        if corpus:
            self._bm25.index((corpus, self._vocabulary), show_progress=False)

    def search(self, query: str, count: int, without: str | None = None) -> list[Passage]:
        """The best passages that share a word with the query, other than those of the document named `without`."""
        known = [self._vocabulary[term] for term in dict.fromkeys(_terms(query)) if term in self._vocabulary]
        if not known:
            return []
        scores = self._bm25.get_scores(known)
        found: list[Passage] = []
        for place in np.argsort(-scores, kind="stable"):
            if len(found) == count or scores[place] <= 0:
                break
            if self._passages[place].document != without:
                found.append(self._passages[place])
        return found


def _terms(*texts: str) -> list[str]:
    """Words, without the "s" of an English plural or verb."""
    return [word[:-1] if len(word) > 3 and word[-1] == "s" else word for word in words("\n".join(texts))]
