"""Ragas answer correctness: the F1 of the answer's claims against a reference's, mixed with their similarity."""

from kappadesk.evaluators.base import SKIPS_REASONING, Case, Evaluator, Judgement, Model, Setting, Setup
from kappadesk.evaluators.claims import check_claims, count_supported, memory_key, split_claims
from kappadesk.evaluators.quoting import quote_question
from kappadesk.evaluators.references import best_reference, plain_answer
from kappadesk.evaluators.semantic_similarity import EMBEDDING_SETTINGS, cosines
from kappadesk.text.language import gettext_noop as _


def _evaluate(case: Case, setup: Setup, model: Model) -> Judgement:
    answer, weight = plain_answer(case), setup.settings["similarity_weight"]
    if not answer.strip():
        return Judgement(score=0.0, reason=_("The answer is empty."))
    claims = split_claims(model, case, answer)

    def compare(reference: str) -> Judgement:
        key = memory_key("claims", *quote_question(case), reference)
        expected = model.remember(key, lambda: split_claims(model, case, reference))
        made = check_claims(model, case, claims, [reference])
        covered = check_claims(model, case, expected, [answer])
        omitted = [each | {"result": "left out"} for each in covered if each["result"] != "supported"]
        right = count_supported(made)
        f1 = _f1(right, len(made) - right, len(omitted)) if claims or expected else 1.0
        metrics = {"f1": f1} | ({"cosine": cosines(model, answer, [reference])[0]} if weight else {})
        return Judgement(
            score=(1 - weight) * f1 + weight * max(metrics.get("cosine", 0.0), 0.0),
            reason=_("Claims that the reference supports: %(n)s of %(total)s. Claims left out: %(omitted)s.")
            % {"n": right, "total": len(made), "omitted": len(omitted)},
            detail={"steps": made + omitted, "metrics": metrics},
        )

    return best_reference(case, compare)


def _f1(right: int, wrong: int, omitted: int) -> float:
    return right / (right + (wrong + omitted) / 2) if right else 0.0


ANSWER_CORRECTNESS = Evaluator(
    "answer-correctness",
    "Ragas",
    _("The F1 of the answer's claims against a reference's, mixed with their similarity."),
    _evaluate,
    gives="score",
    purpose="correct",
    needs=("references",),
    chat_calls=4,
    embeds=True,
    settings=(
        Setting(
            "similarity_weight",
            0.25,
            _("Weight of similarity"),
            _("The share of the score that comes from embeddings."),
            most=1,
        ),
        *EMBEDDING_SETTINGS,
    ),
    changes=(SKIPS_REASONING,),
)
