"""Takes back what an undone import did to the project's settings and rubric."""

from dataclasses import asdict
from typing import Any

from django.apps import apps
from django.utils.translation import gettext as _

from annotate.accounts.audit_wording import detail_title
from annotate.data.provenance import Kind, plain
from annotate.models import Criterion, EarlierGuidelines, Gold, Label, Project, Provenance, Question
from judges.models import JudgeVersion, Verdict
from kappadesk.rubrics.scale import GRADE
from kappadesk.site.data.removal.history import History
from kappadesk.site.data.removal.plan import Plan, Values

_WORDING = ("unit", "question", "options")
_GUIDELINES = ("guidelines", "guidelines_version", "excluded_before_guidelines")


def undo(history: History) -> None:
    """Call last: what can be taken back depends on which rows stay."""
    edits = [edit for _batch, _pk, edit in history.entries(Kind.EDIT, Project, [history.undone])]
    deleted = [edit for edit in edits if edit["model"] == Criterion._meta.label and edit["after"] is None]
    _restore_rubric(history, deleted)
    edits = [edit for edit in edits if edit not in deleted]
    if edits and not _pass_on_to_an_export(history, edits):
        _restore(history, edits)


def _restore(history: History, edits: list[Values]) -> None:
    plan, with_guidelines = history.plan, False
    records = plan.project.provenance.filter(kind=Kind.EDIT, batch__in=history.later)
    in_order = sorted(records, key=lambda record: history.place[record.batch_id or 0])
    later = [edit for record in in_order for _pk, edit in record.entries]
    for edit in edits:
        table = apps.get_model(edit["model"])
        followers = [each for each in later if (each["model"], each["id"]) == (edit["model"], edit["id"])]
        if table == Project:
            with_guidelines = _restore_settings(plan, edit, followers)
        elif table == EarlierGuidelines:
            if with_guidelines:
                plan.remove(EarlierGuidelines, [edit["id"]])
                plan.added[EarlierGuidelines] += [_without_id(edit["before"])] if edit["before"] else []
        elif followers and followers[0]["before"] == edit["after"]:
            followers[0]["before"] = edit["before"]
        elif edit["before"]:
            _restore_wording(plan, edit["before"], edit["after"])
    for record in in_order:
        plan.change(Provenance, record.pk, entries=record.entries)


def _pass_on_to_an_export(history: History, edits: list[Values]) -> bool:
    """If an export came next, it would have found the project blank, and given its own settings."""
    plan, settings = history.plan, edits[0]
    exports = list(history.entries(Kind.GIVEN, Project, history.later[:1]))
    if not exports or "guidelines" not in settings["set"]:
        return False
    heir, _pk, given = exports[0]
    stored = plain(Project.objects.values().get(pk=plan.project.pk))
    unchanged = {name: value for name, value in given.items() if stored[name] == settings["after"].get(name)}
    plan.change(Project, plan.project.pk, **unchanged)
    _pass_on(plan, heir, [settings | {"after": settings["after"] | given}, *edits[1:]])
    return True


def _pass_on(plan: Plan, heir: int, edits: list[Values]) -> None:
    owners = {"project_id": plan.project.pk, "batch_id": heir, "kind": Kind.EDIT, "model": Project._meta.label}
    plan.added[Provenance].append(owners | {"entries": [(plan.project.pk, edit) for edit in edits]})


def _restore_settings(plan: Plan, edit: Values, followers: list[Values]) -> bool:
    """Leaves a setting that someone has changed since, or a later import set. Says if the guidelines are put back."""
    stored, restored = plain(Project.objects.values().get(pk=plan.project.pk)), {}
    has_questions = plan.project.questions.count() > len(plan.doomed[Question])
    versioned = Label.with_excluded.filter(criterion__project=plan.project, guidelines_version__isnull=False)
    kept = ["seed"] * has_questions  # their order is drawn
    in_use = any(not plan.goes(Label, pk) for pk in versioned.values_list("pk", flat=True))
    if in_use or any(stored[name] != edit["after"][name] for name in _GUIDELINES):
        kept += _GUIDELINES
    for name, before in edit["before"].items():
        after = edit["after"][name]
        follower = next((each for each in followers if name in each["set"]), None)
        if before == after or name in kept:
            continue
        if follower and follower["before"][name] == after:
            follower["before"][name] = before
        elif not follower and stored[name] == after:
            restored[name] = before
    plan.change(Project, plan.project.pk, **restored)
    if restored:
        plan.notes.append(
            _("Settings that are put back: %(names)s.") % {"names": ", ".join(map(detail_title, restored))}
        )
    return "guidelines" not in kept


def _without_id(values: Values) -> Values:
    return {name: value for name, value in values.items() if name != "id"}


def _restore_wording(plan: Plan, before: Values, after: Values) -> None:
    criterion = Criterion.objects.filter(pk=after["id"]).first()
    if criterion is None or any(getattr(criterion, name) != after[name] for name in _WORDING):
        return
    columns = ("value", "rubric_version", "batch_id")
    labels = list(plan.afterwards(Label, "criterion_id", [criterion.pk], *columns))
    versions = list(JudgeVersion.objects.filter(judge__criterion=criterion))
    graded = [
        *labels,
        *plan.afterwards(Gold, "criterion_id", [criterion.pk], "value"),
        *plan.afterwards(Verdict, "version_id", [version.pk for version in versions], "value"),
    ]
    added = {option["value"] for option in after["options"]} - {option["value"] for option in before["options"]}
    if any(row["value"] in added for row in graded) or (graded and not _keeps_meaning(before, after)):
        message = _("“%(name)s” keeps the options that this import gave it, since they are in use.")
        plan.notes.append(message % {"name": criterion.name})
        return
    values: dict[str, Any] = {name: before[name] for name in _WORDING}
    newer = [row for row in labels if row["rubric_version"] > before["version"]]
    seen_by_judge = any(version.rubric_version > before["version"] for version in versions)
    if seen_by_judge or any(row["batch_id"] is None for row in newer):  # the record of what they saw must stay
        seen = {"version": criterion.version} | {name: after[name] for name in _WORDING}
        values |= {"version": criterion.version + 1, "earlier_versions": [*criterion.earlier_versions, seen]}
    else:
        values |= {name: before[name] for name in ("version", "earlier_versions")}
        for row in newer:
            row["rubric_version"] = before["version"]
            if "id" in row:
                plan.change(Label, row["id"], rubric_version=before["version"])
    plan.change(Criterion, criterion.pk, **values)
    plan.notes.append(_("“%(name)s” gets its earlier wording back.") % {"name": criterion.name})


def _keeps_meaning(before: Values, after: Values) -> bool:
    """An import can give an unused criterion another scale altogether."""
    meanings = [
        {(each["value"], each["score"], each["merges_into"]) for each in side["options"]} for side in (before, after)
    ]
    return before["unit"] == after["unit"] and meanings[0] <= meanings[1]


def _restore_rubric(history: History, deleted: list[Values]) -> None:
    """Where the import replaced a blank project's rubric, that comes back, unless the new one stays in use."""
    plan = history.plan
    staying = [criterion for criterion in plan.project.criteria.all() if not plan.goes(Criterion, criterion.pk)]
    if heirs := [plan.changes[Criterion][each.pk]["batch_id"] for each in staying if each.batch_id == history.undone]:
        if deleted and (heir := history.first(filter(None, heirs))):
            _pass_on(plan, heir, deleted)
        return
    names = {criterion.name.casefold() for criterion in staying}
    for edit in deleted:
        if edit["before"]["name"].casefold() not in names:
            plan.added[Criterion].append(_without_id(edit["before"]) | {"batch_id": None})
    if not staying and not deleted:  # release 0.1.0 did not record what it replaced
        wording = {"unit": GRADE.unit, "question": GRADE.question, "options": list(map(asdict, GRADE.options))}
        plan.added[Criterion].append({"project_id": plan.project.pk, "name": GRADE.name, **wording})
