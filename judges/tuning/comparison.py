"""The figures of a sealed test. With auto-accept and the gate, this is all of tuning that reads a sealed label."""

from typing import Any

import numpy as np
from django.utils.translation import gettext as _
from scipy.stats import rankdata

from judges.models import JudgeVersion
from judges.models.judges import RECORDED
from judges.reports.loading import load_evidence, load_verdicts
from judges.versions.grading import why_not_runnable
from kappadesk.errors import ConflictError, InputError
from kappadesk.functions.roles import PYTHON
from kappadesk.report.evidence import SEED, Evidence, worth
from kappadesk.report.kappas import distances
from kappadesk.report.verdicts import Verdicts
from kappadesk.stats.arrays import ABSENT, Floats, Integers, Mask, class_weights
from kappadesk.stats.characters import character_kappas, with_mistakes
from kappadesk.stats.comparisons import kappa_difference
from kappadesk.stats.estimate import Estimate, Reason, Z, small_sample_factor
from kappadesk.stats.ranking import spearman

_GROUPS = 100  # of questions, left out in turn
_FEWEST_QUESTIONS = 15  # with fewer, a jackknife's spread cannot be trusted


def compare(version: JudgeVersion, baseline: JudgeVersion) -> dict[str, Any]:
    """The measured fields of a SealedTest."""
    evidence = load_evidence(version.judge.criterion)
    new, old = (load_verdicts(evidence, each, blind=each.evaluator == RECORDED) for each in (version, baseline))
    items = evidence.items
    rows = new.measurable & old.measurable & evidence.sealed[items.questions]
    for side in (new, old):
        waiting = evidence.answers_with(rows & old.attempted[items.answers] if side is new else rows) & ~side.attempted
        # Imported verdicts, or those of a function's earlier source, may cover only some answers. Nothing adds to them.
        if waiting.any() and (side is new or baseline.evaluator not in (RECORDED, PYTHON)):
            message = _("“%(name)s” has yet to judge %(n)s of the labelled answers in the sealed half.")
            advice = why_not_runnable(version) if side is new and version.evaluator == PYTHON else ""
            raise ConflictError(f"{message % {'name': side.name, 'n': int(waiting.sum())}} {advice}".strip())
    found = _by_rank(evidence, new, old, rows) if new.gives == "score" else _by_kappa(evidence, new, old, rows)
    return found | {"random_sample": evidence.random_sample}


def _by_kappa(evidence: Evidence, new: Verdicts, old: Verdicts, rows: Mask) -> dict[str, Any]:
    scale, items = evidence.scale, evidence.items
    classes = new.classes if new.classes == old.classes else scale.classes
    if old.gives == "score" and scale.unit != "answer":
        raise InputError(_("One of these gives a verdict on each part and the other does not, so they do not compare."))
    before = _nearest(evidence, old, classes) if old.gives == "score" else old.item_weights(scale, classes)
    rows = rows & before.any(axis=1)
    sides = [evidence.consensus(classes)[rows], new.item_weights(scale, classes)[rows], before[rows]]
    silent = sides[1].sum(axis=1) == 0
    apart = distances(scale, classes)
    if silent.any():  # a class that nobody gives, or a version could gain by failing on the hard answers
        sides = [np.column_stack([side, silent * (side is sides[1])]) for side in sides]
        apart = np.pad(apart, (0, 1), constant_values=apart.max())
    people, first, second = sides
    found = kappa_difference(
        people, first, second, people.shape[1], questions=items.clusters[rows], seed=SEED, distances=apart
    )
    if new.characters is not None and old.characters is not None:
        now = with_mistakes(new.characters[rows], silent, np.zeros(0, bool)) if silent.any() else new.characters[rows]
        found = character_kappas(now, old.characters[rows], items.clusters[rows], SEED)
    figures: dict[str, Any] = {"version": found.first, "baseline": found.second, "difference": found.difference}
    figures |= {"measure": "kappa", "weighted": scale.ordered}
    return figures | {"baseline_rounded": old.gives == "score", "unanswered": int(silent.sum())}


def _nearest(evidence: Evidence, verdicts: Verdicts, classes: tuple[str, ...]) -> Floats:
    """By item: the class whose score is nearest, among those that people have given in the open half."""
    items = evidence.items
    given = (evidence.consensus(classes)[~evidence.sealed[items.questions]]).sum(axis=0)
    # A class that people hardly use, such as "missing", would take all of the middle and weaken the baseline unfairly.
    scores = np.where(given >= given.sum() / (2 * len(classes)), worth(evidence.scale, classes), np.nan)
    raw = verdicts.face[items.answers]
    codes = np.nan_to_num(np.abs(raw[:, None] - scores), nan=np.inf).argmin(axis=1)
    return class_weights(np.where(np.isnan(raw), ABSENT, codes), len(classes))


def _by_rank(evidence: Evidence, new: Verdicts, old: Verdicts, rows: Mask) -> dict[str, Any]:
    answers = evidence.answers_with(rows) & ~np.isnan(old.face) & ~np.isnan(evidence.mean_labels)
    labels, questions = evidence.mean_labels[answers], evidence.answer_clusters[answers]
    silent = np.isnan(new.face[answers])
    first, second = np.where(silent, np.mean(evidence.scale.bounds), new.face[answers]), old.face[answers]
    return {
        "measure": "spearman",
        "version": spearman(first, labels, questions=questions),
        "baseline": spearman(second, labels, questions=questions),
        "difference": spearman_difference(first, second, labels, questions),
        "baseline_rounded": False,
        "unanswered": int(silent.sum()),
    }


def spearman_difference(first: Floats, second: Floats, labels: Floats, questions: Integers) -> Estimate:
    """Paired, with a jackknife over `questions`, where the turns of a conversation share one code."""
    distinct, places = np.unique(questions, return_inverse=True)
    if len(distinct) < _FEWEST_QUESTIONS:
        return Estimate.unknown(Reason.TOO_FEW_LABELS, len(labels))

    def difference(kept: Mask) -> float:
        with np.errstate(invalid="ignore", divide="ignore"):
            table = np.corrcoef(rankdata([labels[kept], first[kept], second[kept]], axis=1))
        return float(table[0, 1] - table[0, 2])

    groups = min(len(distinct), _GROUPS)
    value = difference(places >= 0)
    spread = np.std([difference(places % groups != group) for group in range(groups)]) * np.sqrt(groups - 1)
    if np.isnan(spread):
        return Estimate.unknown(Reason.NO_VARIATION, len(labels))
    margin = Z * spread * small_sample_factor(groups)
    return Estimate.within((-2, 2), value, value - margin, value + margin, len(labels))
