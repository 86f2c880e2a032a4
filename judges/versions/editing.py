"""Judges and their versions. A version never changes, so that a verdict always says how it was made."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from annotate.accounts import audit
from annotate.labels.criteria import find_criterion
from annotate.models import Criterion, Project, User
from judges.models import Judge, JudgeVersion, Run, Verdict
from judges.models.judges import RECORDED
from judges.versions import learned, sealed_access
from judges.versions.configs import JudgeConfig as JudgeConfig
from judges.versions.configs import config_of as config_of
from judges.versions.configs import under_present_rules, version_with
from judges.versions.grading import COMBINERS, KINDS
from judges.versions.halves import is_being_tuned
from judges.versions.members import members
from judges.versions.open_half import questions_in_view
from kappadesk.errors import ConflictError, InputError, NotFoundError
from kappadesk.evaluators.base import Evaluator, Setup
from kappadesk.evaluators.registry import EVALUATORS, checked_settings, criterion_problem
from kappadesk.evaluators.results import read_bounds, write_bounds
from kappadesk.functions.roles import PYTHON
from kappadesk.llm.embedders import with_embedding_model
from kappadesk.text.storable import storable

MAX_NAME = 100


def judge_named(project: Project, name: str) -> Judge | None:
    return project.judges.filter(name=storable(name).strip()).select_related("current", "criterion").first()


def save_judge(
    project: Project,
    evaluator: str,
    *,
    name: str = "",
    criterion: Criterion | None = None,
    trial: bool = False,
    **config: Any,
) -> JudgeVersion:
    """Makes the judge if it is new, and puts this version in use. `config` holds the fields of a JudgeConfig.

    A version that is saved for a `trial` takes no other's place.
    """
    learns = evaluator != PYTHON and find_kind(evaluator).learns
    name = storable(name).strip() or evaluator
    if len(name) > MAX_NAME or "," in name or not name.isprintable():
        raise InputError(_("A judge's name has up to %(most)s characters, and no comma.") % {"most": MAX_NAME})
    if learns and not config.get("fitted"):  # before the lock, as training takes seconds
        config |= learned.trained(judged_criterion(project, name, criterion), config.get("settings", {}))
    with transaction.atomic():
        project.lock_row()
        judge = judge_named(project, name)
        if judge is None:
            if Judge.including_hidden.filter(project=project, name=name).exists():
                raise ConflictError(_("An import is adding a judge “%(name)s”. Wait for it to end.") % {"name": name})
            judge = Judge.objects.create(
                project=project, name=name, criterion=criterion or criterion_for(project, name)
            )
        elif (criterion and criterion != judge.criterion) or not _may_become(judge, evaluator):
            raise ConflictError(_("There is already another judge “%(name)s”. Choose a new name.") % {"name": name})
        given = JudgeConfig(evaluator, **config)
        if evaluator == PYTHON and judge.current and judge.current.evaluator == PYTHON:
            given = revised(judge.current, settings=given.settings)  # an edit during tuning is tuned
        return add_version(judge, given, make_current=not (trial and judge.current) or judge.removed)


def add_judge(project: Project, evaluator: str, *, name: str = "", **others: Any) -> JudgeVersion:
    """As `save_judge`, but it refuses to change a judge that is there."""
    name = name.strip() or evaluator
    if judge_named(project, name):
        raise ConflictError(_("There is already another judge “%(name)s”. Choose a new name.") % {"name": name})
    return save_judge(project, evaluator, name=name, **others)


def criterion_for(project: Project, judge_name: str) -> Criterion:
    """The criterion of the judge's own name, or else the project's first."""
    try:
        return find_criterion(project, judge_name)
    except NotFoundError:
        return find_criterion(project)


def judged_criterion(project: Project, judge_name: str, chosen: Criterion | None = None) -> Criterion:
    """The criterion that a judge of this name has, or would get."""
    judge = judge_named(project, judge_name)
    return chosen or (judge.criterion if judge else criterion_for(project, judge_name))


def as_tuned(judge: Judge, config: JudgeConfig) -> JudgeConfig:
    return replace(config, tuned=True, tuned_on=questions_in_view(judge.criterion, config.tuned_on))


def revised(version: JudgeVersion, *, settings: Mapping[str, Any] | None = None, **changes: Any) -> JudgeConfig:
    """The version's config with some changes. What was fitted to its verdicts does not fit those of another."""
    before = under_present_rules(version.judge, config_of(version))
    after = _with_one_embedder(before, replace(before, settings={**before.settings, **(settings or {})}, **changes))
    same = checked_config(version.judge, after) == before
    if not same and (version.judge.errors_shown or is_being_tuned(version.judge)):  # the editor has seen its errors
        after = as_tuned(version.judge, after)
    return after if same or "fitted" in changes else replace(after, fitted={})


def _with_one_embedder(before: JudgeConfig, after: JudgeConfig) -> JudgeConfig:
    """A source of embeddings that is newly named takes the place of the one that was carried over."""
    kind = EVALUATORS.get(after.evaluator)
    if not (kind and kind.embeds):
        return after
    settings, model = dict(after.settings), after.model
    new = {name for name, value in settings.items() if value and value != before.settings.get(name)}
    if model != before.model and "embedding_model" not in new and settings.get("embedding_model") == before.model:
        settings["embedding_model"] = ""  # it was only following the model
    at_endpoint = "embedding_model" in new or (not kind.chat_calls and model not in ("", before.model))
    if at_endpoint and "local_model" not in new:
        settings["local_model"] = ""
    elif "local_model" in new and not at_endpoint:
        settings["embedding_model"], model = "", model if kind.chat_calls else ""
    return replace(after, settings=settings, model=model)


def add_version(
    judge: Judge, config: JudgeConfig, *, parent: JudgeVersion | None = None, note: str = "", make_current: bool = True
) -> JudgeVersion:
    """Returns the version that already has this config, if there is one, so that its verdicts are not paid twice."""
    if config.evaluator in KINDS and KINDS[config.evaluator].learns and not config.fitted:
        config = replace(config, **learned.trained(judge.criterion, config.settings))
    config = checked_config(judge, config)
    with transaction.atomic():
        version = version_with(judge, config, parent, note)
        if make_current:
            use_version(version)
    return version


def use_version(version: JudgeVersion) -> None:
    """Reports and review now show this version's verdicts. A removed judge comes back."""
    replaced = Run.objects.open().filter(version=version.judge.current_id or 0).exclude(version=version)
    for run in replaced.filter(state=Run.State.PAUSED):
        run.cancel()  # such as one that stopped on a mistyped model
    version.judge.current, version.judge.removed = version, False
    version.judge.save(update_fields=["current", "removed"])
    sealed_access.count_use(version)


def is_only_tried(version: JudgeVersion) -> bool:
    """Whether it is newer than the one in use, and has had only trials. Whoever then runs it means to use it."""
    current, options = version.judge.current, version.runs.values_list("options", flat=True)
    return bool(current and version.number > current.number and options and all(each.get("trial") for each in options))


def fall_back(tried: JudgeVersion, earlier: JudgeVersion | None) -> bool:
    """Uses the earlier version again if the model or function of the new one gave no verdict, as after a typo."""
    if earlier is None or earlier == tried or (tried.endpoint_id is None and tried.evaluator != PYTHON):
        return False
    scored = Verdict.objects.filter(status=Verdict.Status.SCORED)
    given = scored.filter(input_tokens__gt=0) if tried.endpoint_id else scored
    if given.filter(version=tried).exists() or not scored.filter(version=earlier).exists():
        return False
    earlier.judge = tried.judge
    use_version(earlier)
    return True


def remove_judge(judge: Judge, by: User | None) -> None:
    """Takes it out of lists and reports, and cancels its runs. Its verdicts stay."""
    judge.removed = True
    judge.save(update_fields=["removed"])
    audit.record(by, judge.project, "judge-removed", name=judge.name)
    for run in Run.objects.open().filter(version__judge=judge):
        run.cancel()


def restore_judge(judge: Judge) -> None:
    judge.removed = False
    judge.save(update_fields=["removed"])


def find_kind(name: str) -> Evaluator:
    if name not in KINDS:
        message = _("There is no evaluator “%(name)s”. The evaluators are: %(names)s.")
        raise NotFoundError(message % {"name": name, "names": ", ".join(KINDS)})
    return KINDS[name]


def default_prompt(kind: Evaluator, criterion: Criterion) -> str:
    if kind.default_prompt is None or criterion_problem(kind.name, criterion.scale):
        return ""
    return kind.default_prompt(Setup(criterion.scale, criterion.project.guidelines))


def checked_config(judge: Judge, config: JudgeConfig) -> JudgeConfig:
    """With defaults filled in, and without what the evaluator does not read."""
    if config.evaluator == RECORDED:
        return config
    if config.evaluator == PYTHON:
        return _function_config(judge, config)
    kind = find_kind(config.evaluator)
    if kind.name in COMBINERS:
        settings = COMBINERS[kind.name].checked_settings(judge, config.settings)
        for member in members(JudgeVersion(judge=judge, settings=settings)):
            if member.tuned or member.tuned_on:  # what it learned reaches whoever reads its verdicts
                config = replace(config, tuned=True, tuned_on=sorted({*config.tuned_on, *member.tuned_on}))
        return under_present_rules(judge, replace(config, endpoint=None, model="", prompt="", settings=settings))
    if problem := criterion_problem(kind.name, judge.criterion.scale):
        raise InputError(problem)
    prompt = storable(config.prompt).replace("\r\n", "\n")
    if kind.check:
        kind.check(prompt, _with_models(kind, config).settings, judge.criterion.scale)
    if kind.is_template:
        return replace(_with_models(kind, config), prompt=prompt, revision=kind.revision)
    prompt = prompt.strip()
    if prompt and kind.default_prompt is None:
        raise InputError(_("The prompt of “%(name)s” cannot be edited.") % {"name": kind.name})
    if prompt == default_prompt(kind, judge.criterion).replace("\r\n", "\n").strip():
        prompt = ""
    config = replace(_with_models(EVALUATORS[kind.name], config), prompt=prompt, revision=kind.revision)
    if kind.follows_rubric and not prompt:  # its own prompt is written from these
        return replace(config, guidelines=judge.project.guidelines, rubric_version=judge.criterion.version)
    return replace(config, guidelines="", rubric_version=1)


def _function_config(judge: Judge, config: JudgeConfig) -> JudgeConfig:
    if not judge.criterion.scale.whole:
        message = _("This needs a criterion about whole answers, and “%(name)s” is not one.")
        raise InputError(message % {"name": judge.criterion.name})
    settings = {name: storable(config.settings[name]) for name in ("function", "fingerprint", "arguments")}
    settings["scale"] = write_bounds(read_bounds(config.settings.get("scale", "")))
    return JudgeConfig(PYTHON, settings=settings, tuned=config.tuned, tuned_on=config.tuned_on)


def _with_models(kind: Evaluator, config: JudgeConfig) -> JudgeConfig:
    model = storable(config.model).strip() if kind.chat_calls or kind.embeds else ""
    given = {name: storable(value) if isinstance(value, str) else value for name, value in config.settings.items()}
    settings = checked_settings(kind.name, given)
    if kind.chat_calls and not (config.endpoint and model):
        raise InputError(_("“%(name)s” asks a model. Choose an endpoint and a model for it.") % {"name": kind.name})
    settings = with_embedding_model(kind, settings, model)
    if not kind.chat_calls:
        model = settings.get("embedding_model", "")
    if model and not config.endpoint:
        raise InputError(_("Choose the endpoint that serves “%(model)s”.") % {"model": model})
    return replace(config, endpoint=config.endpoint if model else None, model=model, settings=settings)


def _may_become(judge: Judge, evaluator: str) -> bool:
    """Imported verdicts are carried on only by the evaluator that they are named after."""
    before = judge.current.evaluator if judge.current else evaluator
    return before == evaluator or (before == RECORDED and judge.name == evaluator)
