"""Whether a system retrieved the evidence that a question was drafted from, and at which rank. It needs no model."""

from kappadesk.errors import NotApplicableError
from kappadesk.evaluators.asking import step
from kappadesk.evaluators.base import Case, Evaluator, Judgement, Model, Setting, Setup
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.quotations import rank_of

_FOUND, _MISSED = _("Evidence %(n)s is at rank %(rank)s."), _("Evidence %(n)s was not retrieved.")


def _evaluate(case: Case, setup: Setup, model: Model) -> Judgement:
    quotations = [each["text"] for each in case.drafted.get("evidence", ())]
    if not quotations:
        raise NotApplicableError(_("The question has no quoted evidence."))
    if case.drafted.get("kind") == "summary":
        raise NotApplicableError(_("A summary's source is kept out of the question's passages."))
    if case.drafted.get("kind") == "unanswerable":  # even once its reference has been corrected
        raise NotApplicableError(_("An unanswerable question's evidence shows its subject, and not its answer."))
    ranks = [rank_of(quotation, case.contexts[: setup.settings["top"] or None]) for quotation in quotations]
    found = [rank for rank in ranks if rank]
    # A context with other evidence pushes no piece down, or no system could get full marks for two pieces.
    reciprocal = sum(1 / (rank - len({other for other in found if other < rank})) for rank in found) / len(ranks)
    share = len(found) / len(ranks)
    reasons = [(_FOUND if rank else _MISSED) % {"n": n, "rank": rank} for n, rank in enumerate(ranks, 1)]
    results = [_("found") if rank else _("not retrieved") for rank in ranks]
    metrics = {_("found"): share, _("reciprocal rank"): reciprocal} | ({_("rank"): min(found)} if found else {})
    return Judgement(
        score=reciprocal if setup.settings["by_rank"] else share,
        reason=" ".join(reasons),
        detail={"steps": list(map(step, quotations, results)), "metrics": metrics},
    )


SOURCE_RETRIEVED = Evaluator(
    "source-retrieved",
    _("Lexical"),
    _("Whether the passages hold the evidence that the question was drafted from, and at which rank."),
    _evaluate,
    gives="score",
    purpose="retrieval",
    scores_misses=True,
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
