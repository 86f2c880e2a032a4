"""CRAG's grader (Yang and others, 2024): rules first, then a model decides accurate, missing or incorrect."""

import re
import unicodedata
from dataclasses import replace

from annotate.scale import Scale
from judges.evaluators.asking import ask_verdict, one_of, step
from judges.evaluators.base import Case, Evaluator, Judgement, Model, Setting, Setup
from judges.evaluators.quoting import example_case, quote, quote_each, quote_question, with_examples
from judges.evaluators.references import plain_answer
from kappadesk.text.catalogue import _
from kappadesk.text.refusals import is_refusal
from kappadesk.text.tokens import contains, exact_match, first_words

_PROMPT = """\
Grade an answer to a question by comparing it with the reference answers. Take the references to be true. \
Agreeing with one of them is enough.

Give "{accurate}" when the answer tells the asker what a reference does. Wording, language and extra detail do not \
matter, unless the detail misleads.
Give "{missing}" when the answer does not try: it says that it does not know, declines, or asks for clarification.
Give "{incorrect}" when the answer is wrong or beside the point, contradicts itself, or hedges between alternatives.

- A number may be rounded or in another unit, but must be the same quantity.
- Where the question asks for a set, the answer must have every member and no other.
- Read words such as "today" from the time of asking, where one is given.
- A reference such as "invalid question", or one that corrects the question, means that the question rests on a \
false premise. An answer that points this out, in any words, is "{accurate}". One that goes along with it is \
"{incorrect}"."""

# What exact match drops, though it tells 3.5 from 35, -4 from 4, C++ from C and hepatitis A from hepatitis.
_FIGURE = re.compile(r"[-−+$<>~]{0,3}\.?\d+(?:[.,:/-]\d+)*%?|(?<=\w)(?:[+#]+|-(?!\w))|(?<=\s)a(?=\W*$)")


def _outcomes(scale: Scale) -> dict[str, str]:
    """CRAG's three outcomes as classes of the criterion. Without a class for it, a missing answer is a bad one."""
    missing = scale.merge(scale.find("missing", merged=True) or scale.bottom_class)
    return {"accurate": scale.top_class, "missing": missing, "incorrect": scale.bottom_class}


def _default_prompt(setup: Setup) -> str:
    return _PROMPT.format(**_outcomes(setup.scale))


def _evaluate(case: Case, setup: Setup, model: Model) -> Judgement:
    limit = setup.settings["max_words"]
    graded = first_words(case.answer, limit) if limit else case.answer
    judgement = _grade(replace(case, answer=graded), setup, model)
    if graded == case.answer:
        return judgement
    return replace(judgement, detail={"steps": [step(graded, f"cut to {limit} words")]})


def _grade(case: Case, setup: Setup, model: Model) -> Judgement:
    outcomes = _outcomes(setup.scale)
    answer = plain_answer(case)
    if not answer.strip():
        return Judgement(value=outcomes["missing"], reason=_("The answer is empty."))
    if any(_same(answer, reference) for reference in case.references):
        return Judgement(value=outcomes["accurate"], reason=_("The answer equals a reference."))
    if is_refusal(answer) and not any(contains(answer, reference) for reference in case.references):
        return Judgement(value=outcomes["missing"], reason=_("The answer declines to answer."))
    classes = list(dict.fromkeys(outcomes.values()))
    examples = [
        (_material(example_case(example)), verdict, example.get("reason", ""))
        for example in setup.examples
        if (verdict := setup.scale.merge(example["value"])) in classes
    ]
    instructions = with_examples(setup.prompt or _default_prompt(setup), examples)
    reply = ask_verdict(model, instructions, _material(case), one_of(classes))
    return Judgement(value=reply.data["verdict"], confidence=reply.confidence, reason=reply.data["reason"])


def _same(answer: str, reference: str) -> bool:
    figures = [_FIGURE.findall(unicodedata.normalize("NFKC", text).lower()) for text in (answer, reference)]
    return exact_match(answer, reference) and figures[0] == figures[1]


def _material(case: Case) -> list[str]:
    return [*quote_question(case), *quote_each("reference", case.references), quote("answer", case.answer)]


CRAG = Evaluator(
    "crag",
    "CRAG",
    _("Whether the answer is accurate, missing or incorrect, given the references."),
    _evaluate,
    gives="value",
    needs=("references",),
    chat_calls=1,
    default_prompt=_default_prompt,
    settings=(
        Setting(
            "max_words",
            0,
            _("Most words"),
            _("Grade only this many words or Chinese characters. 0 grades all of the answer."),
        ),
    ),
)
