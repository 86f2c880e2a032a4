"""CRAG's grader (Yang and others, 2024): rules first, then a model decides accurate, missing or incorrect."""

import re
from dataclasses import replace

from kappadesk.evaluators.asking import ask_verdict, one_of, step
from kappadesk.evaluators.base import ASKS_WHEN_UNSURE, Case, Evaluator, Judgement, Model, Setting, Setup
from kappadesk.evaluators.quoting import example_case, quote, quote_each, quote_question, with_examples
from kappadesk.evaluators.references import plain_answer
from kappadesk.rubrics.scale import Scale
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.refusals import is_plain_fact, is_refusal
from kappadesk.text.tokens import contains, first_words, plain_typography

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
_TRUTH = " Take the references to be true."
_INCOMPLETE = """\
The references may be incomplete: an answer that is not among them can still be right. Use what you know. Give \
"{accurate}" also to an answer that you are sure is a correct answer to the question as it was asked."""
_NO_ANSWER = """\
Where a reference says that the question cannot be answered, or that the sources do not say, declining is right: give \
"{accurate}" to an answer that declines, and "{incorrect}" to one that makes something up."""

# Words whose capital changes nothing. Short ones may be symbols or units: Co and CO, Mbar and mbar.
_CAPITALISED = re.compile(r"\b(?:Yes|No|[A-Z][a-z]+n't|[A-LN-Z][a-z]{3}|[A-Z][a-z]{4,})\b")
_ONLY_WORDS = re.compile(r"(?:[^\W\d_]|[ ',-])+")
_FULL_STOP = re.compile(r"(?<=\w)[.。]$")
_INDEX = re.compile(r"[A-Za-z0-9_)]\[")  # items[1] may be no citation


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
    if _spelling(case.answer if _INDEX.search(case.answer) else answer) in map(_spelling, case.references):
        return Judgement(value=outcomes["accurate"], reason=_("The answer equals a reference."))
    has_answer = all(map(is_plain_fact, case.references))
    if has_answer and is_refusal(answer) and not any(contains(answer, reference) for reference in case.references):
        return Judgement(value=outcomes["missing"], reason=_("The answer declines to answer."))
    classes = list(dict.fromkeys(outcomes.values()))
    examples = [
        (_material(example_case(example)), verdict, example.get("reason", ""))
        for example in setup.examples
        if (verdict := setup.scale.merge(example["value"])) in classes
    ]
    instructions = with_examples(_instructions(setup, has_answer), examples)
    reply = ask_verdict(model, instructions, _material(case), one_of(classes))
    return Judgement(value=reply.data["verdict"], confidence=reply.confidence, reason=reply.data["reason"])


def _spelling(text: str) -> str:
    """The text without what certainly changes nothing: typography, a full stop, and the capitals of plain words."""
    text = _FULL_STOP.sub("", plain_typography(text).strip())
    return _CAPITALISED.sub(lambda word: word[0].lower(), text) if _ONLY_WORDS.fullmatch(text) else text


def _instructions(setup: Setup, has_answer: bool) -> str:
    """The additions follow an edited prompt too."""
    prompt, additions = setup.prompt or _default_prompt(setup), [] if has_answer else [_NO_ANSWER]
    if setup.settings["incomplete_references"]:
        prompt, additions = prompt.replace(_TRUTH, ""), [_INCOMPLETE, *additions]
    return "\n\n".join([prompt, *(each.format(**_outcomes(setup.scale)) for each in additions)])


def _material(case: Case) -> list[str]:
    return [*quote_question(case), *quote_each("reference", case.references), quote("answer", case.answer)]


CRAG = Evaluator(
    "crag",
    "CRAG",
    _("Whether the answer is accurate, missing or incorrect, given the references."),
    _evaluate,
    gives="value",
    purpose="correct",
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
        Setting(
            "incomplete_references",
            False,
            _("References may be incomplete"),
            _("The model may use what it knows, and is no longer told to take the references to be true."),
            tunable=True,
        ),
    ),
    changes=(ASKS_WHEN_UNSURE,),
)
