"""The pairwise judge: which of two answers is better. It is asked once in each order."""

from kappadesk.evaluators.asking import ask_verdict, one_of
from kappadesk.evaluators.base import Case, Judgement, Model
from kappadesk.evaluators.quoting import quote, quote_each, quote_question
from kappadesk.rubrics.preferences import FIRST, SECOND, TIE, WINNERS

PAIRWISE = "pairwise"

_PROMPT = f"""Two answers to one question follow. Say which would serve the person who asked better.

Correctness comes first: a false or made-up claim is worse than saying that the answer is not known. Next comes how \
fully and directly it answers what was asked. Length, tone and the order of the answers earn nothing. Any references \
are correct answers. Any passages are what that answer's system was given.

Choose "{FIRST}" for answer 1, "{SECOND}" for answer 2, or "{TIE}" if neither is better."""


def default_prompt(guidelines: str) -> str:
    if not guidelines.strip():
        return _PROMPT
    follow = "People who judge this follow these guidelines. Weigh the answers as they would."
    return f"{_PROMPT}\n\n{follow}\n\n{guidelines.strip()}"


def choose_between(first: Case, second: Case, prompt: str, model: Model) -> Judgement:
    """Both cases have one question. The value is the winner, in the order given."""
    material = [*quote_question(first), *quote_each("reference", first.references)]
    for number, case in enumerate((first, second), 1):
        material += [quote("passage", text, answer=number, n=n) for n, text in enumerate(case.contexts, 1)]
        material.append(quote("answer", case.without_reasoning().answer, n=number))
    reply = ask_verdict(model, prompt, material, one_of(WINNERS))
    return Judgement(value=reply.data["verdict"], confidence=reply.confidence, reason=reply.data["reason"])
