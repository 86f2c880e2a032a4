"""Breaks a text into claims, and checks claims against other texts."""

import hashlib
from collections.abc import Sequence

from kappadesk.evaluators.asking import REASON, YES_OR_NO, ask_each, ask_list, step
from kappadesk.evaluators.base import Case, Model
from kappadesk.evaluators.quoting import quote, quote_each, quote_question

_SPLIT = """\
List the factual claims that the text makes in reply to the question. Each claim is one short sentence that can be \
understood alone, with names in place of pronouns, in the language of the text. Turn a bare answer, such as a name or \
a date, into a sentence with the help of the question. Add nothing and correct nothing. Greetings, apologies and \
admissions of not knowing are not claims, so the list may be empty."""

_CHECK = """\
Each item is a claim. Give "yes" when the passages state it or it follows directly from them. Give "no" when they \
contradict it or leave any of it open. Use only the passages, and nothing that you know yourself. The question is \
there to show what the texts are about."""


def split_claims(model: Model, case: Case, text: str) -> list[str]:
    return ask_list(model, _SPLIT, [*quote_question(case), quote("text", text)], "claims") if text.strip() else []


def check_claims(model: Model, case: Case, claims: Sequence[str], sources: Sequence[str]) -> list[dict[str, str]]:
    """A step for each claim, whose result is "supported" or "unsupported"."""
    if not any(map(str.strip, sources)):
        return [step(claim, "unsupported") for claim in claims]
    material = [*quote_question(case), *quote_each("passage", sources)]
    replies = ask_each(model, _CHECK, material, claims, reason=REASON, supported=YES_OR_NO)
    return [
        step(claim, "supported" if reply["supported"] == "yes" else "unsupported", reply["reason"])
        for claim, reply in zip(claims, replies, strict=True)
    ]


def count_supported(steps: Sequence[dict[str, str]]) -> int:
    return sum(each["result"] == "supported" for each in steps)


def memory_key(subject: str, *texts: str) -> str:
    return f"{subject}:{hashlib.sha256(ascii(texts).encode()).hexdigest()}"
