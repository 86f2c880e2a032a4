"""Editing a judge beside its errors on the open half. Whatever is saved here is tuned, and is not yet in use."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from annotate.labels.parts import statements_of
from annotate.models import Answer
from annotate.web.filters import readable
from judges.models import Judge, JudgeVersion, Verdict
from judges.review.disagreements import LEAST_GAP, part_values
from judges.review.marks import Counts, character_counts
from judges.versions import configs, editing, open_half
from judges.versions.grading import check_runnable, evaluator_of, setup_of, takes_examples
from judges.versions.open_half import TrainingExample
from judges.versions.setting_titles import setting_title
from kappadesk.errors import ConflictError, InputError
from kappadesk.formats.judge_file import MOST_EXAMPLES as MOST_EXAMPLES
from kappadesk.rubrics.scale import Scale
from kappadesk.stats.characters import kappa_of
from kappadesk.stats.coefficients import label_kappa


@dataclass(frozen=True, slots=True)
class Prediction:
    """A training example, with what a version said of it."""

    item: TrainingExample
    value: str  # empty for a score, and for a failure
    score: float | None
    confidence: float | None
    right: bool
    characters: Counts | None = None  # on a criterion of marked words


@dataclass(frozen=True)
class Changes:
    """From a parent to its child, on the training examples that both have judged."""

    compared: int
    fixed: list[Prediction]
    broke: list[Prediction]


def working_version(judge: Judge) -> JudgeVersion:
    """The latest draft, or else the version in use."""
    drafts = judge.versions.filter(tuned=True, number__gt=judge.current.number if judge.current else 0)
    version = drafts.last() or judge.current or judge.versions.last()
    if version is None:
        raise ConflictError(_("The judge has no such version."))
    return version


def save(version: JudgeVersion, *, note: str = "", **changes: Any) -> JudgeVersion:
    """A child of `version`, or the version itself if nothing differs. `changes` are fields of a JudgeConfig."""
    judge = version.judge
    if evaluator_of(version) is None:
        check_runnable(version)
    config = editing.revised(version, **changes)
    if editing.checked_config(judge, config) == configs.under_present_rules(judge, editing.config_of(version)):
        return version
    return editing.add_version(judge, editing.as_tuned(judge, config), parent=version, note=note, make_current=False)


def add_example(version: JudgeVersion, answer: Answer, part: str = "") -> JudgeVersion:
    judge = version.judge
    if not takes_examples(version):
        raise InputError(_("“%(name)s” has no prompt to put an example in.") % {"name": judge.name})
    if answer.question.sealed:
        raise ConflictError(_("This answer is in the sealed half, which tests the judge. It cannot be an example."))
    items = open_half.training_examples(judge.criterion)
    item = next((each for each in items if (each.answer_id, each.part) == (answer.pk, part)), None)
    if item is None:
        raise ConflictError(_("People have not agreed on a label for this answer. Settle it first."))
    example = example_of(judge.criterion.scale, item, answer, open_half.notes_of(judge))
    others = [each for each in version.examples if not is_example_of(each, answer, part)]
    if example in version.examples:
        return version
    if len(others) >= MOST_EXAMPLES:
        raise ConflictError(_("A judge can have %(most)s examples. Remove one first.") % {"most": MOST_EXAMPLES})
    return save(version, examples=[*others, example])


def example_of(scale: Scale, item: TrainingExample, answer: Answer, notes: Mapping[int, list[str]]) -> dict[str, Any]:
    asked = answer.question
    optional = {
        "references": asked.references,
        "contexts": answer.contexts,
        "history": asked.history,
        "meta": {"query_time": asked.meta["query_time"]} if asked.meta.get("query_time") else {},
        "statements": statements_of(answer) if scale.unit in ("statement", "citation") else None,
        "part": item.part,
        "reason": next(iter(notes.get(answer.pk, ())), ""),
    }
    given = {name: value for name, value in optional.items() if value}
    return {"question": asked.text, "answer": answer.text, "value": item.value, **given}


def is_example_of(example: Mapping[str, Any], answer: Answer, part: str) -> bool:
    shown = example.get("question"), example.get("answer"), example.get("contexts", []), example.get("part", "")
    return shown == (answer.question.text, answer.text, answer.contexts, part)


def predictions(version: JudgeVersion, items: list[TrainingExample]) -> list[Prediction]:
    """For the training examples that the version has judged. A failure is not right, nor are marks on other words."""
    scale = version.judge.criterion.scale
    more = () if scale.unit == "answer" else ("detail",)
    verdicts = open_half.verdicts_on(version, (item.answer_id for item in items), *more)
    counted = character_counts(version.judge.criterion, verdicts, reviewed=True) if scale.unit == "span" else {}
    predicted = []
    for item in items:
        verdict = verdicts.get(item.answer_id)
        if verdict is None or verdict.status == Verdict.Status.NOT_APPLICABLE:
            continue
        value = part_values(verdict.detail, scale.name).get(item.part, "") if item.part else verdict.value
        right = scale.merge(value) == item.merged if value else _is_near(scale, verdict.score, item.value)
        if (counts := counted.get(item.answer_id)) and counts.far_apart:
            right = False
        predicted.append(Prediction(item, value, verdict.score, verdict.confidence, right, counts))
    return predicted


def unjudged(version: JudgeVersion, answers: list[int]) -> list[int]:
    """The answers on which the version has no verdict, or a failed one."""
    given = open_half.verdicts_on(version, answers)
    return [pk for pk in answers if pk not in given or given[pk].status == "failed"]


def errors_in(predicted: Iterable[Prediction]) -> list[Prediction]:
    """The most confident first."""
    return sorted((each for each in predicted if not each.right), key=lambda each: -(each.confidence or 0))


def open_kappa(scale: Scale, predicted: Iterable[Prediction]) -> float | None:
    graded = [each for each in predicted if each.value]
    if scale.unit == "span":
        return kappa_of([each.characters for each in graded if each.characters])
    people, said = [each.item.merged for each in graded], [scale.merge(each.value) for each in graded]
    return label_kappa(people, said, scale.distance)


def changes_from(before: list[Prediction], after: list[Prediction]) -> Changes:
    was_right = {each.item: each.right for each in before}
    both = [each for each in after if each.item in was_right]
    moved = [each for each in both if each.right != was_right[each.item]]
    return Changes(len(both), [each for each in moved if each.right], [each for each in moved if not each.right])


def prompt_of(version: JudgeVersion) -> str:
    kind = evaluator_of(version)
    return version.prompt or (kind.default_prompt(setup_of(version)) if kind and kind.default_prompt else "")


def differences(version: JudgeVersion) -> list[tuple[str, str]]:
    """A diff from its parent: the lines that differ and those around them, each after "+", "-" or " "."""
    lines = list(difflib.unified_diff(_as_lines(version.parent or version), _as_lines(version), n=1, lineterm=""))[2:]
    return [(line[0], line[1:]) for line in lines if not line.startswith("@@") and line[1:].strip()]


def _as_lines(version: JudgeVersion) -> list[str]:
    facts = {_("Model"): version.model, _("Endpoint"): getattr(version.endpoint, "name", "")}
    facts |= {setting_title(version, name): value for name, value in version.settings.items()}
    facts |= {_("Labels"): version.fitted.get("labels", "")}
    return [
        *(f"{name}: {readable(value)}" for name, value in facts.items() if value != ""),
        *(f"{each['value']} ≥ {each['from']:.3g}" for each in version.fitted.get("thresholds", ())),
        "",
        *prompt_of(version).splitlines(),
        "",
        *(
            _("Example: “%(answer)s” is %(value)s") % {"answer": each["answer"][:120], "value": each["value"]}
            for each in version.examples
        ),
    ]


def _is_near(scale: Scale, score: float | None, label: str) -> bool:
    return score is not None and label in scale.scores and abs(score - scale.share(scale.scores[label])) <= LEAST_GAP
