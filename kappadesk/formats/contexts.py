"""An answer's contexts with their sources: the address, title and retrieval score of each.

The two are kept in parallel lists, since an answer is known by its contexts' texts alone. A context that was given
with a title has it as its first line, which is how judges see it.
"""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from kappadesk.formats import cells

ContextSource = dict[str, Any]  # those of `url`, `title` and `score` that are known

_ADDRESS_KEYS = ("url", "uri", "link", "source_url", "page_url", "source")
_SCORE_KEYS = ("score", "relevance_score", "similarity")


def split_contexts(value: Any) -> tuple[list[str], list[ContextSource]]:
    """The texts and the sources of contexts that are texts or objects. No sources, if no context has one."""
    items = cells.passage_items(value)
    sources = [_source(item) if type(item) is dict else {} for item in items]
    return cells.passages(items), sources if any(sources) else []


def _source(item: dict[str, Any]) -> ContextSource:
    given = item["metadata"] | item if type(item.get("metadata")) is dict else item  # as LangChain's documents have it
    addresses = (given[key].strip() for key in _ADDRESS_KEYS if type(given.get(key)) is str)
    scores = (cells.number(given[key]) for key in _SCORE_KEYS if key in given and cells.fits(cells.number, given[key]))
    source = {
        "url": next(filter(None, addresses), None),
        "title": cells.text(given["title"]) if given.get("title") else None,
        "score": next((score for score in scores if score is not None), None),
    }
    return {key: value for key, value in source.items() if value is not None}


def with_sources(contexts: Sequence[str], sources: Sequence[ContextSource] | None) -> list[tuple[str, ContextSource]]:
    """Each context's text, without a title that is its first line, and its source."""
    return [
        (text.removeprefix(f"{source['title']}\n") if source and "title" in source else text, source or {})
        for text, source in zip_longest(contexts, sources or ())
    ]


def joined_contexts(contexts: list[str], sources: Sequence[ContextSource] | None) -> list[Any]:
    """The reverse of `split_contexts`. A context without a source stays a text."""
    if not sources:
        return contexts
    joined: list[Any] = []
    for whole, (text, source) in zip(contexts, with_sources(contexts, sources), strict=True):
        item: ContextSource = {"text": text} | source
        if "title" in item and text == whole:  # beside `text`, the title would become part of it
            item["metadata"] = {"title": item.pop("title")}
        joined.append(item if source else text)
    return joined
