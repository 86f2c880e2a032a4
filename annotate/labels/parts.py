"""The parts of an answer that a criterion asks about.

"" is the whole answer, "2" is statement or passage 2, and "2:3" is citation [3] of statement 2.
"""

from typing import Any

from annotate.models import Answer
from kappadesk.rubrics.scale import Unit
from kappadesk.text.statements import split_statements


def statements_of(answer: Answer) -> list[dict[str, Any]]:
    """Splits the answer on first use and stores the result, so that a newer splitter never moves a label."""
    if answer.statements is None:
        unsplit = Answer.including_hidden.filter(pk=answer.pk, statements__isnull=True)
        unsplit.update(statements=split_statements(answer.text))
        answer.refresh_from_db(fields=["statements"])
    return answer.statements or []


def parts_of(answer: Answer, unit: Unit) -> list[str]:
    if unit in ("answer", "span"):
        return [""]
    if unit == "passage":
        return [str(number) for number in range(1, len(answer.contexts) + 1)]
    numbered = enumerate(statements_of(answer), 1)
    if unit == "statement":
        return [str(number) for number, _ in numbered]
    return [f"{number}:{cited}" for number, statement in numbered for cited in dict.fromkeys(statement["citations"])]
