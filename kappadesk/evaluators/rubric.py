"""A judge for any criterion, written from its options and the project's guidelines."""

from dataclasses import replace
from statistics import fmean

from kappadesk.errors import NotApplicableError
from kappadesk.evaluators import marking
from kappadesk.evaluators.asking import ask_verdict, one_of, step
from kappadesk.evaluators.base import SKIPS_HEADINGS, Case, Evaluator, Judgement, Model, Setting, Setup
from kappadesk.evaluators.parts import cited_numbers, numbered_statements, passage_line
from kappadesk.evaluators.quoting import example_case, quote, quote_each, quote_question, with_examples
from kappadesk.rubrics.scale import Scale
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.statements import cited_passage

_SUBJECTS = {
    "answer": "an answer to a question",
    "span": "the words of an answer to a question",
    "statement": "one statement of an answer, given as the item,",
    "citation": "one citation in an answer: the item is a statement, and the passage is one that it cites. Judge it",
    "passage": "one passage that was retrieved for a question",
}


# The units as its reasons name them, for the catalogue.
_UNITS = (_("statement"), _("citation"), _("passage"))


def _default_prompt(setup: Setup) -> str:
    scale = setup.scale
    options = [f'- "{option.value}": {option.description}'.removesuffix(": ") for option in scale.options]
    paragraphs = [
        f'Judge {_SUBJECTS[scale.unit]} on the criterion "{scale.name}", and on nothing else. {scale.question}'.strip(),
        "\n".join([marking.TASK if scale.unit == "span" else "Choose exactly one of these verdicts:", *options]),
    ]
    if scale.unit != "span" and not all(option.description for option in scale.options) and scale.scores:
        best, worst = (pick(scale.scores, key=scale.scores.__getitem__) for pick in (max, min))
        paragraphs.append(f'"{best}" is the best and "{worst}" is the worst.')
    paragraphs.append("Any references are correct answers. Any passages are what the answering system was given.")
    if setup.guidelines.strip():
        paragraphs.append(
            f"People who judge this follow these guidelines. Do as they would.\n\n{setup.guidelines.strip()}"
        )
    return "\n\n".join(paragraphs)


def _evaluate(case: Case, setup: Setup, model: Model) -> Judgement:
    scale = setup.scale
    if scale.unit == "span":
        _answer, material = _parts(case, setup)[""]
        return marking.judge(model, setup.prompt or _default_prompt(setup), material, case.answer, scale)
    examples = [
        (material, example["value"], example.get("reason", ""))
        for example in setup.examples
        if example["value"] in scale.values
        for part, (_text, material) in _parts(example_case(example), setup).items()
        if part == example.get("part", "")
    ]
    instructions = with_examples(setup.prompt or _default_prompt(setup), examples)
    parts = _parts(case, setup)
    if not parts:
        raise NotApplicableError(_("The answer has no %(unit)s to judge.") % {"unit": scale.unit})
    replies = {
        part: ask_verdict(model, instructions, material, one_of(scale.values))
        for part, (_text, material) in parts.items()
    }
    if scale.unit == "answer":
        reply = replies[""]
        return Judgement(value=reply.data["verdict"], confidence=reply.confidence, reason=reply.data["reason"])
    steps = [step(parts[part][0], reply.data["verdict"], reply.data["reason"]) for part, reply in replies.items()]
    values = {part: reply.data["verdict"] for part, reply in replies.items()}
    return _mean_of_parts(values, scale, {"steps": steps, "parts": {scale.name: values}})


def _mean_of_parts(values: dict[str, str], scale: Scale, detail: dict) -> Judgement:
    scores = [scale.scores[value] for value in values.values() if value in scale.scores]
    if not scores or len(set(scale.bounds)) == 1:
        return Judgement(
            "not_applicable", reason=_("No %(unit)s has a value that is scored.") % {"unit": scale.unit}, detail=detail
        )
    low, high = scale.bounds
    return Judgement(score=min(max((fmean(scores) - low) / (high - low), 0.0), 1.0), detail=detail)


def _parts(case: Case, setup: Setup) -> dict[str, tuple[str, list[str]]]:
    """By part name: the part's own text, and all that the model is shown for it."""
    if not setup.settings["show_references"]:
        case = replace(case, references=())
    asked = [*quote_question(case), *quote_each("reference", case.references)]
    answer = quote("answer", case.answer)
    whole = [*asked, *quote_each("passage", case.contexts if setup.settings["show_passages"] else ()), answer]
    if setup.scale.whole:
        return {"": (case.answer, whole)}
    if setup.scale.unit == "passage":
        return {
            str(n): (passage_line(str(n), text), [*asked, quote("passage", text, n=n), answer])
            for n, text in enumerate(case.contexts, 1)
        }
    statements = numbered_statements(case)
    if setup.scale.unit == "statement":
        return {part: (each["text"], [*whole, quote("item", each["text"])]) for part, each in statements.items()}
    return {
        f"{part}:{n}": (
            f"[{n}] {each['text']}",
            [*asked, quote("passage", cited_passage(case.contexts, n) or "", n=n), answer, quote("item", each["text"])],
        )
        for part, each in statements.items()
        for n in cited_numbers(each)
    }


RUBRIC = Evaluator(
    "rubric",
    _("Your own"),
    _("Chooses among a criterion's options, following the project's guidelines."),
    _evaluate,
    gives="value",
    uses=("references", "contexts"),
    chat_calls=1,
    default_prompt=_default_prompt,
    settings=(
        Setting("show_references", True, _("Show references"), _("Show the model the reference answers.")),
        Setting("show_passages", True, _("Show passages"), _("Show the model the retrieved passages.")),
    ),
    follows_rubric=True,
    changes=(SKIPS_HEADINGS,),
)
