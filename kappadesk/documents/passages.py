"""A document's passages: about a paragraph or three, cut at the largest boundary that fits."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from kappadesk.documents.reading import Document
from kappadesk.text.tokens import estimate_tokens

PASSAGE_TOKENS = 300


@dataclass(frozen=True)
class Passage:
    document: str  # its name
    number: int  # within it, from 0
    title: str
    text: str


def split(document: Document) -> list[Passage]:
    """No text is left out but white space between passages."""
    characters_per_token = round(len(document.text) / max(estimate_tokens(document.text), 1)) or 1
    pieces: list[str] = []
    for piece in _splitter(PASSAGE_TOKENS * characters_per_token).chunks(document.text):
        if pieces and estimate_tokens(pieces[-1]) < PASSAGE_TOKENS / 10:  # such as a heading above a long section
            piece = f"{pieces.pop()}\n\n{piece}"
        pieces.append(piece)
    return [Passage(document.name, number, document.title, text) for number, text in enumerate(pieces)]


@cache
def _splitter(characters: int) -> Any:
    from semantic_text_splitter import MarkdownSplitter

    return MarkdownSplitter(characters)
