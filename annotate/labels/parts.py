"""The parts of an answer that a criterion asks about.

"" is the whole answer, "2" is statement or passage 2, and "2:3" is citation [3] of statement 2.
"""

from typing import Any

from annotate.models import Answer
from kappadesk.rubrics.scale import Unit
from kappadesk.text.statements import graded_statements, split_statements


def statements_of(answer: Answer) -> list[dict[str, Any]]:
    """Splits the answer on first use and stores the result, so that a newer splitter never moves a label."""
    if answer.statements is None:
        unsplit = Answer.including_hidden.filter(pk=answer.pk, statements__isnull=True)
        unsplit.update(statements=split_statements(answer.text))
        answer.refresh_from_db(fields=["statements"])
    return answer.statements or []


def parts_of(answer: Answer, unit: Unit, *, ungraded_too: bool = False) -> list[str]:
    """Those that are asked about. A heading or reasoning is not, but a file or a script may still label it."""
    if unit in ("answer", "span"):
        return [""]
    if unit == "passage":
        return [str(number) for number in range(1, len(answer.contexts) + 1)]
    statements = statements_of(answer)
    numbered = enumerate(statements, 1) if ungraded_too else graded_statements(statements).items()
    if unit == "statement":
        return [str(number) for number, _ in numbered]
    return [f"{number}:{cited}" for number, statement in numbered for cited in dict.fromkeys(statement["citations"])]
