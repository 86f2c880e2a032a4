"""The rubric of an import, and the `project` key that an export carries on its first row."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from annotate.data import portable
from annotate.data.session import Session
from annotate.data.summary import RowError
from annotate.models import Criterion, EarlierGuidelines, Project, Provenance, Rater, System
from annotate.projects.lifecycle import change_project
from annotate.projects.rubric import is_used, save_criteria
from annotate.queues import planning
from kappadesk.errors import ConflictError
from kappadesk.formats.merging import check_format as check_format
from kappadesk.rubrics.files import parse_rubric
from kappadesk.rubrics.scale import Scale


def begin(session: Session, header: Mapping[str, Any]) -> None:
    """A project that is still blank takes on the rubric, and an export's seed and settings. Another keeps its own."""
    options, is_export = session.options, "seed" in header
    brings_rubric = "criteria" in header and (session.summary.created or "format" in header)
    settings, is_restored = {}, False
    if (options.rubric or is_export or brings_rubric) and _is_blank(session.project):
        if scales := options.rubric or (parse_rubric(header) if "criteria" in header else []):
            _replace_criteria(session, scales, {} if options.rubric else header)
        if is_export:
            session.seed, is_restored = portable.name_in(header, "seed"), True
            for given in portable.entries(header, "settings"):
                settings = portable.typed(Project, given, portable.SETTINGS)
    elif options.rubric:
        _edit_criteria(session, options.rubric)
    if is_export and not is_restored:
        _record_unused_settings(session, header)
    if options.overlap is not None:
        settings["labels_wanted"] = options.overlap
    if settings:
        if not session.summary.created:
            differing = (getattr(session.project, name) != value for name, value in settings.items())
            session.summary.overwritten["settings"] = sum(differing)
        session.provenance.settings_named.update(settings)
        _try_now(lambda: _save_settings(session, settings))
        session.on_completion.append(lambda: _save_settings(session, settings))
    if is_restored:
        _restore_history(session, header)
    if session.seed != session.project.seed:
        session.on_completion.append(lambda: Project.objects.filter(pk=session.project.pk).update(seed=session.seed))


def _record_unused_settings(session: Session, header: Mapping[str, Any]) -> None:
    """The export would have given them, but for an earlier import that may be undone."""
    with suppress(RowError):
        for given in portable.entries(header, "settings"):
            unused = portable.typed(Project, given, portable.SETTINGS)
            session.provenance.note(Provenance.Kind.GIVEN, Project, session.project.pk, unused)


def add(session: Session, header: Mapping[str, Any]) -> None:
    """Adds the criteria, raters and systems that the project lacks, in the export's order."""
    for scale in parse_rubric(header) if "criteria" in header else []:
        known = session.criteria.get(scale.name.casefold())
        if known is None:
            session.criteria[scale.name.casefold()] = _hidden_criterion(session, scale, scale.name, header)
        elif _clash(known.scale, scale):
            message = _("the file's criterion “%(name)s” has other scores than the project's. Use a new project")
            raise RowError(message % {"name": scale.name})
        else:
            session.provenance.uses(Criterion, known.pk)
    session.tags.read_header(header, session.criteria)
    for rater in portable.entries(header, "annotators"):
        session.rater_id(portable.name_in(rater, "name"), **portable.typed(Rater, rater, portable.RATER[1:]))
    for system in portable.entries(header, "systems"):
        fields = portable.typed(System, system, portable.SYSTEM[1:] + portable.SYSTEM_STATE)
        session.system(portable.name_in(system, "name"), **fields)
    if not session.guidelines_versions:
        ours = [*session.project.earlier_guidelines.values_list("text", flat=True), session.project.guidelines]
        theirs = [*portable.entries(header, "earlier_guidelines")]
        theirs += [{"text": given.get("guidelines")} for given in portable.entries(header, "settings")]
        pairs = enumerate(zip(ours, theirs, strict=False), 1)
        session.guidelines_versions = {version for version, (text, entry) in pairs if text == entry.get("text")}


def _restore_history(session: Session, header: Mapping[str, Any]) -> None:
    """The export's versions of the guidelines, and its exclusions, take the place of a blank project's."""
    earlier = [
        EarlierGuidelines(
            project=session.project,
            **portable.typed(EarlierGuidelines, entry, portable.EARLIER_GUIDELINES) | {"version": version},
        )
        for version, entry in enumerate(portable.entries(header, "earlier_guidelines"), 1)
    ]
    current = len(earlier) + 1
    session.guidelines_versions = set(range(1, current + 1))
    rules = {"excluded_before": None, "excluded_before_guidelines": 1}
    rules |= portable.typed(Project, header, portable.EXCLUSIONS)
    if rules["excluded_before_guidelines"] not in session.guidelines_versions:
        raise RowError(_("the export excludes labels by a version of the guidelines that it does not have"))

    def restore() -> None:
        session.project.earlier_guidelines.all().delete()
        EarlierGuidelines.objects.bulk_create(earlier)
        Project.objects.filter(pk=session.project.pk).update(guidelines_version=current, **rules)

    session.on_completion.append(restore)


def _clash(ours: Scale, theirs: Scale) -> bool:
    return ours.unit != theirs.unit or any(theirs.scores.get(value, n) != n for value, n in ours.scores.items())


def _is_blank(project: Project) -> bool:
    return not project.questions.exists() and not any(map(is_used, project.criteria.all()))


def _hidden_criterion(session: Session, scale: Scale, name: str, header: Mapping[str, Any]) -> Criterion:
    entry = next((entry for entry in portable.entries(header, "criteria") if entry.get("name") == scale.name), {})
    portable.entries(entry, "earlier_versions")
    criterion = Criterion.objects.create(
        project=session.project,
        batch=session.batch,
        name=name,
        unit=scale.unit,
        question=scale.question,
        options=[asdict(option) for option in scale.options],
        **portable.typed(Criterion, entry, portable.CRITERION),
    )
    criterion.name = scale.name
    return criterion


def _replace_criteria(session: Session, scales: Sequence[Scale], header: Mapping[str, Any]) -> None:
    """The new criteria go by other names until the old ones, which may have the same names, are deleted."""
    old = list(session.criteria.values())
    if not session.summary.created:
        session.summary.overwritten["criteria"] = sum(criterion.scale not in scales for criterion in old)
    new = [_hidden_criterion(session, scale, f" {session.batch.pk} {scale.name}", header) for scale in scales]
    session.criteria = {criterion.name.casefold(): criterion for criterion in new}

    def swap() -> None:
        if any(map(is_used, old)):
            raise ConflictError(_("The project's rubric came into use during the import. Import the files again."))
        Criterion.including_hidden.filter(pk__in=[criterion.pk for criterion in old]).delete()
        for criterion in new:
            Criterion.including_hidden.filter(pk=criterion.pk).update(name=criterion.name)
        session.project.queues.all().delete()
        planning.sync(session.project)

    session.on_completion.append(swap)


def _edit_criteria(session: Session, scales: Sequence[Scale]) -> None:
    edited = [scale for scale in scales if scale.name.casefold() in session.criteria]
    _try_now(lambda: save_criteria(session.project, edited))
    session.on_completion.append(lambda: save_criteria(session.project, edited))
    for scale in scales:
        if known := session.criteria.get(scale.name.casefold()):
            session.summary.overwritten["criteria"] += known.scale != replace(scale, name=known.name)
            session.provenance.uses(Criterion, known.pk)
            known.scale = scale
        else:
            session.criteria[scale.name.casefold()] = _hidden_criterion(session, scale, scale.name, {})


def _save_settings(session: Session, settings: dict[str, Any]) -> None:
    project = Project.objects.get(pk=session.project.pk)
    vars(project).update(settings)  # seeing no change, `change_project` leaves the recount to the end of the import
    change_project(project, **settings)


def _try_now(step: Callable[[], object]) -> None:
    """Lets a step that belongs to the end of the import fail at its start."""
    with transaction.atomic():
        step()
        transaction.set_rollback(True)
