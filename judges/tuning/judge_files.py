"""A judge as one JSON file, which another project imports. There it is unmeasured until it has labels."""

import json
from dataclasses import asdict
from typing import IO, Annotated, Any, Literal, Self

from django.db import transaction
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field, ValidationError, model_validator

from annotate.accounts import audit
from annotate.labels.criteria import find_criterion
from annotate.models import Criterion, Project, User
from judges.models import Endpoint, JudgeVersion
from judges.reports.loading import load_evidence, load_verdicts
from judges.runs.jobs import storable_json
from judges.tuning import workbench
from judges.versions import editing, open_half, sealed_access
from judges.versions.grading import evaluator_of, members_of
from kappadesk import identity
from kappadesk.errors import ConflictError, InputError
from kappadesk.report.agreement import headline_agreement

MOST_BYTES = 20_000_000

Number = Annotated[float, Field(ge=-1e9, le=1e9)]


class Regression(BaseModel):
    classes: list[str] = Field(min_length=2)
    intercepts: list[Number]
    weights: dict[str, list[Number]]

    @model_validator(mode="after")
    def one_number_per_class(self) -> Self:
        if any(len(row) != len(self.classes) for row in (self.intercepts, *self.weights.values())):
            raise ValueError("each feature needs one number per class")
        return self


class Threshold(BaseModel):
    value: str
    lowest: float = Field(alias="from", ge=0, le=1)


class Fitted(BaseModel):
    regression: Regression
    thresholds: list[Threshold] | None = Field(None, min_length=1)
    labels: int


class Statement(BaseModel, extra="allow"):
    text: str


class Example(BaseModel):
    question: str
    answer: str
    value: str
    reason: str = ""
    part: str = ""
    references: list[str] = []
    contexts: list[str] = []
    history: list[dict[str, str]] = []
    meta: dict[str, Any] = {}
    statements: list[Statement] | None = None


class JudgeFile(BaseModel):
    kappadesk_judge: Literal[1]
    name: str
    evaluator: str
    revision: int = Field(1, ge=1)  # of the evaluator's rules, when it was made
    criterion: str
    unit: str
    values: list[str]
    model: str = ""
    prompt: str = ""
    settings: dict[str, str | bool | int | float] = {}
    examples: list[Example] = Field([], max_length=workbench.MOST_EXAMPLES)
    fitted: Fitted | None = None
    tuned: bool = False
    tuned_on: dict[str, str] = {}  # from a question's digest to that of its text, as ids differ between projects
    measured: dict[str, Any] = {}  # for the reader: it is never taken as evidence


def export_judge(version: JudgeVersion, by: User | None = None) -> bytes:
    """It holds no endpoint and no key. Its examples are the project's own answers."""
    judge, names = version.judge, {"name": version.judge.name}
    if evaluator_of(version) is None:
        raise ConflictError(_("The verdicts of “%(name)s” were imported, so there is no judge to export.") % names)
    if members_of(version):
        raise ConflictError(_("“%(name)s” reads other judges' verdicts, so it cannot travel alone.") % names)
    evidence = load_evidence(judge.criterion)
    verdicts = load_verdicts(evidence, version)
    agreement = headline_agreement(evidence, verdicts)
    if agreement.value is not None:
        sealed_access.count_use(version)
    texts = _text_digests(judge.project, version.tuned_on)
    data = {
        "kappadesk_judge": 1,
        "name": judge.name,
        "evaluator": version.evaluator,
        "revision": version.revision,
        "criterion": judge.criterion.name,
        "unit": judge.criterion.unit,
        "values": judge.criterion.scale.values,
        "model": version.model,
        "prompt": workbench.prompt_of(version),
        "settings": version.settings,
        "examples": version.examples,
        "fitted": version.fitted or None,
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
        "tuned": verdicts.tuned,
        "tuned_on": {digest: texts.get(digest, "") for digest in version.tuned_on},
    }
    audit.record(by, judge.project, "judge-exported", name=judge.name, version=version.number)
    return json.dumps(data, ensure_ascii=False, indent=2).encode() + b"\n"


def read_judge(file: IO[bytes]) -> JudgeFile:
    content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise InputError(_("A judge's file has at most %(most)s MB.") % {"most": MOST_BYTES // 1_000_000})
    try:
        data = storable_json(json.loads(content))
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict) or "kappadesk_judge" not in data:
        raise InputError(_("This is not a judge's file. One is made with “Export” on a judge's workbench."))
    try:
        return JudgeFile.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        where = {"field": ".".join(map(str, first["loc"])), "problem": first["msg"]}
        raise InputError(_("The judge's file is damaged at “%(field)s”: %(problem)s.") % where) from None


def import_judge(
    project: Project, file: JudgeFile, *, name: str = "", criterion: str = "", endpoint: Endpoint | None = None
) -> JudgeVersion:
    kind = editing.find_kind(file.evaluator)
    if "members" in file.settings or kind.needs_members:
        raise InputError(_("“%(name)s” reads other judges' verdicts, so it cannot travel alone.") % {"name": file.name})
    if kind.learns and (file.fitted is None or file.fitted.thresholds):
        raise InputError(_("The judge's file lacks its coefficients."))
    judged = _criterion(project, file, criterion)
    config = {
        "endpoint": endpoint,
        "model": file.model,
        "prompt": file.prompt,
        "settings": file.settings,
        "examples": [example.model_dump(exclude_defaults=True) for example in file.examples],
        "fitted": file.fitted.model_dump(by_alias=True, exclude_none=True) if file.fitted else {},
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
