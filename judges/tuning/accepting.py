"""Auto-accept: which of a judge's verdicts can stand unseen, and a queue of the rest for people."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from django.db import transaction
from django.utils.translation import gettext as _

from annotate.models import Criterion, Queue, User
from annotate.queues import planning
from judges.models import AcceptanceRecord, JudgeVersion
from judges.reports.loading import load_evidence, load_verdicts
from judges.tuning.acceptance_records import answer_hashes
from judges.versions import sealed_access
from judges.versions.halves import is_being_tuned
from kappadesk.errors import ConflictError, InputError
from kappadesk.report import wording
from kappadesk.report.evidence import Evidence, Responses
from kappadesk.report.verdicts import Verdicts
from kappadesk.stats.arrays import ABSENT, Mask, one_per_question
from kappadesk.stats.auto_accept import AutoAccept, auto_accept

USUAL_RISK = 0.1


@dataclass(frozen=True)
class Acceptance:
    version: JudgeVersion
    error_limit: float
    risk: float
    calibration: AutoAccept
    labels: int  # one to a question
    answers: int
    accepted: int
    rest: list[int]  # the ids of answers that are neither accepted nor labelled, the least confident first
    unlabelled_systems: list[str]  # the guarantee does not reach them, so none of their own answers is accepted
    other_models: int  # verdicts of another model than the one measured, which are not accepted
    skipped: int  # counted as errors
    accepted_ids: frozenset[int] = frozenset()


def why_not(criterion: Criterion) -> str:
    if criterion.unit == "answer":
        return ""
    return _("This needs a criterion about whole answers, and “%(name)s” is not one.") % {"name": criterion}


def assess(version: JudgeVersion, error_limit: float, risk: float = USUAL_RISK) -> Acceptance:
    judge = version.judge
    if not (0 < error_limit < 1 and 0 < risk < 1):
        raise InputError(_("The error rate and the risk must each lie between 0 and 100%."))
    if obstacle := why_not(judge.criterion):
        raise InputError(obstacle)
    evidence = load_evidence(judge.criterion)
    verdicts, items = load_verdicts(evidence, version), evidence.items
    other_models = _of_other_models(evidence, verdicts)
    confidence = np.where(verdicts.shares.any(axis=1), verdicts.numbers["confidence"], np.nan)
    if np.isnan(confidence).all():
        raise ConflictError(
            _(
                "“%(name)s” has given no grade with a confidence. Run it with repeats, fit thresholds to its scores, "
                "or let “learned” read its verdicts."
            )
            % {"name": judge.name}
        )
    live = [system for system in evidence.systems if not system.data.retired]
    if not any(system.labelled.any() for system in live):
        raise ConflictError(_("A guarantee needs a random sample. Label answers in the queue first."))
    covered, sampled = _even_sample(evidence, live)
    unlabelled = [system.name for system in live if not covered[system.answers].all()]
    covered &= ~other_models
    if waiting := int((covered & ~verdicts.attempted).sum()):
        raise ConflictError(
            _("“%(name)s” has yet to judge %(n)s answers. Run it first.") % {"name": judge, "n": waiting}
        )

    rows = np.flatnonzero(verdicts.measurable)
    people, codes = evidence.consensus(verdicts.classes)[rows], verdicts.item_codes[rows]
    wrong = np.full(evidence.answer_count, np.nan)
    wrong[items.answers[rows]] = np.where(codes == ABSENT, 1, 1 - people[np.arange(len(rows)), codes]).round(9)
    wrong[evidence.skipped | verdicts.hindsight] = 1  # people skip the hard ones, where a judge is often wrong
    wrong[~sampled] = np.nan
    pool = np.flatnonzero(covered & verdicts.fair[evidence.answer_questions])
    drawn = pool[one_per_question(evidence.answer_clusters[pool], pool)]  # rows are shuffled within a cluster
    calibration = auto_accept(confidence[drawn], wrong[drawn], error_limit, risk=risk)
    if is_being_tuned(judge):
        sealed_access.count_look_once(version, sealed_access.AUTO_ACCEPT)

    accepted = covered & (confidence >= (calibration.chosen.confidence if calibration.chosen else np.inf))
    rest = np.flatnonzero(~accepted & ~evidence.has_label & ~evidence.retired)
    rest = rest[np.argsort(np.nan_to_num(confidence[rest], nan=-1), kind="stable")]
    return Acceptance(
        version,
        error_limit,
        risk,
        calibration,
        labels=int((~np.isnan(wrong[drawn])).sum()),
        answers=int((~evidence.retired).sum()),
        accepted=int(accepted.sum()),
        rest=[evidence.answer_ids[row] for row in rest],
        unlabelled_systems=unlabelled,
        other_models=int(other_models.sum()),
        skipped=int((evidence.skipped & sampled)[drawn].sum()),
        accepted_ids=frozenset(evidence.answer_ids[row] for row in np.flatnonzero(accepted)),
    )


def _even_sample(evidence: Evidence, systems: list[Responses]) -> tuple[Mask, Mask]:
    """The answers that the guarantee reaches, and those among them whose labels may be used.

    Every answer must be as likely to be in the sample, or one stratum's labels would vouch for another's answers. So
    the samples are cut to the same share: the one that keeps the most labels, which only their sizes decide.
    """
    strata = [
        (system, inside, np.flatnonzero(inside & (system.labelled | system.skipped)))
        for system in systems
        for inside in (system.design.strata == code for code in np.unique(system.design.strata[system.labelled]))
    ]
    shares = [(Fraction(len(reached), int(inside.sum())), int(inside.sum())) for _system, inside, reached in strata]
    least = max(
        sorted(share for share, _size in shares),
        key=lambda cut: cut * sum(size for share, size in shares if share >= cut),
    )
    covered, sampled = np.zeros((2, evidence.answer_count), bool)
    for (system, inside, reached), (share, size) in zip(strata, shares, strict=True):
        if share >= least:
            covered[system.answers[inside[system.owners]]] = True
            sampled[system.answers[np.isin(system.owners, reached[: math.ceil(least * size)])]] = True
    return covered, sampled


def _of_other_models(evidence: Evidence, verdicts: Verdicts) -> Mask:
    """Where the model behind a version has changed, a guarantee is for the one that was measured most."""
    measured, models = evidence.answers_with(verdicts.measurable), verdicts.reported_models.values()
    if len(models) < 2:
        return np.zeros(evidence.answer_count, bool)
    return ~max(models, key=lambda answers: int((answers & measured).sum()))


def queue_the_rest(found: Acceptance, by: User | None = None) -> Queue | None:
    """Records what is accepted, and queues the rest, if any, in place of the judge's earlier queue.

    The queue's name reveals no verdict.
    """
    judge, chosen = found.version.judge, found.calibration.chosen
    if not (found.rest or found.accepted):
        raise ConflictError(_("Every answer is accepted or has a label, so there is nothing to send."))
    name, rest = f"{judge.name}: auto-accept", found.rest[: planning.MAX_TARGETED_LABELS]
    hashes, queue = answer_hashes(judge.project, found.accepted_ids), None
    if rest:
        queue = planning.create_targeted(judge.project, name, rest, criteria=[judge.criterion.name], by=by)
    with transaction.atomic():
        earlier = judge.project.queues.filter(kind=Queue.Kind.TARGETED, name=name)
        earlier.exclude(pk=queue.pk if queue else 0).update(closed=True)
        AcceptanceRecord.objects.create(
            version=found.version,
            by=by.username if by else "",
            confidence=chosen.confidence if chosen else None,
            sent=len(rest),
            answer_hashes=hashes,
            **{figure: getattr(found, figure) for figure in ("error_limit", "risk", "labels", "answers", "accepted")},
        )
    return queue


def sentences(found: Acceptance) -> list[str]:
    """The result in words. The first sentence is the headline."""
    calibration = found.calibration
    figures = {
        "limit": wording.percent(found.error_limit),
        "sure": wording.percent(1 - found.risk),
        "accepted": wording.count(found.accepted),
        "answers": wording.count(found.answers),
        "share": wording.percent(found.accepted / found.answers),
        "labels": wording.count(found.labels),
        "needed": wording.count(calibration.labels_needed),
        "other": wording.count(found.other_models),
        "skipped": wording.count(found.skipped),
        "rest": wording.count(len(found.rest)),
        "systems": wording.listed(found.unlabelled_systems),
    }
    if calibration.chosen:
        figures["confidence"] = f"{calibration.chosen.confidence:.6g}"
        said = [
            _("%(accepted)s of %(answers)s verdicts (%(share)s) can be accepted."),
            _(
                "They have a confidence of %(confidence)s or more. With %(sure)s certainty, at most %(limit)s of them "
                "differ from people's labels, where each question counts once. This rests on %(labels)s labelled "
                "questions."
            ),
        ]
    else:
        said = [
            _("No threshold passes, so no verdict can be accepted."),
            _("To show an error rate of %(limit)s takes at least %(needed)s labelled questions. There are %(labels)s.")
            if calibration.reason
            else _("On %(labels)s labelled questions, even its surest verdicts are not shown to be within %(limit)s."),
        ]
    if found.unlabelled_systems:
        said.append(
            _("These systems have too few labels of their own, so their new answers are not accepted: %(systems)s.")
        )
    if found.skipped:
        said.append(_("Skipped answers count as errors: %(skipped)s."))
    if found.other_models:
        said.append(
            _("Its model has changed. Verdicts that the measured model did not give are not accepted: %(other)s.")
        )
    said.append(_("Answers left for people, not counting those that have a label: %(rest)s."))
    return [sentence % figures for sentence in said]
