"""Citation recall and precision (Liu, Zhang and Liang, 2023), from people's labels or from a judge's.

Statement values look like {"2": "supported"}, and citation values like {"2:3": "partial"}: statement 2, citation [3].
"""

from collections.abc import Mapping

_WORTH_VERIFYING = ("supported", "unsupported")


def citation_recall(statement_values: Mapping[str, str]) -> float | None:
    """The share of the statements worth verifying that their citations support. None where there is none."""
    values = [value for value in statement_values.values() if value in _WORTH_VERIFYING]
    return values.count("supported") / len(values) if values else None


def citation_precision(statement_values: Mapping[str, str], citation_values: Mapping[str, str]) -> float | None:
    """The share of those statements' citations that support them. None where they have no citation.

    A partial citation counts when the statement's citations support it together, and none does alone.
    """
    by_statement: dict[str, list[str]] = {}
    for part, value in citation_values.items():
        statement = part.partition(":")[0]
        if statement_values.get(statement) in _WORTH_VERIFYING:
            by_statement.setdefault(statement, []).append(value)
    precise = sum(
        values.count("full") or (values.count("partial") if statement_values[statement] == "supported" else 0)
        for statement, values in by_statement.items()
    )
    total = sum(map(len, by_statement.values()))
    return precise / total if total else None
