"""`learned`: a logistic regression on an answer's words and, if asked, on other judges' verdicts."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotate.db import background
from annotate.models import Criterion
from judges.models import Judge, JudgeVersion
from judges.versions import logistic, open_half, thresholds
from judges.versions.members import MemberVerdicts, member_names, member_verdicts, reads_verdicts, versions_in_use
from kappadesk.errors import ConflictError, InputError
from kappadesk.evaluators.base import Case, Evaluator, Judgement, Setting
from kappadesk.evaluators.combining import is_scored, learned_features, learned_judgement
from kappadesk.evaluators.lexical import WORD_MATCHING
from kappadesk.stats.coefficients import label_kappa

MOST_EXAMPLES = 20_000  # a few dozen coefficients gain nothing from more
_TRUTHS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}

KIND = Evaluator(
    "learned",
    "Your own",
    gettext_noop("Learns from your labels, by the answer's words and, if you wish, other judges' verdicts."),
    reads_verdicts,
    gives="value",
    uses=("references", "contexts"),
    settings=(
        Setting(
            "lexical",
            True,
            gettext_noop("Lexical features"),
            gettext_noop("Read the answer's words and compare them with the reference."),
        ),
    ),
    learns=True,
    changes=(WORD_MATCHING,),
)


def candidates(project_id: int) -> dict[str, JudgeVersion]:
    """The judges that it may read, by name."""
    return {name: each for name, each in versions_in_use(project_id).items() if each.evaluator != KIND.name}


def checked_settings(judge: Judge, given: Mapping[str, Any]) -> dict[str, Any]:
    """Members that `trained` has pinned stay pinned, since the coefficients belong to those versions."""
    listed = given.get("members", [])
    if isinstance(listed, list) and all(isinstance(each, dict) for each in listed):
        return _settings(given, listed)
    return _pinned(judge.project_id, given)[0]


def trained(criterion: Criterion, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a config that has learned from the open half as it stands. Keep it out of transactions."""
    settings, read = _pinned(criterion.project_id, settings)
    examples = open_half.training_examples(criterion)[:MOST_EXAMPLES]
    thresholds.check_fittable(criterion.scale, examples)
    draft = JudgeVersion(judge=Judge(project_id=criterion.project_id), settings=settings)
    said = member_verdicts(draft, [example.answer_id for example in examples])
    known = [example for example in examples if None not in said[example.answer_id].values()]
    if len(known) < thresholds.FEWEST_EXAMPLES:
        message = _("Too few labelled answers have a verdict from each of %(names)s. Run them first.")
        raise ConflictError(message % {"names": ", ".join(version.judge.name for version in read)})
    verdicts = [verdict for example in known for verdict in said[example.answer_id].values()]
    if not settings["lexical"] and len(read) == 1 and not any(verdict.value for verdict in verdicts):
        scores = {each.answer_id: each.score for each in verdicts if is_scored(each) and each.score is not None}
        fitted = thresholds.fit(criterion.scale, known, scores)
    else:
        fitted = _fit(criterion, known, said, settings["lexical"])
    tuned_on = open_half.questions_in_view(criterion, *(version.tuned_on for version in read))
    return {"settings": settings, "fitted": fitted, "tuned": True, "tuned_on": tuned_on}


def must_keep(version: JudgeVersion | None) -> bool:
    """One that came in a file runs as it is, until this project has labels enough to train it again."""
    examples = open_half.training_examples(version.judge.criterion) if version else []
    return version is not None and len(examples) < thresholds.FEWEST_EXAMPLES


def combine(version: JudgeVersion, cases: Mapping[int, Case]) -> list[Judgement]:
    judgements = []
    for pk, said in member_verdicts(version, cases).items():
        background.give_way()
        judgements.append(learned_judgement(cases[pk], said, version.settings["lexical"], version.fitted))
    return judgements


def _fit(
    criterion: Criterion, examples: list[open_half.TrainingExample], said: dict[int, MemberVerdicts], lexical: bool
) -> dict[str, Any]:
    thresholds.check_fittable(criterion.scale, examples)
    cases = {
        pk: Case(answer.question.text, answer.text, answer.question.references, answer.contexts)
        for pk, answer in open_half.answers_of(examples).items()
    }
    rows = []
    for example in examples:
        background.give_way()
        rows.append(learned_features(cases[example.answer_id], said[example.answer_id], lexical))
    if not any(rows):
        raise ConflictError(_("Those judges have given no verdict on a labelled answer."))
    classes = [example.merged for example in examples]
    model, held_out = logistic.fit(rows, classes, [example.question for example in examples])
    kappa = round(label_kappa(classes, held_out, criterion.scale.distance) or 0, 4)
    return {"regression": model, "labels": len(examples), "cross_validated_kappa": kappa}


def _pinned(project_id: int, given: Mapping[str, Any]) -> tuple[dict[str, Any], list[JudgeVersion]]:
    names, known = member_names(given), candidates(project_id)
    if unknown := [name for name in names if name not in known]:
        message = _("“learned” cannot read “%(name)s”. It can read: %(names)s.")
        raise InputError(message % {"name": unknown[0], "names": ", ".join(known) or "–"})
    pins = [{"judge": name, "version": known[name].number} for name in names]
    return _settings(given, pins), [known[name] for name in names]


def _settings(given: Mapping[str, Any], pins: list[dict[str, Any]]) -> dict[str, Any]:
    if unknown := given.keys() - {"members", "lexical"}:
        raise InputError(_("“learned” has no setting “%(name)s”. It has: members, lexical.") % {"name": min(unknown)})
    lexical = _TRUTHS.get(str(given.get("lexical", True)).strip().lower())
    if lexical is None:
        raise InputError(_("The setting “lexical” must be true or false."))
    if not (lexical or pins):
        raise InputError(_("Without the answer's words, “learned” needs at least one judge to read."))
    return {"lexical": lexical, **({"members": pins} if pins else {})}
