"""BERTScore (Zhang and others, 2020): each token is matched to its closest counterpart, in both directions."""

from typing import Any

from kappadesk.errors import NotApplicableError
from kappadesk.evaluators.base import SKIPS_REASONING, Case, Evaluator, Judgement, Model, Setting, Setup
from kappadesk.evaluators.references import best_reference, f1_judgement, plain_answer
from kappadesk.text.language import gettext_noop as _


def _evaluate(case: Case, setup: Setup, model: Model) -> Judgement:
    def tokens(text: str) -> tuple[Any, Any]:
        vectors, is_word = model.token_vectors(setup.settings["encoder"], setup.settings["layer"], text)
        return vectors / (vectors**2).sum(axis=1, keepdims=True) ** 0.5, is_word

    answer, in_answer = tokens(plain_answer(case))
    if not in_answer.any():
        return Judgement(score=0.0, reason=_("The answer is empty."))

    def compare(reference: str) -> Judgement:
        expected, in_reference = tokens(reference)
        if not in_reference.any():
            raise NotApplicableError(_("The reference has nothing that the model can read."))
        # As in the original, the tokens that mark a text's ends can be matched to, but are not scored.
        cosines = (answer @ expected.T).clip(0, 1)
        precision, recall = cosines.max(axis=1)[in_answer].mean(), cosines.max(axis=0)[in_reference].mean()
        return f1_judgement(round(float(precision), 6), round(float(recall), 6))

    return best_reference(case, compare)


BERTSCORE = Evaluator(
    "bertscore",
    "CRUD-RAG",
    _("How closely each token of the answer and of a reference is matched in meaning by one of the other."),
    _evaluate,
    gives="score",
    purpose="correct",
    needs=("references",),
    local=True,
    settings=(
        Setting(
            "encoder", "google-bert/bert-base-multilingual-cased", _("Encoder"), _("A Hugging Face name, or a folder.")
        ),
        Setting("layer", 9, _("Layer"), _("The layer of the encoder whose vectors are compared.")),
    ),
    changes=(SKIPS_REASONING,),
)
