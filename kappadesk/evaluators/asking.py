"""The few shapes of question that evaluators put to a model."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from kappadesk.evaluators.base import Judgement, Model, Reply
from kappadesk.evaluators.quoting import ask, quote

_ITEMS_PER_CALL = 10  # more would outgrow the budget for a reply


def text(description: str) -> dict[str, Any]:
    return {"type": "string", "description": description}


def one_of(options: Iterable[str]) -> dict[str, Any]:
    return {"type": "string", "enum": list(options)}


def list_of(item: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": item}


def record(**fields: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


REASON = text("one short sentence")
YES_OR_NO = one_of(["yes", "no"])
RATING = one_of(map(str, range(11)))


def ask_verdict(model: Model, instructions: str, material: Sequence[str], verdict: Mapping[str, Any]) -> Reply:
    """The reply has "reason" and "verdict"."""
    return ask(model, instructions, material, record(reason=REASON, verdict=verdict), choice="verdict")


def ask_rating(model: Model, instructions: str, material: Sequence[str]) -> Judgement:
    reply = ask_verdict(model, instructions, material, RATING)
    return Judgement(score=int(reply.data["verdict"]) / 10, confidence=reply.confidence, reason=reply.data["reason"])


def ask_list(model: Model, instructions: str, material: Sequence[str], name: str) -> list[str]:
    """Distinct texts, none of them empty."""
    found = ask(model, instructions, material, record(**{name: list_of(text("one sentence"))})).data[name]
    return list(dict.fromkeys(filter(None, found)))


def ask_each(
    model: Model, instructions: str, material: Sequence[str], items: Iterable[str], **fields: Mapping[str, Any]
) -> list[dict[str, Any]]:
    """These fields for every item, in order. Each item has its own key, so one that is skipped fails the reply."""
    replies: list[dict[str, Any]] = []
    waiting = iter(items)
    while batch := {str(number): item for number, item in enumerate(islice(waiting, _ITEMS_PER_CALL), 1)}:
        quoted = [quote("item", item, n=number) for number, item in batch.items()]
        schema = record(**dict.fromkeys(batch, record(**fields)))
        reply = ask(model, f"{instructions}\nReply for each item under its number.", [*material, *quoted], schema)
        replies.extend(reply.data[number] for number in batch)
    return replies


def step(subject: str, result: str, evidence: str = "") -> dict[str, str]:
    """One line of a judgement's working, as review shows it."""
    return {"text": subject, "result": result, "evidence": evidence}
