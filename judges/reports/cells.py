"""The answers that one cell of a judge's confusion matrix counts, from the arrays that the report counts them in."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from django.utils.translation import gettext as _

from annotate.models import Criterion
from judges.models import JudgeVersion
from judges.reports.loading import load_evidence, load_verdicts
from judges.review.disagreements import Disagreement, worst_first
from judges.versions.open_half import chunks
from kappadesk.errors import InputError
from kappadesk.report.kappas import Pairs


@dataclass(frozen=True)
class Cell:
    count: float  # as in the matrix: each part counts, and a tied label is split
    listed: list[Disagreement]


def cell_of(version: JudgeVersion, criterion: Criterion, human: str, verdict: str) -> Cell:
    evidence = load_evidence(criterion)
    verdicts, items = load_verdicts(evidence, version), evidence.items
    rows = np.flatnonzero(verdicts.measurable)
    pairs = Pairs.of(evidence, verdicts, rows)
    if not {human, verdict} <= set(pairs.classes):
        message = _("The confusion matrix has no such cell. Its classes are: %(classes)s.")
        raise InputError(message % {"classes": ", ".join(pairs.classes)})
    weights = pairs.people[:, pairs.classes.index(human)] * pairs.judge[:, pairs.classes.index(verdict)]
    parts, tied = defaultdict(list), set()
    for row, weight in zip(rows[weights > 0], weights[weights > 0], strict=True):
        parts[pk := evidence.answer_ids[items.answers[row]]].append(items.parts[row])
        if not np.isclose(weight, 1):
            tied.add(pk)
    listed = []
    # Whatever their status: one that waits to be renewed still counts as it was.
    stored = version.verdicts.filter(repeat=0).values_list("answer_id", "id", "confidence")
    for pk, verdict_id, confidence in (row for ids in chunks(list(parts)) for row in stored.filter(answer__in=ids)):
        place = evidence.answer_rows[pk]
        sealed = bool(evidence.sealed[evidence.answer_questions[place]])
        listed.append(Disagreement(pk, verdict_id, place, sealed, confidence, None, tuple(parts[pk]), pk in tied))
    return Cell(round(float(weights.sum()), 9), sorted(listed, key=worst_first))
