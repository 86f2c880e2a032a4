"""Chooses the passages to draft from, spread over the documents, and finds related ones."""

import hashlib
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from kappadesk.documents.index import Index
from kappadesk.documents.passages import Passage, split
from kappadesk.documents.reading import Document
from kappadesk.drafting.kinds import Kind
from kappadesk.drafting.wording import without_task

CANDIDATES = 20  # passages that each question gets
_SUMMARISED_PASSAGES = 8  # of a long document, the first
_FEWEST_WORDS = 4
_SENTENCE_END = re.compile(r"[.!?。！？][\"'”’)）*]*$")
_NO_PROSE = re.compile(r"^\s*(\||```)", re.MULTILINE)
_WORD = re.compile(r"[\u3041-\u9fff]{1,2}|[^\W_]+")


class Corpus:
    """All of a project's documents. Threads may share it, and the first to search builds the index."""

    def __init__(self, documents: Sequence[Document], pause: Callable[[], None] = lambda: None) -> None:
        self._documents, self._pause, self._lock = documents, pause, threading.Lock()
        self._index: Index | None = None

    def search(self, query: str, count: int, without: str | None = None) -> list[Passage]:
        with self._lock:
            if self._index is None:
                self._index = Index([each for document in self._documents for each in split(document)], self._pause)
                self._documents = ()  # the passages have their text
        return self._index.search(query, count, without)

    def related(self, passage: Passage, count: int) -> list[Passage]:
        """The nearest passage of each of this many other documents."""
        nearest: dict[str, Passage] = {}
        for found in self.search(passage.text, 10 * count, without=passage.document):
            nearest.setdefault(found.document, found)
        return list(nearest.values())[:count]

    def candidates(self, kind: Kind, question: str, source: str) -> list[str]:
        """For a system to answer from, best first. A summary's own document, `source`, is kept out."""
        found = self.search(without_task(question), CANDIDATES, without=source if kind == Kind.SUMMARY else None)
        return [each.text if each.title in each.text[:300] else f"{each.title}\n{each.text}" for each in found]


@dataclass(frozen=True)
class Source:
    kind: Kind
    passage: Passage
    digest: str  # of the passage as it was split: a summary's then takes in the following ones


def sentence_ends(text: str) -> list[int]:
    """Where the text can be cut so that each side has a whole sentence. Tables and code have no such place."""
    import sentencex

    if _NO_PROSE.search(text):
        return []
    ends = {each["end_index"] for each in sentencex.get_sentence_boundaries("en", text.replace("\n", " "))}
    return sorted(
        end
        for end in ends
        if _SENTENCE_END.search(text[:end].rstrip())
        and all(map(_has_words, (text[:end], text[end:])))
        and text.count("**", 0, end) % 2 == 0  # not inside bold words
    )


def spread(
    documents: Sequence[Document], kinds: Sequence[Kind], used: Collection[tuple[str, str]], seed: str
) -> Iterator[Source]:
    """Takes the kinds in turn, and the documents in turn, until each passage has served each kind that it suits.

    `used` has the kind and digest of earlier sources. They do not come again, and new documents come before theirs.
    """
    passages = {document.name: split(document) for document in documents}
    order = _in_turns(passages, Counter(digest for _kind, digest in used), seed)
    uses: Counter[str] = Counter()

    def sources_of(kind: Kind) -> Iterator[Source]:
        """A passage that another kind has just taken waits for the next round."""
        waiting, rounds = [each for each in order if (kind, each[0]) not in used], 0
        while waiting:
            later = []
            for digest, passage in (each for each in waiting if _suits(kind, each[1])):
                if uses[digest] > rounds:
                    later.append((digest, passage))
                    continue
                uses[digest] += 1
                own = passages[passage.document][:_SUMMARISED_PASSAGES] if kind == Kind.SUMMARY else [passage]
                yield Source(kind, replace(passage, text="\n\n".join(each.text for each in own)), digest)
            waiting, rounds = later, rounds + 1

    return filter(None, chain.from_iterable(zip_longest(*map(sources_of, kinds))))


def _suits(kind: Kind, passage: Passage) -> bool:
    if kind in (Kind.CONTINUE, Kind.CORRECT):
        return bool(sentence_ends(passage.text))
    return _has_words(passage.text) and (passage.number == 0 or kind != Kind.SUMMARY)


def _in_turns(passages: dict[str, list[Passage]], uses: Counter[str], seed: str) -> list[tuple[str, Passage]]:
    """Each document's next passage, again and again, in a seeded order. Those that have been used come last."""
    keyed = []
    for name, own in passages.items():
        by_digest = {_digest(each.text): each for each in own}
        earlier, shuffled = sum(uses[digest] for digest in by_digest), _digest(seed + name)
        turns: dict[int, int] = defaultdict(int)
        for digest in sorted(by_digest, key=lambda digest: _digest(seed + digest)):
            turns[uses[digest]] += 1
            keyed.append(((uses[digest], earlier + turns[uses[digest]], shuffled), digest, by_digest[digest]))
    return [(digest, passage) for _key, digest, passage in sorted(keyed, key=lambda each: each[0])]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _has_words(text: str) -> bool:
    return len(_WORD.findall(text)) >= _FEWEST_WORDS
