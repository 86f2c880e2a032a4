"""The evaluators by name, built in or from plug-ins, and the one way to run them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from kappadesk import plugins
from kappadesk.errors import InputError, JudgingError, NotApplicableError
from kappadesk.evaluators import (
    answer_correctness,
    answer_relevance,
    answer_relevancy,
    bertscore,
    bleu,
    citations,
    context_precision,
    context_recall,
    context_relevance,
    context_relevancy,
    crag,
    faithfulness,
    ground_truth,
    groundedness,
    lexical,
    marking,
    ragquesteval,
    rouge_l,
    rubric,
    semantic_similarity,
    source_retrieved,
    template,
)
from kappadesk.evaluators.base import NO_PASSAGES, Case, Evaluator, Input, Judgement, Model, Setting, Setup
from kappadesk.evaluators.drafted import judgement_by_kind
from kappadesk.rubrics.scale import Scale
from kappadesk.text.language import gettext
from kappadesk.text.language import gettext_noop as _

EVALUATORS: dict[str, Evaluator] = {
    evaluator.name: evaluator
    for evaluator in (
        crag.CRAG,
        rubric.RUBRIC,
        template.TEMPLATE,
        lexical.EXACT_MATCH,
        lexical.CONTAINS,
        lexical.TOKEN_F1,
        bleu.BLEU_JUDGE,
        rouge_l.ROUGE_L,
        bertscore.BERTSCORE,
        ragquesteval.RAGQUESTEVAL,
        semantic_similarity.SEMANTIC_SIMILARITY,
        faithfulness.FAITHFULNESS,
        answer_relevancy.ANSWER_RELEVANCY,
        context_relevancy.CONTEXT_RELEVANCY,
        context_precision.CONTEXT_PRECISION,
        context_recall.CONTEXT_RECALL,
        answer_correctness.ANSWER_CORRECTNESS,
        groundedness.GROUNDEDNESS,
        answer_relevance.ANSWER_RELEVANCE,
        context_relevance.CONTEXT_RELEVANCE,
        ground_truth.GROUND_TRUTH,
        citations.CITATION_JUDGE,
        source_retrieved.SOURCE_RETRIEVED,
    )
}
# The site's own kinds of judge have these names.
_RESERVED = ("panel", "learned", "recorded", "python")
EVALUATORS |= plugins.load(
    "kappadesk.evaluators", Evaluator, name_of=lambda each: each.name, taken=[*EVALUATORS, *_RESERVED]
)

LACKS = {
    "references": _("The question has no reference answer."),
    "contexts": NO_PASSAGES,
}
_UNITS = {"statement": _("statement"), "citation": _("citation"), "passage": _("passage")}
_TRUTHS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def evaluate(name: str, case: Case, setup: Setup, model: Model) -> Judgement:
    """Scored, not applicable or failed. An error that concerns the endpoint and not this answer passes through."""
    return evaluating(name, setup)(case, model)


def evaluating(name: str, setup: Setup) -> Callable[[Case, Model], Judgement]:
    """`evaluate` for many cases: what depends only on the setup is worked out once."""
    evaluator, problem = EVALUATORS[name], criterion_problem(name, setup.scale)
    defaults = {setting.name: setting.default for setting in evaluator.settings}
    prompt = setup.prompt if evaluator.is_template else setup.prompt.strip()
    setup = replace(setup, prompt=prompt, settings={**defaults, **setup.settings})
    needs = needs_of(evaluator, prompt)
    needs_if_recorded = [each for each in needs if each != "contexts"] if scores_misses(name, setup.scale) else needs

    def judge(case: Case, model: Model) -> Judgement:
        references = tuple(dict.fromkeys(filter(str.strip, case.references)))
        if len(references) != len(case.references):
            case = replace(case, references=references)
        wanted = needs_if_recorded if case.records_contexts else needs
        lacking = [LACKS[needed] for needed in wanted if not any(map(str.strip, getattr(case, needed)))]
        if problem or lacking:
            return Judgement("not_applicable", reason=problem or " ".join(lacking))
        if case.drafted and (ruled := judgement_by_kind(evaluator, case.without_reasoning(), setup.scale)):
            return ruled
        try:
            judgement = _usable(evaluator.evaluate(case.without_reasoning(), setup, model), setup.scale)
            return marking.placed(judgement, case.answer) if setup.scale.unit == "span" else judgement
        except NotApplicableError as error:
            return Judgement("not_applicable", reason=str(error))
        except JudgingError as error:
            return Judgement("failed", reason=str(error))

    return judge


def is_template(name: str) -> bool:
    """For a stored judge's evaluator, which may be none of these."""
    return name in EVALUATORS and EVALUATORS[name].is_template


def scores_misses(name: str, scale: Scale) -> bool:
    """Not on a criterion about each passage, where people have nothing to label either."""
    return name in EVALUATORS and EVALUATORS[name].scores_misses and scale.unit != "passage"


def needs_of(evaluator: Evaluator, prompt: str) -> tuple[Input, ...]:
    """A case without one of these is not applicable."""
    return template.needs_of(prompt) if evaluator.is_template else evaluator.needs


def _usable(judgement: Judgement, scale: Scale) -> Judgement:
    """A plug-in may return anything, and what is no grade must not be stored as one."""
    if not isinstance(judgement, Judgement) or judgement.status not in ("scored", "not_applicable", "failed"):
        raise JudgingError(
            _("The evaluator returned %(said)s, which is no judgement.") % {"said": f"{judgement!r:.80}"}
        )
    if judgement.status != "scored":
        return judgement
    if judgement.value and judgement.value not in scale.values and judgement.value not in scale.classes:
        raise JudgingError(
            _("The evaluator gave “%(value)s”, which is no value of “%(criterion)s”.")
            % {"value": judgement.value, "criterion": scale.name}
        )
    if judgement.score is None and not judgement.value and not judgement.detail.get("parts"):
        raise JudgingError(_("The evaluator gave neither a value nor a score."))
    if judgement.score is not None and not 0 <= round(judgement.score, 4) <= 1:  # a cosine can pass 1 by rounding
        raise JudgingError(
            _("The evaluator gave the score %(score)s, which is not from 0 to 1.") % {"score": judgement.score}
        )
    return judgement


def criterion_problem(name: str, scale: Scale) -> str:
    """Why this evaluator cannot judge this criterion, or nothing."""
    if EVALUATORS[name].gives == "score" or EVALUATORS[name].follows_rubric:
        return ""
    if scale.unit == "span":
        return gettext("“%(name)s” cannot mark words. For “%(criterion)s”, use the evaluator “rubric”.") % {
            "name": name,
            "criterion": scale.name,
        }
    if scale.unit != "answer":
        return gettext("“%(name)s” judges whole answers, and “%(criterion)s” is about each %(unit)s.") % {
            "name": name,
            "criterion": scale.name,
            "unit": gettext(_UNITS[scale.unit]),
        }
    if not scale.scores or scale.top_class == scale.bottom_class:
        return gettext(
            "“%(name)s” needs a best and a worst option, and the scores of “%(criterion)s” do not tell them apart."
        ) % {"name": name, "criterion": scale.name}
    return ""


def checked_settings(name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Every setting of the evaluator, with defaults filled in and text, as from a form, read as its type."""
    settings = {setting.name: setting for setting in EVALUATORS[name].settings}
    if unknown := [key for key in given if key not in settings]:
        raise InputError(f"“{name}” has no setting “{unknown[0]}”. It has: {', '.join(settings) or 'none'}.")
    return {key: _checked(setting, given.get(key, setting.default)) for key, setting in settings.items()}


def _checked(setting: Setting, value: Any) -> Any:
    written = str(value).strip()
    if isinstance(setting.default, bool):
        checked: Any = _TRUTHS.get(written.lower())
        wanted = gettext("true or false")
    elif isinstance(setting.default, str):
        checked = written if isinstance(value, str) and (not setting.choices or written in setting.choices) else None
        wanted = (
            gettext("one of: %(values)s") % {"values": ", ".join(setting.choices)}
            if setting.choices
            else gettext("text")
        )
    else:
        checked = _number(written, type(setting.default), math.inf if setting.most is None else setting.most)
        kind = gettext("a whole number") if isinstance(setting.default, int) else gettext("a number")
        wanted = gettext("%(kind)s from 0") if setting.most is None else gettext("%(kind)s from 0 to %(most)s")
        wanted %= {"kind": kind, "most": f"{setting.most or 0:g}"}
    if checked is None:
        raise InputError(
            gettext("The setting “%(name)s” must be %(wanted)s, not “%(given)s”.")
            % {"name": setting.name, "wanted": wanted, "given": written}
        )
    return checked


def _number(written: str, kind: type, most: float) -> float | None:
    try:
        number = kind(written)
    except ValueError:
        return None
    return number if 0 <= number <= most else None
