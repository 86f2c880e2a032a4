"""Automatic alignment: from a version and the open half's labels to a new version. No sealed label is read here."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from judges.models import JudgeVersion, Verdict
from judges.tuning import rewriting, workbench
from judges.tuning.drafts import Draft, DraftRunner, OutOfCallsError
from judges.tuning.examples import choose_examples
from judges.versions import editing, learned, open_half, thresholds
from judges.versions.grading import COMBINERS, check_runnable, evaluator_of, takes_examples
from judges.versions.open_half import TrainingExample
from kappadesk.errors import ConflictError, InputError
from kappadesk.evaluators.base import Judgement

SETTINGS, EXAMPLES, PROMPT, THRESHOLDS, TRAINING = "settings", "examples", "prompt", "thresholds", "training"
LEAST_CALLS = 60
_SHARE_TO_CHECK = 6  # validating one draft takes at most this part of the budget
_MOST_TO_CHECK = 200
_COPIED = ("answer_id", "status", "score", "reason", "detail", "inputs_hash", "reported_model", "before_review")


def methods_for(version: JudgeVersion) -> list[str]:
    """Those that suit this judge, whether or not GEPA is installed."""
    kind = evaluator_of(version)
    if version.judge.criterion.unit != "answer":
        return []
    if kind and kind.learns:
        return [TRAINING]
    if takes_examples(version):
        return [EXAMPLES, PROMPT, SETTINGS] if _switches(version) else [EXAMPLES, PROMPT]
    if kind and not kind.is_template and version.evaluator not in COMBINERS:
        return [THRESHOLDS] if kind.gives == "score" else []
    first = version.verdicts.filter(status=Verdict.Status.SCORED).first()
    return [THRESHOLDS] if first and not first.value else []


def checked_methods(version: JudgeVersion, chosen: Iterable[str] = ()) -> list[str]:
    """Without a choice, all that suit the judge and are installed."""
    suited, chosen, names = methods_for(version), list(chosen), {"name": version.judge.name}
    if version.judge.criterion.unit != "answer":
        raise InputError(_("Automatic alignment needs a criterion about whole answers. Use the workbench."))
    if not suited:
        raise InputError(_("“%(name)s” has no prompt to change and no scores to cut. Try the judge “learned”.") % names)
    if set(chosen) - set(suited):
        raise InputError(_("“%(name)s” can be aligned by: %(methods)s.") % (names | {"methods": ", ".join(suited)}))
    if PROMPT in chosen and not rewriting.is_installed():
        raise InputError(_("Rewriting the instructions needs GEPA: pip install 'gepa<0.2'."))
    if version.judge.removed or evaluator_of(version):
        check_runnable(version)
    thresholds.check_fittable(version.judge.criterion.scale, open_half.training_examples(version.judge.criterion))
    return [each for each in suited if (each in chosen if chosen else each != PROMPT or rewriting.is_installed())]


def train_again(version: JudgeVersion) -> JudgeVersion:
    config = editing.JudgeConfig(version.evaluator, **learned.trained(version.judge.criterion, version.settings))
    return editing.add_version(version.judge, config, parent=version, make_current=False)


def fit_thresholds(version: JudgeVersion) -> JudgeVersion:
    """From the scores that the version has given. They are copied and graded, so none is paid for twice."""
    judge = version.judge
    if evaluator_of(version) is None or version.evaluator in COMBINERS:
        # Its verdicts come from elsewhere, so a judge of its own reads them, now and as more arrive.
        settings = {"members": [judge.name], "lexical": False}
        name = f"{judge.name.replace(',', ' ')[: editing.MAX_NAME - 7]}-graded"
        return editing.save_judge(
            judge.project, learned.KIND.name, name=name, criterion=judge.criterion, settings=settings
        )
    items = open_half.training_examples(judge.criterion)
    verdicts = open_half.verdicts_on(version, (item.answer_id for item in items))
    scores = {pk: each.score for pk, each in verdicts.items() if each.status == "scored" and each.score is not None}
    config = replace(editing.config_of(version), fitted=thresholds.fit(judge.criterion.scale, items, scores))
    fitted = editing.add_version(judge, editing.as_tuned(judge, config), parent=version, make_current=False)
    copy_scores(version, fitted)
    return fitted


def copy_scores(source: JudgeVersion, version: JudgeVersion) -> None:
    """For two versions that differ only in their thresholds."""
    settled = source.verdicts.filter(repeat=0, status__in=(Verdict.Status.SCORED, Verdict.Status.NOT_APPLICABLE))
    after = 0
    while rows := list(settled.filter(answer_id__gt=after).order_by("answer_id").values(*_COPIED)[:500]):
        copies = [Verdict(version=version, **_graded(version, row)) for row in rows]
        for copy in copies:
            copy.before_review = copy.before_review and _graded(version, copy.before_review)
        Verdict.objects.bulk_create(copies, ignore_conflicts=True)
        after = rows[-1]["answer_id"]


def improve_prompt(
    version: JudgeVersion, methods: Sequence[str], budget: int, key: str, report: Callable[[int], None]
) -> JudgeVersion:
    """Returns the version itself if no draft does better on the open answers of the validation set."""
    judge, notes, doubted = version.judge, open_half.notes_of(version.judge), open_half.doubted_answers(version.judge)
    items = [item for item in open_half.training_examples(judge.criterion) if item.answer_id not in doubted]
    train, validation = _split(version, items, set(notes), min(budget // _SHARE_TO_CHECK, _MOST_TO_CHECK))
    draft = start = Draft(workbench.prompt_of(version), version.examples, version.settings)
    with (
        closing(DraftRunner(version, start, train + validation, budget, key, report)) as runner,
        suppress(OutOfCallsError),
    ):
        for name in _switches(version) if SETTINGS in methods else ():
            flipped = replace(draft, settings={**draft.settings, name: not draft.settings[name]})
            tried_on = (
                train + validation if list(methods) == [SETTINGS] else validation
            )  # else calls are kept for the others
            draft = max(draft, flipped, key=lambda each: runner.agreement(each, tried_on))
        if EXAMPLES in methods:
            draft = choose_examples(
                runner, draft, train, validation, notes, budget * 3 // 5 if PROMPT in methods else budget
            )
        if PROMPT in methods:
            draft = rewriting.rewrite(runner, draft, train, validation, notes)
    if draft == start:
        return version
    prompt = version.prompt if draft.prompt == start.prompt else draft.prompt
    changes = {"prompt": prompt, "examples": list(draft.examples), "settings": draft.settings}
    return workbench.save(version, note=_("Aligned automatically"), **changes)


def _graded(version: JudgeVersion, verdict: dict[str, Any]) -> dict[str, Any]:
    said = thresholds.graded(version.fitted, Judgement(verdict["status"], score=verdict["score"]))
    return verdict | {"value": said.value, "confidence": said.confidence}


def _switches(version: JudgeVersion) -> list[str]:
    kind = evaluator_of(version)
    return [setting.name for setting in kind.settings if setting.tunable] if kind else []


def _split(
    version: JudgeVersion, items: list[TrainingExample], noted: set[int], most: int
) -> tuple[list[TrainingExample], list[TrainingExample]]:
    """Splits by question or conversation into a training set, which gets those with notes, and a validation set."""
    shown = {example.get("question") for example in version.examples}
    answers = open_half.answers_of(items[: 10 * _MOST_TO_CHECK])
    items = [item for item in items if item.answer_id in answers]
    taught = {each.question for each in items if answers[each.answer_id].question.text in shown}
    with_notes = {item.question for item in items if item.answer_id in noted}
    questions = [each for each in dict.fromkeys(item.question for item in items) if each not in taught]
    held_out = set(sorted(questions, key=with_notes.__contains__)[: len(questions) // 2])
    seen: Counter[str] = Counter()
    order = {}
    for item in items:  # each question's first answer before any second one, which would tell less
        seen[item.question] += 1
        order[item] = (item.answer_id not in noted, seen[item.question])
    items.sort(key=order.__getitem__)
    train, validation = (
        [each for each in items if (each.question in held_out) == wanted][:most] for wanted in (False, True)
    )
    if not (train and validation):
        raise ConflictError(_("Too few open answers are left to learn from. Label more answers."))
    return train, validation
