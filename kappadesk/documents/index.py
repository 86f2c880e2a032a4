"""BM25 search over passages, in English and Chinese."""

import logging
from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from types import SimpleNamespace

import numpy as np

from kappadesk.documents.passages import Passage
from kappadesk.text.tokens import words


class _Corpus:
    """Each passage's terms, as numbers in one buffer. A server would never get back the memory of many small lists."""

    def __init__(self, passages: Sequence[Passage], pause: Callable[[], None]) -> None:
        self.vocabulary, self._numbers, self._edges, self._pause = {"": 0}, array("i"), [0], pause
        for each in passages:
            terms = _terms(each.title, each.text) or [""]
            self._numbers.extend(self.vocabulary.setdefault(term, len(self.vocabulary)) for term in terms)
            self._edges.append(len(self._numbers))
            pause()

    def __len__(self) -> int:
        return len(self._edges) - 1

    def __iter__(self) -> Iterator[list[int]]:
        for start, end in pairwise(self._edges):
            self._pause()
            yield self._numbers[start:end].tolist()


class Index:
    def __init__(self, passages: Sequence[Passage], pause: Callable[[], None] = lambda: None) -> None:
        """`pause` is called often while it is built, so that a server can attend to other requests."""
        import bm25s

        logging.getLogger("bm25s").setLevel(logging.WARNING)  # importing it turns its debugging messages on
        corpus = _Corpus(passages, pause)
        self._passages, self._vocabulary = passages, corpus.vocabulary
        self._bm25 = bm25s.BM25(csc_backend="scipy")  # it takes less memory than the default
        if passages:
            self._bm25.index(SimpleNamespace(ids=corpus, vocab=corpus.vocabulary), show_progress=False)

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
