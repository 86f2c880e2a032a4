"""The cosine between the embeddings of an answer and a reference. CRUD-RAG reports this as "bertScore"."""

import math
from collections.abc import Sequence

from kappadesk.errors import JudgingError
from kappadesk.evaluators.base import SKIPS_REASONING, Case, Evaluator, Judgement, Model, Setting, Setup
from kappadesk.evaluators.references import best_reference, plain_answer
from kappadesk.text.language import gettext_noop as _

EMBEDDING_SETTINGS = (
    Setting("embedding_model", "", _("Embedding model"), _("The embedding model at the endpoint.")),
    Setting(
        "local_model",
        "",
        _("Local model"),
        _("An embedding model to run on this machine instead: a Hugging Face name, or a folder."),
    ),
)


def cosines(model: Model, text: str, others: Sequence[str]) -> list[float]:
    first, *rest = model.embed([text, *others])
    return [_cosine(first, other) for other in rest]


def _cosine(first: Sequence[float], second: Sequence[float]) -> float:
    lengths = math.hypot(*first) * math.hypot(*second)
    if len(first) != len(second) or not 0 < lengths < math.inf:
        raise JudgingError(_("The embeddings cannot be compared: one is all zeros, or their sizes differ."))
    return round(math.fsum(a * b for a, b in zip(first, second, strict=True)) / lengths, 12)


def _evaluate(case: Case, setup: Setup, model: Model) -> Judgement:
    if not case.answer.strip():
        return Judgement(score=0.0, reason=_("The answer is empty."))
    cosine = dict(zip(case.references, cosines(model, plain_answer(case), case.references), strict=True))
    return best_reference(
        case, lambda text: Judgement(score=max(cosine[text], 0.0), detail={"metrics": {"cosine": cosine[text]}})
    )


SEMANTIC_SIMILARITY = Evaluator(
    "semantic-similarity",
    "Ragas",
    _("The cosine between the embeddings of the answer and a reference."),
    _evaluate,
    gives="score",
    purpose="correct",
    needs=("references",),
    embeds=True,
    settings=EMBEDDING_SETTINGS,
    changes=(SKIPS_REASONING,),
)
