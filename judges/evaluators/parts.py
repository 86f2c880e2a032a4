"""An answer's statements, citations and passages, under the part names that people's labels have."""

from collections.abc import Mapping
from typing import Any

from judges.evaluators.base import Case
from kappadesk.text.statements import split_statements


def numbered_statements(case: Case) -> dict[str, Mapping[str, Any]]:
    statements = split_statements(case.answer) if case.statements is None else case.statements
    return {str(number): statement for number, statement in enumerate(statements, 1)}


def cited_numbers(statement: Mapping[str, Any]) -> list[int]:
    return list(dict.fromkeys(statement["citations"]))


def numbered_passages(case: Case) -> dict[str, str]:
    """Blank passages are left out, and keep their numbers."""
    return {str(number): passage for number, passage in enumerate(case.contexts, 1) if passage.strip()}
