"""Splits an answer into the statements and citations that people and judges both label."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any, Literal

from kappadesk.text.reasoning import final_answer

_RANGE = r"\d{1,3}(?:\s?[-–—~～]\s?\d{1,3})?"  # three digits at most: [2023] is a year
_MARKER = re.compile(
    rf"(?:\[\[?|[【［])\^?\s?(?P<numbers>{_RANGE}(?:\s?[,，、;；]\s?{_RANGE})*)\s?(?:†[^】\n]{{0,80}})?(?:\]\]?|[】］])"
    r"(?:\((?:https?://|#)[^\s)]*\))?"
)
_CODE = re.compile(r"`[^`\n]+`")
_FENCED = re.compile(r"^[ \t]*(```|~~~)[^\n`]*\n(.*?)(?:^[ \t]*\1[ \t]*$|\Z)", re.DOTALL | re.MULTILINE)
_BULLET = re.compile(
    r"(?:>\s*)*(?:[-*+]\s+|[•·]\s*|\d{1,2}[.)]\s+|\d{1,2}[、）．](?!\d)\s*|\d{1,2}\.(?=[\u4e00-\u9fff]))?"
)
_HEADING = re.compile(r"#{1,6}\s+")
_BOLD_LINE = re.compile(r"\*\*[^*:：]+(?:[:：]\*\*|\*\*[:：]?)")
_SOURCES = re.compile(
    r"[#*\s]*(sources?|references?|citations?|参考(资料|文献|来源)?|(资料)?来源)[*:：\s]*", re.IGNORECASE
)
_SENTENCE_END = re.compile(r"[.!?。！？][\"'”’)）*]*\s*$")
_CLAIM_END = re.compile(r"[.!。！]\**$")
_LONGEST_RANGE = 50
_Kind = Literal["prose", "heading", "code"]


def split_statements(text: str) -> list[dict[str, Any]]:
    """Each sentence, list item, table row and code block, as {"text", "citations"}.

    Headings and reasoning also have `"graded": False`. They keep their places, since files label statements by number.

    The text keeps its markers. Citations are the numbers as written, where 1 is the first passage: look them up with
    `cited_passage`, since an answer can cite [0] or a passage that it was not given.
    """
    final = final_answer(text)
    statements = _split(final, _headings(final))
    return statements if final == text else _among_reasoning(statements, _split(text))


def graded_statements(statements: Sequence[Mapping[str, Any]]) -> dict[str, Mapping[str, Any]]:
    """Those that people and judges are asked about, by their numbers."""
    return {str(number): each for number, each in enumerate(statements, 1) if each.get("graded") is not False}


def _among_reasoning(final: list[dict[str, Any]], whole: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The final answer's statements, each at its place in the whole text.

    They are matched from the end, since reasoning comes first and often has the same sentences.
    """
    final, whole, placed = final[::-1], whole[::-1], []
    matcher = SequenceMatcher(None, [each["text"] for each in whole], [each["text"] for each in final])
    for _how, start, end, first, last in matcher.get_opcodes():
        placed += final[first:last] + [each | {"graded": False} for each in whole[start + last - first : end]]
    return placed[::-1]


def _split(text: str, headings: Collection[str] = ()) -> list[dict[str, Any]]:
    statements: list[dict[str, Any]] = []
    for piece, kind in _pieces(text.replace("\r\n", "\n"), headings):
        citations = [] if kind == "code" else find_citations(piece)
        if kind == "code" or _has_words(strip_citations(piece)):
            statements.append(
                {"text": piece, "citations": citations} | ({"graded": False} if kind == "heading" else {})
            )
        elif citations and statements:  # markers on a line of their own
            last = statements[-1]
            last.pop("graded", None)
            last.update(text=f"{last['text']} {piece}", citations=list(dict.fromkeys(last["citations"] + citations)))
    return statements


def split_sentences(text: str) -> list[str]:
    return [statement["text"] for statement in _split(text)]


def find_citations(text: str) -> list[int]:
    numbers: list[int] = []
    for marker in _markers(text):
        for item in re.findall(_RANGE, marker["numbers"]):
            ends = [int(number) for number in re.findall(r"\d+", item)]
            numbers.extend(range(ends[0], ends[-1] + 1) if 0 <= ends[-1] - ends[0] <= _LONGEST_RANGE else ends)
    return list(dict.fromkeys(numbers))


def strip_citations(text: str) -> str:
    kept, start = [], 0
    for marker in _markers(text):
        kept.append(text[start : marker.start()].rstrip(" "))
        start = marker.end()
    return "".join([*kept, text[start:]]).strip()


def cited_passage(contexts: Sequence[str], number: int) -> str | None:
    return contexts[number - 1] if 1 <= number <= len(contexts) else None


def _markers(text: str) -> Iterator[re.Match[str]]:
    return _MARKER.finditer(_hide_code(text))


def _hide_code(text: str) -> str:
    return _CODE.sub(lambda code: "X" * len(code[0]), text)


def _has_words(text: str) -> bool:
    return any(character.isalnum() for character in text)


def _pieces(text: str, headings: Collection[str]) -> Iterator[tuple[str, _Kind]]:
    start = 0
    for block in [*_FENCED.finditer(text), None]:
        for line, kind in _lines(text[start : block.start() if block else None], headings):
            yield from ((sentence, kind) for sentence in ([line] if line.startswith("|") else _sentences(line)))
        if block:
            start = block.end()
            if block[2].strip():
                yield block[2].strip(), "code"


def _headings(text: str) -> set[str]:
    """The lines that only name what follows them. A sentence, a cited line or a lone bold line may be the answer."""
    lines = [line for line in map(str.strip, text.split("\n")) if line]
    bold = {line for line in lines if _BOLD_LINE.fullmatch(line)}
    titles = {line for line in bold if len(bold) > 1 or line.rstrip("*").endswith((":", "："))}
    titles.update(filter(_HEADING.match, lines))
    while lines and lines[-1] in titles:  # nothing follows
        lines.pop()
    return {line for line in titles.intersection(lines) if not find_citations(line) and not _CLAIM_END.search(line)}


def _lines(text: str, headings: Collection[str]) -> list[tuple[str, _Kind]]:
    """Lines without list marks, with wrapped ones joined, and without a closing list of sources."""
    lines: list[tuple[str, _Kind]] = []
    can_continue = in_sources = False
    for line in map(str.strip, text.split("\n")):
        if _SOURCES.fullmatch(line) and lines:
            in_sources = True
            continue
        mark = _HEADING.match(line) or _BULLET.match(line)
        body = line[mark.end() :] if mark else line
        if in_sources and (body != line or not line or _MARKER.match(body) or body.startswith("http")):
            continue
        in_sources = False
        if can_continue and body == line and line[:1].islower():
            lines[-1] = f"{lines[-1][0]} {line}", "prose"
        elif body:
            lines.append((body, "heading" if line in headings else "prose"))
        can_continue = bool(body) and not line.startswith(("#", "|"))
    return lines


def _sentences(line: str) -> list[str]:
    import sentencex

    # Markers are blanked for the splitter, so that they stay with the sentence before them wherever they stand.
    plain = _MARKER.sub(lambda marker: " " * len(marker[0]), _hide_code(line))
    ends = {sentence["end_index"] for sentence in sentencex.get_sentence_boundaries("en", plain)}
    for marker in _markers(line):  # after a marker, even "U.S." has ended its sentence
        before = plain[max(0, marker.start() - 8) : marker.start()]
        if _SENTENCE_END.search(before) and plain[marker.end() :].lstrip()[:1].isupper():
            ends.add(marker.end())
    cuts = {len(line) - len(plain[end:].lstrip()) for end in ends if plain[:end].strip()}
    return [line[start:end].strip() for start, end in pairwise(sorted({0, *cuts, len(line)}))]
