"""Writes a stored judge as a file, and adds one from a file. An added one is unmeasured until it has labels."""

import json
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from annotate.accounts import audit
from annotate.labels.criteria import find_criterion
from annotate.models import Criterion, Project, User
from judges.models import Endpoint, JudgeVersion
from judges.models.judges import RECORDED
from judges.reports.loading import load_evidence, load_verdicts
from judges.tuning import workbench
from judges.versions import editing, open_half, sealed_access
from judges.versions.endpoints import capabilities_of
from judges.versions.grading import evaluator_of, members_of, setup_of, why_not_runnable
from kappadesk import identity
from kappadesk.errors import ConflictError, InputError
from kappadesk.evaluators.base import Judgement
from kappadesk.formats.judge_file import HumanScore, JudgeFile, human_score_of
from kappadesk.moved import forward
from kappadesk.report.agreement import headline_agreement
from kappadesk.report.evidence import Evidence
from kappadesk.report.human_scores import human_scores
from kappadesk.report.verdicts import Verdicts
from kappadesk.rubrics.files import rubric_data
from kappadesk.stats.estimate import Estimate

__getattr__ = forward(__name__)


def export_judge(version: JudgeVersion, by: User | None = None) -> bytes:
    """It holds no endpoint and no key. Its examples are the project's own answers."""
    judge, definition = version.judge, _definition(version)
    evidence = load_evidence(judge.criterion)
    verdicts = load_verdicts(evidence, version)
    agreement, scores = headline_agreement(evidence, verdicts), _shown_human_scores(version, evidence, verdicts)
    if agreement.value is not None:
        sealed_access.count_use(version)
    texts = _text_digests(judge.project, version.tuned_on)
    data = definition | {
        "measured": {
            "project": judge.project.name,
            "version": version.number,
            "spearman" if verdicts.gives == "score" else "kappa": asdict(agreement),
            "weighted": verdicts.gives != "score" and evidence.scale.ordered,
            "half": "sealed" if verdicts.tuned else "both",
            "random_sample": evidence.random_sample,
            "sealed_looks": judge.sealed_looks.count(),
            "reported_models": list(verdicts.reported_models),
        },
        "human_scores": [each.model_dump(by_alias=True, exclude_defaults=True) for each in scores],
        "tuned": verdicts.tuned,
        "tuned_on": {digest: texts.get(digest, "") for digest in version.tuned_on},
    }
    audit.record(by, judge.project, "judge-exported", name=judge.name, version=version.number)
    return json.dumps(data, ensure_ascii=False, indent=2).encode() + b"\n"


def human_score_for(version: JudgeVersion, judgement: Judgement) -> Estimate:
    """What an export made now would give this judgement."""
    evidence = load_evidence(version.judge.criterion)
    scores = _shown_human_scores(version, evidence, load_verdicts(evidence, version))
    return human_score_of(scores, judgement, evidence.scale)


def _shown_human_scores(version: JudgeVersion, evidence: Evidence, verdicts: Verdicts) -> list[HumanScore]:
    """A tuned version's come from the sealed half, so showing any counts as an access."""
    scores = human_scores(evidence, verdicts)
    if any(each.score.value is not None for each in scores):
        sealed_access.count_use(version)
    return scores


def _definition(version: JudgeVersion) -> dict[str, Any]:
    """What decides its verdicts, and its members'. Nothing here is measured on the sealed half."""
    judge, members = version.judge, members_of(version)
    if evaluator_of(version) is None:
        if version.evaluator != RECORDED:
            raise ConflictError(why_not_runnable(version))
        message = _("The verdicts of “%(name)s” were imported, so there is no judge to export.")
        raise ConflictError(message % {"name": judge.name})
    return {
        "kappadesk_judge": 2 if members else 1,
        "name": judge.name,
        "evaluator": version.evaluator,
        "revision": version.revision,
        "criterion": judge.criterion.name,
        "unit": judge.criterion.unit,
        "values": judge.criterion.scale.values,
        "rubric": rubric_data([setup_of(version).scale]),
        "model": version.model,
        "prompt": workbench.prompt_of(version),
        "guidelines": version.guidelines,
        "settings": {name: value for name, value in version.settings.items() if name != "members"},
        "examples": version.examples,
        "fitted": version.fitted or None,
        "requests": _requests(version.endpoint, version.model) if version.endpoint else {},
        "members": list(map(_definition, members)),
    }


def _requests(endpoint: Endpoint, model: str) -> dict[str, Any]:
    withheld = [name for name, value in endpoint.extra_body.items() if _holds_text(value)]
    return {
        "capabilities": capabilities_of(endpoint, model).to_json(),
        "extra_body": {name: value for name, value in endpoint.extra_body.items() if name not in withheld},
        "withheld": withheld,
    }


def _holds_text(value: Any) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return isinstance(value, str) or any(map(_holds_text, inner))


def import_judge(
    project: Project, file: JudgeFile, *, name: str = "", criterion: str = "", endpoint: Endpoint | None = None
) -> JudgeVersion:
    kind = editing.find_kind(file.evaluator)
    if file.members or "members" in file.settings or kind.needs_members:
        message = _("“%(name)s” reads other judges' verdicts. Import those one by one, and combine them here.")
        raise InputError(message % {"name": file.name})
    if kind.learns and (file.fitted is None or file.fitted.thresholds):
        raise InputError(_("The judge's file lacks its coefficients."))
    judged = _criterion(project, file, criterion)
    config = {
        "endpoint": endpoint,
        "model": file.model,
        "prompt": file.prompt,
        "settings": file.settings,
        "examples": file.example_values,
        "fitted": file.fitted_values,
        "tuned": file.tuned or bool(file.examples or file.fitted),  # the file may have been edited
        "tuned_on": _known_here(project, file),
    }
    with transaction.atomic():
        version = editing.add_judge(project, kind.name, name=name or file.name, criterion=judged, **config)
        version.note = ". ".join(filter(None, [_("Imported from a file"), changes_since(file)]))
        version.save(update_fields=["note"])
    return version


def changes_since(file: JudgeFile) -> str:
    """An imported judge has no verdicts here, so it starts under the present rules. This says how they differ."""
    kind = editing.find_kind(file.evaluator)
    if file.revision == kind.revision:
        return ""
    message = _("The file was made under other rules of “%(name)s”.") % {"name": kind.name}
    return " ".join([message, *map(_, kind.changes[file.revision - 1 :])])


def _criterion(project: Project, file: JudgeFile, chosen: str) -> Criterion:
    criterion = find_criterion(project, chosen) if chosen else editing.criterion_for(project, file.criterion)
    scale = criterion.scale
    if editing.find_kind(file.evaluator).gives == "score" and not file.fitted:
        return criterion
    spoken = {example.value for example in file.examples}
    if file.fitted:
        spoken |= {*file.fitted.regression.classes, *(each.value for each in file.fitted.thresholds or ())}
    if (set(file.values), file.unit) != (set(scale.values), scale.unit) or spoken - {*scale.values, *scale.classes}:
        message = _("The judge was made for “%(theirs)s” (%(values)s), and “%(ours)s” has other options.")
        raise InputError(message % {"theirs": file.criterion, "values": ", ".join(file.values), "ours": scale.name})
    return criterion


def _text_digests(project: Project, digests: list[str]) -> dict[str, str]:
    rows = project.questions.values_list("digest", "text", "history")
    return {
        digest: identity.question_digest("", text, history)
        for chunk in open_half.chunks(digests)
        for digest, text, history in rows.filter(digest__in=chunk)
    }


def _known_here(project: Project, file: JudgeFile) -> list[str]:
    """The questions that it learned from, by whatever ids they have here or may have when they are imported."""
    tuned_on = file.tuned_on
    if not (tuned_on or file.examples):
        return []
    shown = {identity.question_digest("", example.question, example.history) for example in file.examples}
    texts, found = {*tuned_on.values(), *shown} - {""}, set(tuned_on)
    for digest, text, history in project.questions.values_list("digest", "text", "history").iterator():
        if identity.question_digest("", text, history) in texts:
            found.add(digest)
        elif tuned_on.get(digest):
            found.remove(digest)  # the same id, for another question
    return sorted(found)
