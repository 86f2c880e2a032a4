"""Scores and agreement within each value of a question's `meta` field."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kappadesk.errors import NotFoundError
from kappadesk.report.agreement import headline_agreement
from kappadesk.report.evidence import Evidence
from kappadesk.report.scores import Scorer
from kappadesk.report.values import JudgeReport, Slice, SliceAgreement, SliceScore, Slicing
from kappadesk.report.verdicts import Verdicts
from kappadesk.stats.arrays import Mask
from kappadesk.stats.comparisons import among_many
from kappadesk.stats.correction import MIN_LABELS
from kappadesk.text.language import gettext as _

MAX_VALUES = 30
# Unasked, the report slices by a few fields that have a few values each.
USUAL_FIELDS = 4
USUAL_VALUES = 12

Groups = dict[str, list[int]]  # question rows by value


def slice_fields(evidence: Evidence) -> dict[str, Groups]:
    """A question whose field is a list belongs to the slice of each of its values."""
    rows = {pk: row for row, pk in enumerate(evidence.question_ids.tolist())}
    fields: dict[str, Groups] = defaultdict(lambda: defaultdict(list))
    for pk, meta in evidence.data.meta:
        for field, given in meta.items() if pk in rows else ():
            for value in given if isinstance(given, list) else (given,):
                if value is not None and value != "":
                    fields[field][_text(value)].append(rows[pk])
    return {field: fields[field] for field in sorted(fields)}


def choose_fields(fields: dict[str, Groups], wanted: Sequence[str] | None) -> list[str]:
    if wanted is None:
        return [field for field, groups in fields.items() if 1 < len(groups) <= USUAL_VALUES][:USUAL_FIELDS]
    if unknown := [field for field in wanted if field not in fields]:
        message = _("No question has the field “%(name)s” to slice by. The fields are: %(names)s.")
        raise NotFoundError(message % {"name": unknown[0], "names": ", ".join(fields) or _("none yet")})
    return list(dict.fromkeys(wanted))


def slicings(scorer: Scorer, fields: dict[str, Groups], overall: Sequence[JudgeReport]) -> tuple[Slicing, ...]:
    """A judge is weak on a slice only if that still shows after allowing for all the slices and judges looked at."""
    found = [_slicing(scorer, field, groups) for field, groups in fields.items()]
    looked_at = sum(each.estimate.value is not None for one in found for part in one.slices for each in part.judges)

    def marked(each: SliceAgreement, judge: JudgeReport) -> SliceAgreement:
        usual = (judge.spearman if judge.gives == "score" else judge.leading_kappa).value
        high = among_many(each.estimate, looked_at, (-1, 1)).high
        return replace(each, weak=high is not None and usual is not None and high < usual)

    return tuple(
        replace(
            one, slices=tuple(replace(part, judges=tuple(map(marked, part.judges, overall))) for part in one.slices)
        )
        for one in found
    )


def _slicing(scorer: Scorer, field: str, groups: Groups) -> Slicing:
    evidence, judges = scorer.evidence, scorer.judges
    size = len(evidence.question_ids)
    kept = sorted(sorted(groups, key=lambda value: (-len(groups[value]), value))[:MAX_VALUES], key=_natural)
    masks: dict[str | None, Mask] = {value: np.bincount(groups[value], minlength=size) > 0 for value in kept}
    without = np.bincount([row for rows in groups.values() for row in rows], minlength=size) == 0
    if without.any():
        masks[None] = without
    scores = [scorer.slices(system, list(masks.values())) for system in evidence.systems]
    labelled = np.bincount(evidence.items.questions[evidence.items.counted], minlength=size) > 0
    slices = tuple(
        Slice(
            value=value,
            questions=int(within.sum()),
            labelled=int((within & labelled).sum()),
            thin=bool((within & labelled).sum() < MIN_LABELS),
            systems=tuple(
                SliceScore(
                    system.name,
                    found[index].questions,
                    int((within[system.questions] & system.labelled).sum()),
                    found[index].human.estimate,
                    found[index].corrected.estimate,
                )
                for system, found in zip(evidence.systems, scores, strict=True)
            ),
            judges=tuple(_agreement(evidence, judge, within) for judge in judges),
        )
        for index, (value, within) in enumerate(masks.items())
    )
    return Slicing(field, slices, len(groups) - len(kept))


def _agreement(evidence: Evidence, verdicts: Verdicts, within: Mask) -> SliceAgreement:
    found = headline_agreement(evidence, verdicts, within)
    return SliceAgreement(verdicts.name, "spearman" if verdicts.gives == "score" else "kappa", found, weak=False)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)


def _natural(value: str) -> tuple[bool, int, str]:
    """Whole numbers in their own order, before any words."""
    return not value.isdecimal(), len(value) if value.isdecimal() else 0, value
