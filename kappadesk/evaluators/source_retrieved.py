"""Whether a system retrieved the evidence that a question was drafted from, and at which rank. It needs no model."""

from statistics import fmean

from kappadesk.errors import NotApplicableError
from kappadesk.evaluators.asking import step
from kappadesk.evaluators.base import Case, Evaluator, Judgement, Model, Setting, Setup
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.quotations import rank_of


def _evaluate(case: Case, setup: Setup, model: Model) -> Judgement:
    quotations = [each["text"] for each in case.drafted.get("evidence", ())]
    if not quotations:
        raise NotApplicableError(_("The question has no quoted evidence."))
    if case.drafted.get("kind") == "summary":
        raise NotApplicableError(_("A summary's source is kept out of the question's passages."))
    ranks = [rank_of(quotation, case.contexts[: setup.settings["top"] or None]) for quotation in quotations]
    found = [rank for rank in ranks if rank]
    metrics = {"found": len(found) / len(ranks), "reciprocal_rank": fmean(1 / rank if rank else 0 for rank in ranks)}
    results = [f"rank {rank}" if rank else "not retrieved" for rank in ranks]
    return Judgement(
        score=metrics["reciprocal_rank" if setup.settings["by_rank"] else "found"],
        reason=f"Evidence: {', '.join(results)}.",
        detail={
            "steps": list(map(step, quotations, results)),
            "metrics": metrics | ({"rank": min(found)} if found else {}),
        },
    )


SOURCE_RETRIEVED = Evaluator(
    "source-retrieved",
    _("Lexical"),
    _("Whether the passages hold the evidence that the question was drafted from, and at which rank."),
    _evaluate,
    gives="score",
    purpose="retrieval",
    needs=("contexts",),
    settings=(
        Setting("top", 0, _("Most passages"), _("Look only at the first this many. 0 looks at all.")),
        Setting(
            "by_rank",
            False,
            _("Score by rank"),
            _("The score is the reciprocal rank, in place of the share of the evidence that was retrieved."),
        ),
    ),
)
