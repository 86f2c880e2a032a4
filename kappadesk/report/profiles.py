"""All that the report says about one judge: its agreement, its record, and the probes of what else moves it."""

import re
from collections.abc import Sequence

import numpy as np

from kappadesk.report.agreement import judge_agreement, judge_numbers, top_shares
from kappadesk.report.characters import against_each_rater, among_raters
from kappadesk.report.evidence import SEED, Evidence, mean_by, merging, rater_columns, worth
from kappadesk.report.kappas import distances
from kappadesk.report.values import NOT_APPLICABLE, AltContest, AltResult, Ceiling, JudgeReport, ReportedModel, Usage
from kappadesk.report.verdicts import Verdicts, repeats_of
from kappadesk.rubrics.scale import Scale
from kappadesk.stats.alt_test import alt_test
from kappadesk.stats.arrays import ABSENT, Integers, Mask
from kappadesk.stats.bias import length_bias, self_preference
from kappadesk.stats.characters import character_kappas
from kappadesk.stats.comparisons import human_ceiling
from kappadesk.stats.confidence import Reliability, recalibrated_brier, reliability
from kappadesk.stats.consistency import Consistency, score_drift, verdict_consistency
from kappadesk.stats.dawid_skene import dawid_skene
from kappadesk.stats.estimate import Estimate, Reason, tidy
from kappadesk.stats.intervals import median

FAMILIES = (
    r"gpt|davinci|\bo[134]\b",
    "claude",
    "gemini|gemma",
    "llama",
    "qwen|qwq",
    "deepseek",
    "mistral|mixtral",
    "glm",
    r"\bphi\b",
)
MAX_LATENT_RATERS = 20


def judge_reports(evidence: Evidence, judges: Sequence[Verdicts]) -> tuple[JudgeReport, ...]:
    latent = _latent_accuracies(evidence, judges)
    return tuple(_judge_report(evidence, judge, judges, latent.get(judge.name)) for judge in judges)


def _judge_report(
    evidence: Evidence, verdicts: Verdicts, judges: Sequence[Verdicts], latent: float | None
) -> JudgeReport:
    version, measured = verdicts.version, evidence.answers_with(verdicts.measurable)
    calibration, recalibrated = _reliability(evidence, verdicts, measured)
    consistency, drift = _repeats(evidence, verdicts)
    return JudgeReport(
        **vars(judge_agreement(evidence, verdicts)),
        name=verdicts.name,
        version=version.number,
        evaluator=version.evaluator,
        model=version.model,
        gives=verdicts.gives,
        scored=int((verdicts.attempted & ~verdicts.failed & ~verdicts.not_applicable).sum()),
        failed=int(verdicts.failed.sum()),
        not_applicable=int(verdicts.not_applicable.sum()),
        remaining=int((~verdicts.attempted & ~evidence.retired).sum()),
        passed_over=verdicts.passed_over,
        tuned=verdicts.tuned,
        tuned_on=int(verdicts.tuned_on.sum()),
        sealed_tests=version.sealed_tests,
        sealed_answers_seen=version.sealed_answers_seen,
        reported_models=tuple(
            ReportedModel(name, int(rows.sum()), int((rows & measured).sum()))
            for name, rows in verdicts.reported_models.items()
        ),
        usage=_usage(verdicts),
        ceiling=_ceiling(evidence, verdicts),
        alt_test=_alt_test(evidence, verdicts),
        reliability=calibration,
        recalibrated_brier=recalibrated,
        length_bias=_length_bias(evidence, verdicts, measured),
        self_preference=_self_preference(evidence, verdicts, judges, measured),
        consistency=consistency,
        drift=drift,
        latent_accuracy=latent,
    )


def _latent_accuracies(evidence: Evidence, judges: Sequence[Verdicts]) -> dict[str, float | None]:
    """With every person and judge as one more fallible rater, on merged classes."""
    scale, rows = evidence.scale, np.flatnonzero(evidence.items.counted)
    grading = [judge for judge in judges if judge.gives != "score"]
    if not grading or len({name for row in rows for name in evidence.items.ratings[row]}) > MAX_LATENT_RATERS:
        return {}
    columns = [
        _merged(scale, judge.classes, scale.classes)[np.where(judge.measurable, judge.item_codes, ABSENT)[rows]]
        for judge in grading
    ]
    people = _merged(scale, scale.values, scale.classes)[rater_columns(evidence.items, rows)[1]]
    found = dawid_skene(np.column_stack([*columns, people]), len(scale.classes))
    return {judge.name: rater.accuracy for judge, rater in zip(grading, found.raters, strict=False)}


def _merged(scale: Scale, fine: tuple[str, ...], classes: tuple[str, ...]) -> Integers:
    """Indexed by a code among `fine`, or by ABSENT, it gives the code among `classes`."""
    return np.append(merging(scale, fine, classes).argmax(axis=1), ABSENT)


def _usage(verdicts: Verdicts) -> Usage:
    costs, *tokens = (verdicts.numbers[name] for name in ("cost", "input_tokens", "output_tokens"))
    priced = int((~np.isnan(costs)).sum())
    sent, received = (None if np.isnan(counts).all() else int(np.nansum(counts)) for counts in tokens)
    cost = tidy(np.nansum(costs)) if priced else None
    return Usage(cost, priced, sent, received, median(verdicts.numbers["latency_ms"]))


def _ceiling(evidence: Evidence, verdicts: Verdicts) -> Ceiling:
    if verdicts.gives == "score":
        return Ceiling(NOT_APPLICABLE, NOT_APPLICABLE, NOT_APPLICABLE)
    items, rows = evidence.items, verdicts.measurable
    if verdicts.characters is not None:
        raters = items.counts.sum(axis=1)
        several = np.flatnonzero(rows & (raters > 1) & (verdicts.item_codes != ABSENT))
        judge = against_each_rater(evidence, several, verdicts.version.spans, verdicts.marked)
        people = among_raters(evidence, several) / raters[several, None]
        kappas = character_kappas(judge, people, items.clusters[several], SEED)
        return Ceiling(kappas.first, kappas.second, kappas.difference)
    counts = items.counts[rows] @ evidence.merging(verdicts.classes)
    codes, questions = verdicts.item_codes[rows], items.clusters[rows]
    found = human_ceiling(
        counts,
        codes,
        len(verdicts.classes),
        questions=questions,
        seed=SEED,
        distances=distances(evidence.scale, verdicts.classes),
    )
    return Ceiling(found.first, found.second, found.difference)


def _alt_test(evidence: Evidence, verdicts: Verdicts) -> AltResult:
    items, epsilon = evidence.items, evidence.settings.alt_test_epsilon
    if verdicts.gives == "score" or verdicts.characters is not None:
        return AltResult(None, None, None, epsilon, (), Reason.NOT_APPLICABLE)
    rows = evidence.one_item_per_cluster(verdicts.measurable & (items.counts.sum(axis=1) > 1))
    names, codes = rater_columns(items, rows)
    merged = _merged(evidence.scale, evidence.scale.values, verdicts.classes)
    scores = worth(evidence.scale, verdicts.classes) if evidence.scale.ordered else None
    found = alt_test(merged[codes], verdicts.item_codes[rows], epsilon=epsilon, scores=scores)
    contests = tuple(
        AltContest(names[each.rater], each.n, each.judge_wins, each.rater_wins, each.p_value, each.beaten)
        for each in found.contests
    )
    return AltResult(found.passed, found.winning_rate, found.advantage, epsilon, contests, found.reason)


def _reliability(evidence: Evidence, verdicts: Verdicts, measured: Mask) -> tuple[Reliability, Estimate]:
    """A value's confidence against its being right, or a score against people's giving the best class."""
    items, numbers = evidence.items, judge_numbers(evidence, verdicts)
    if not evidence.scale.whole:
        return Reliability(NOT_APPLICABLE), NOT_APPLICABLE
    if verdicts.gives == "score" and numbers is not None:
        stated, right = numbers[measured], top_shares(evidence)[measured]
        questions = evidence.answer_clusters[measured]
    else:
        rows = verdicts.measurable & (verdicts.item_codes != ABSENT)
        people = evidence.consensus(verdicts.classes)[rows]
        right = people[np.arange(len(people)), verdicts.item_codes[rows]]
        stated, questions = verdicts.numbers["confidence"][items.answers[rows]], items.clusters[rows]
    if np.isnan(stated).all():
        return Reliability(NOT_APPLICABLE), NOT_APPLICABLE
    return reliability(stated, right, questions=questions), recalibrated_brier(stated, right, questions=questions)


def _repeats(evidence: Evidence, verdicts: Verdicts) -> tuple[Consistency | None, Estimate | None]:
    rows, table = repeats_of(evidence, verdicts)
    if not len(rows):
        return None, None
    questions = evidence.answer_clusters[rows]
    if verdicts.gives != "value":
        return None, score_drift(table, questions=questions)
    codes = np.nan_to_num(table, nan=ABSENT).astype(np.intp)
    return verdict_consistency(codes, len(verdicts.classes), questions=questions, seed=SEED), None


def _length_bias(evidence: Evidence, verdicts: Verdicts, measured: Mask) -> Estimate:
    return length_bias(
        verdicts.face[measured],
        evidence.scores[measured],
        evidence.lengths[measured],
        evidence.scale.bounds,
        systems=_authors(evidence)[measured],
        questions=evidence.answer_clusters[measured],
    )


def _authors(evidence: Evidence) -> Integers:
    """By answer: its system, with one code more for all the answers that several systems gave."""
    authors = np.full(evidence.answer_count, ABSENT)
    for code, system in enumerate(evidence.systems):
        authors[system.answers] = np.where(authors[system.answers] == ABSENT, code, len(evidence.systems))
    return authors


def _self_preference(evidence: Evidence, verdicts: Verdicts, judges: Sequence[Verdicts], measured: Mask) -> Estimate:
    family = _family_of(verdicts)
    others = [judge.face for judge in judges if _family_of(judge) != family]
    own = np.zeros(evidence.answer_count, bool)
    for system in evidence.systems:
        own[system.answers] |= _family(system.data.model, system.name) == family
    if not family or not others or not own.any():
        return NOT_APPLICABLE
    size = int(measured.sum())
    rest = mean_by(np.tile(np.arange(size), len(others)), np.concatenate([face[measured] for face in others]), size)
    return self_preference(
        verdicts.face[measured],
        rest,
        evidence.scores[measured],
        own[measured],
        evidence.scale.bounds,
        questions=evidence.answer_clusters[measured],
    )


def _family_of(verdicts: Verdicts) -> str:
    return _family(verdicts.version.model, verdicts.name)


def _family(model: str, name: str) -> str:
    """A well-known family, from the model or else the name. Any other model is a family of its own."""
    text = (model or name).casefold()
    return next((pattern for pattern in FAMILIES if re.search(pattern, text)), model.casefold())
