"""The labelled answers on which a judge version and the people differ, the worst first."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from annotate.models import ConsensusLabel, Criterion, Label
from annotate.queues.votes import label_rows
from judges.models import JudgeVersion, Verdict
from judges.review.marks import marked_elsewhere
from judges.versions.halves import BOTH, in_half
from judges.versions.open_half import chunks, verdicts_on
from kappadesk.errors import InputError
from kappadesk.rubrics.consensus import gather, mean_score
from kappadesk.rubrics.scale import NO_PARTS, Scale
from kappadesk.text.storable import storable

FAILED = "failed"
LEAST_GAP = 0.25  # of the scale: a number that is nearer to the label is no disagreement

Parts = dict[str, dict[str, float]]  # by part: the weight of each value in its consensus label; several for a tie


@dataclass(frozen=True, slots=True)
class Disagreement:
    answer_id: int
    verdict_id: int
    position: int
    sealed: bool
    confidence: float | None
    gap: float | None  # 0 to 1: from a number to the label, or the share of parts that differ
    parts: tuple[str, ...]  # those that differ; "" is the whole answer
    tied: bool  # people are tied on it, and nobody has settled that


def disagreements(
    version: JudgeVersion,
    *,
    half: str = BOTH,
    human: str = "",
    verdict: str = "",
    criterion: Criterion | None = None,
    answer_id: int | None = None,
) -> list[Disagreement]:
    """Most confident first, or by the largest gap where the judge gives a number. Open ties come last.

    The label is the blind one, so settling with the verdict in view takes no answer off the list.
    `human` and `verdict` keep to one cell of the confusion matrix, which may be on its diagonal.
    `criterion` is for a judge that also marks the parts of a second one. Show them through `reveal_verdicts`.
    """
    criterion = criterion or version.judge.criterion
    scale = criterion.scale
    human = _checked(scale, human)
    verdict = FAILED if verdict == FAILED else _checked(scale, verdict)
    rows = in_half(ConsensusLabel.objects.filter(criterion=criterion).exclude(value=NO_PARTS), half)
    if answer_id:
        rows = rows.filter(answer=answer_id)
    if scale.unit == "answer" and not (human and verdict) and verdict != FAILED:
        rows = rows.exclude(_plainly_agrees(version))
    labelled, found = _labelled(criterion, rows), []
    verdicts = verdicts_on(version, labelled, "id", *(() if scale.unit == "answer" else ["detail"]))
    elsewhere = marked_elsewhere(criterion, verdicts) if scale.unit == "span" and not (human or verdict) else set()
    for pk, said in verdicts.items():
        position, sealed, labels = labelled[pk]
        parts, gap = _compare(scale, labels, said, human, verdict)
        if parts := ("",) if pk in elsewhere else parts:
            tied = gap is None and len({scale.merge(value) for value in labels[parts[0]]}) > 1
            found.append(Disagreement(pk, said.id, position, sealed, said.confidence, gap, parts, tied))
    return sorted(found, key=worst_first)


def part_values(detail: Any, criterion_name: str) -> dict[str, str]:
    """A verdict's value for each part. An imported detail can have any shape."""
    parts = detail.get("parts") if isinstance(detail, dict) else None
    values = parts.get(criterion_name) if isinstance(parts, dict) else None
    return {part: str(value) for part, value in values.items()} if isinstance(values, dict) else {}


def worst_first(found: Disagreement) -> tuple[Any, ...]:
    confidence = -1 if found.confidence is None else found.confidence
    return found.tied, -(found.gap or 0), -confidence, found.position, found.answer_id


def _checked(scale: Scale, text: str) -> str:
    value = scale.find(text, merged=True) if text else ""
    if value is None:
        message = _("“%(value)s” is not a value of %(criterion)s. Its values are: %(values)s.")
        allowed = ", ".join(dict.fromkeys(scale.values + scale.classes))
        raise InputError(message % {"value": storable(text[:80]), "criterion": scale.name, "values": allowed})
    return value


def _plainly_agrees(version: JudgeVersion) -> Exists:
    """Whether the verdict equals the consensus label. Most do, and need not be loaded."""
    same = Q(value=OuterRef("value")) | Q(value=OuterRef("merged"))
    return Exists(Verdict.objects.filter(same, ~Q(value=""), version=version, answer=OuterRef("answer"), repeat=0))


def _labelled(criterion: Criterion, rows: QuerySet[ConsensusLabel]) -> dict[int, tuple[int, bool, Parts]]:
    """By answer: its position, whether it is sealed, and its labels. Only a tie needs the votes to be read."""
    labelled: dict[int, tuple[int, bool, Parts]] = {}
    scale, tied = criterion.scale, set()
    fields = ("answer_id", "position", "answer__question__sealed", "part", "value", "merged")
    for pk, position, sealed, part, value, merged in rows.values_list(*fields):
        *_place, labels = labelled.setdefault(pk, (position, sealed, {}))
        if value and scale.merge(value) == merged:
            labels[part] = {value: 1}
        else:
            tied.add((pk, criterion.pk, part))
    for chunk in chunks(sorted({key[0] for key in tied})):
        for (pk, criterion_id, part), votes in gather(label_rows(Label.objects.filter(answer_id__in=chunk))).items():
            if (pk, criterion_id, part) in tied:
                labelled[pk][2][part] = votes.by_class(scale) or votes.after_review
    return labelled


def _compare(scale: Scale, labels: Parts, said: Any, human: str, verdict: str) -> tuple[tuple[str, ...], float | None]:
    """The parts to list, and the gap."""
    chosen = [part for part, weights in labels.items() if not human or any(_is(scale, v, human) for v in weights)]
    if said.status != Verdict.Status.SCORED:
        return tuple(chosen if said.status == verdict == FAILED else ()), None
    by_part = part_values(getattr(said, "detail", None), scale.name)
    values = by_part or ({"": said.value} if said.value and "" in labels else {})
    if not values:
        gap = _gap(scale, labels, said)
        return tuple(chosen if gap is not None and gap > LEAST_GAP and not verdict else ()), gap
    shared = [part for part in labels if part in values]
    differing = {part for part in shared if any(scale.merge(v) != scale.merge(values[part]) for v in labels[part])}
    listed = tuple(
        part
        for part in chosen
        if part in values and (not verdict or _is(scale, values[part], verdict))
        if (human and verdict) or part in differing
    )
    return listed, len(differing) / len(shared) if by_part and shared else None


def _is(scale: Scale, value: str, wanted: str) -> bool:
    return wanted in (value, scale.merge(value))


def _gap(scale: Scale, labels: Parts, said: Any) -> float | None:
    scores = [score for weights in labels.values() if (score := mean_score(weights, scale)) is not None]
    number = scale.share(scale.scores[said.value]) if said.score is None and said.value in scale.scores else said.score
    return abs(number - scale.share(fmean(scores))) if scores and number is not None else None
