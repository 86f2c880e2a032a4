"""An answer's statements, citations and passages, under the part names that people's labels have."""

from collections.abc import Mapping
from typing import Any

from kappadesk.evaluators.base import Case
from kappadesk.rubrics.scale import Scale, Unit
from kappadesk.text.statements import graded_statements, split_statements


def numbered_statements(case: Case) -> dict[str, Mapping[str, Any]]:
    return graded_statements(split_statements(case.answer) if case.statements is None else case.statements)


def cited_numbers(statement: Mapping[str, Any]) -> list[int]:
    return list(dict.fromkeys(statement["citations"]))


def numbered_passages(case: Case) -> dict[str, str]:
    """Blank passages are left out, and keep their numbers."""
    return {str(number): passage for number, passage in enumerate(case.contexts, 1) if passage.strip()}


def as_labels(scores: Mapping[str, float], unit: Unit, scale: Scale) -> dict[str, Any]:
    """Detail with each part's score as the nearest option, where people label the same parts on this criterion."""
    options = [value for value in scale.values if value in scale.scores]
    if scale.unit != unit or not options:
        return {}
    low, high = scale.bounds

    def nearest(score: float) -> str:  # the lower of two that are equally near
        wanted = low + score * (high - low)
        return min(options, key=lambda value: (abs(scale.scores[value] - wanted), scale.scores[value]))

    return {"parts": {scale.name: {part: nearest(score) for part, score in scores.items()}}}


def passage_line(part: str, passage: str) -> str:
    """Enough of a passage to know it by in a step."""
    start = " ".join(passage[:400].split())
    return f"[{part}] {start}" if len(start) <= 120 else f"[{part}] {start[:120]}…"
