"""What a judge's version reads, told from its plain definition, whether that is stored or in an export."""

from collections.abc import Mapping
from typing import Any

from kappadesk.evaluators.combining import LEARNED
from kappadesk.evaluators.registry import EVALUATORS, is_template
from kappadesk.functions.roles import PYTHON
from kappadesk.text.placeholders import fields_in


def own_fields(evaluator: str, settings: Mapping[str, Any], prompt: str) -> set[str] | None:
    """What a user's function or template reads, such as "references". None for any other judge."""
    if evaluator == PYTHON:
        return set(str(settings.get("arguments")).split(", "))
    return fields_in(prompt) if is_template(evaluator) else None


def reads_references(evaluator: str, settings: Mapping[str, Any], prompt: str) -> bool:
    """By itself. A panel reads them through its members."""
    if (fields := own_fields(evaluator, settings, prompt)) is not None:
        return "references" in fields
    kind = EVALUATORS.get(evaluator)
    offered = evaluator == LEARNED or (kind is not None and "references" in kind.needs + kind.uses)
    return offered and bool(settings.get("show_references", True))
