"""What passes between a process that calls a user's function and the server that stores the results."""

from typing import Any

from kappadesk.errors import JudgingError
from kappadesk.evaluators.base import Judgement
from kappadesk.evaluators.results import judgement_of
from kappadesk.functions.roles import SystemReply, reply_of
from kappadesk.rubrics.scale import Scale

MOST_TASKS = 200  # taken, or given back with a result, in one request
RENEW_SECONDS = 1.5  # between the renewals of a lease


def write_judgement(judgement: Judgement) -> dict[str, Any]:
    if judgement.status == "failed":
        return {"failure": judgement.reason or "The judge failed, and gave no reason."}
    said = {"value": judgement.value or None, "score": judgement.score, "confidence": judgement.confidence}
    marks = {"spans": judgement.detail["spans"]} if "spans" in judgement.detail else {}
    return {"returned": said | {"reason": judgement.reason} | marks}


def read_judgement(returned: Any, scale: Scale, answer: str = "") -> Judgement:
    """Whatever is no verdict of this rubric fails. A number is from 0 to 1, whichever scale the function has."""
    try:
        return judgement_of(returned, scale, answer=answer)
    except JudgingError as error:
        return Judgement("failed", reason=str(error))


def write_reply(reply: SystemReply) -> dict[str, Any]:
    if reply.failure:
        return {"failure": reply.failure}
    return {"returned": {"answer": reply.answer, "contexts": reply.contexts}, "latency_ms": reply.latency_ms}


def read_reply(returned: Any, latency_ms: Any) -> SystemReply:
    try:
        return reply_of(returned, latency_ms)
    except JudgingError as error:
        return SystemReply(failure=str(error))
