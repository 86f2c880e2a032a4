"""Forgetting questions: their rows go, and so do the copies of their text that other rows hold."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from django.conf import settings
from django.db import connection, models
from django.db.models import QuerySet
from django.db.models.functions import Cast
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from annotate.accounts import audit
from annotate.models import (
    Answer,
    AuditEntry,
    Batch,
    Flag,
    Gold,
    Label,
    Preference,
    Project,
    Provenance,
    Question,
    ReferenceEdit,
    RemovalStep,
    UploadPiece,
)
from judges.models import AcceptanceRecord, Cause, Draft, JudgeVersion, Memo, Run, Snapshot, StoredReport
from judges.tuning.acceptance_records import hashes_without
from kappadesk.errors import ConflictError, InputError, NotFoundError
from kappadesk.report.dataset import QUESTION_SHOWN
from kappadesk.site.data import uploads
from kappadesk.site.data.removal.plan import Plan, Table, pointers_to, rows_among

FORGOTTEN = "[forgotten]"
SHOWN = 3  # questions quoted, so that a mistyped id is noticed
SHORTEST_QUOTE = 12  # a shorter text, such as “Yes”, is in other prose by chance
# Fields, and keys within them, that rows and options are known by.
_KEPT = ("name", "slug", "seed", "criteria", "people", "value", "merges_into", "key", "kinds")
_TEXTS: dict[Table, tuple[str, ...]] = {
    Question: ("text", "references", "history", "passages", "drafted__evidence"),
    Answer: ("text", "contexts", "sources"),
    Label: ("note",),
    Flag: ("note",),
    Preference: ("note",),
    Cause: ("note",),
    Gold: ("explanation",),
    ReferenceEdit: ("before", "after", "note"),
}


def plan_forgetting(project: Project, ids: Sequence[str] = (), where: str = "") -> Plan:
    """Takes the questions' own ids, or `where`, which is KEY=VALUE of their `meta`."""
    if bool(ids) == bool(where):
        raise InputError(_("Give either the ids of questions, or one KEY=VALUE of their meta."))
    if project.runs.filter(kind=Run.Kind.TUNE, finished=None).exists():
        raise ConflictError(_("A judge is being tuned, and may copy these questions. Wait for it, or cancel it."))
    if Run.objects.open().filter(project=project, kind=Run.Kind.DRAFT).exists():
        raise ConflictError(_("Questions are being drafted already. Wait for that run, or cancel it."))
    key, _equals, value = (part.strip() for part in where.partition("="))
    chosen = _by_id(project, ids) if ids else _by_meta(project, key, value)
    # The log names neither the ids nor the value, which may be a person's address.
    plan = Plan(project, _("Forget questions"), "questions-forgotten", by=f"meta.{key}" if where else "id")
    plan.purge = True
    plan.remove(Question, chosen)
    first = project.questions.filter(pk__in=chosen[:SHOWN]).order_by("pk").values_list("text", flat=True)
    quoted = " ".join(f"“{Truncator(_one_line(text)).chars(100)}”" for text in first)
    plan.notes.append(_("Among the questions: %(texts)s") % {"texts": quoted})
    _remove_drafts(plan)
    _remove_copies(plan, value)
    plan.remove(Memo, Memo.objects.filter(version__judge__project=project).values_list("pk", flat=True))
    for pk, hashes in hashes_without(project, plan.doomed[Answer]):  # a hash would confirm a guess of the text
        plan.change(AcceptanceRecord, pk, answer_hashes=hashes)
    _clear_imports(plan)
    plan.out_of_reach += _out_of_reach(plan)
    return plan


def _by_id(project: Project, ids: Sequence[str]) -> list[int]:
    """A question that has no id is known by its text."""
    wanted = set(ids)
    rows = project.questions.values_list("pk", "key", "text").iterator()
    named = ((pk, key or _one_line(text)) for pk, key, text in rows)
    found = {pk: name for pk, name in named if name in wanted}
    if unknown := sorted(wanted - set(found.values())):
        message = _("The project has no question with these ids, so nothing was forgotten: %(ids)s.")
        raise NotFoundError(message % {"ids": ", ".join(unknown[:20])})
    return list(found)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _by_meta(project: Project, key: str, value: str) -> list[int]:
    if not key or not value:
        raise InputError(_("Write the condition as KEY=VALUE, such as customer=42."))
    found = [pk for pk, meta in project.questions.values_list("pk", "meta").iterator() if _is(meta.get(key), value)]
    if not found:
        raise NotFoundError(_("No question has “%(value)s” as its “%(key)s”.") % {"key": key, "value": value})
    return found


def _is(stored: Any, typed: str) -> bool:
    """One file gives 42 as a number, another as text, and pandas as 42.0. A list matches by any of its items."""
    if isinstance(stored, list):
        return any(_is(item, typed) for item in stored)
    if isinstance(stored, float) and stored.is_integer() and str(int(stored)) == typed:
        return True
    return stored is not None and typed == (stored.strip() if isinstance(stored, str) else json.dumps(stored))


def _remove_drafts(plan: Plan) -> None:
    """Their evidence then goes from the stored documents and the other drafts, as any quotation does."""
    asked = {digest for rows in rows_among(Question, plan.doomed[Question]) for (digest,) in rows.values_list("digest")}
    if drafts := [pk for pk, digest in plan.project.drafts.values_list("pk", "digest") if digest in asked]:
        plan.remove(Draft, drafts)
        message = _(
            "Their drafts go, and their evidence goes from the stored documents. The rest of those stays until you "
            "delete them, and other questions keep their candidate passages."
        )
        plan.notes.append(message)


def _remove_copies(plan: Plan, meta_value: str) -> None:
    """Searches the project's smaller tables, which hold judges' examples and prompts, snapshots and the audit log."""
    project, scrubber = plan.project, _Scrubber(plan, meta_value)
    pointers = [
        each for each in pointers_to(Project, models.CASCADE) if each.model not in (*_TEXTS, Provenance, StoredReport)
    ]
    searched: list[QuerySet[Any]] = [
        *(each.model._base_manager.filter(**{each.name: project}) for each in pointers if each.model != RemovalStep),
        Project.objects.filter(pk=project.pk),
        JudgeVersion.objects.filter(judge__project=project),
        audit.entries_of(project),
    ]
    for rows in searched:
        table = rows.model
        fields = [each for each in table._meta.fields if isinstance(each, models.TextField | models.JSONField)]
        for row in rows.values("pk", *(each.name for each in fields if not each.choices)):
            pk = row.pop("pk")
            cleaned = scrubber.clean(row, by_name=table in (Snapshot, AuditEntry))
            plan.change(table, pk, **{name: value for name, value in cleaned.items() if value != row[name]})
    if plan.changes[JudgeVersion]:
        versions = JudgeVersion.objects.filter(pk__in=plan.changes[JudgeVersion])
        message = _("These judges lose examples or quotations, so they may judge differently from now on: %(names)s.")
        plan.notes.append(message % {"names": ", ".join(sorted(set(versions.values_list("judge__name", flat=True))))})
    for record in project.provenance.filter(model=Project._meta.label):  # earlier guidelines and rubrics
        if (entries := scrubber.clean(record.entries)) != record.entries:
            plan.change(Provenance, record.pk, entries=entries)


class _Scrubber:
    def __init__(self, plan: Plan, meta_value: str) -> None:
        self._plan, self._is_only_theirs = plan, cache(self._only_theirs)
        asked = [
            row for rows in rows_among(Question, plan.doomed[Question]) for row in rows.values("key", "text", "meta")
        ]
        self._questions = {row["text"] for row in asked}
        self._names = {row["key"] or row["text"][:QUESTION_SHOWN] for row in asked}
        self._slices = {meta_value, *_strings(row["meta"] for row in asked)} - {""}
        self._quotes = {
            text.strip()
            for table, names in _TEXTS.items()
            for rows in rows_among(table, plan.doomed[table])
            for text in _strings(rows.values_list(*names))
            if len(text.strip()) >= SHORTEST_QUOTE
        } | {text for text in self._slices if len(text) >= SHORTEST_QUOTE}
        self._cleaned = cache(self._without_quotes)

    def clean(self, data: Any, *, by_name: bool = False, key: str = "") -> Any:
        """`by_name`: the data names questions as reports do, and slices by their value."""
        if key in _KEPT and not by_name:
            return data
        if isinstance(data, dict):
            data = data | {"value": FORGOTTEN} if by_name and self._is_slice(data) else data
            return {name: self.clean(value, by_name=by_name, key=name) for name, value in data.items()}
        if isinstance(data, list):
            return [self.clean(item, by_name=by_name) for item in data if not self._is_example(item)]
        if not isinstance(data, str):
            return data
        if by_name and key in ("held_up_by", "question") and data in self._names:
            return FORGOTTEN
        if by_name and key == "text":  # a sentence of the summary
            for name in (name for name in self._names if name in data):
                data = data.replace(f"“{name}”", f"“{FORGOTTEN}”")
        return self._cleaned(data)

    def _is_slice(self, item: dict[str, Any]) -> bool:
        value = item.get("value") if "thin" in item else None
        return isinstance(value, str) and value in self._slices and self._is_only_theirs(value)

    def _is_example(self, item: Any) -> bool:
        asked = item.get("question") if isinstance(item, dict) and "answer" in item else None
        return isinstance(asked, str) and asked in self._questions

    def _without_quotes(self, text: str) -> str:
        if len(text) >= SHORTEST_QUOTE:
            for quote in sorted((quote for quote in self._quotes if quote in text), key=len, reverse=True):
                text = text.replace(quote, FORGOTTEN) if self._is_only_theirs(quote) else text
        return text

    def _only_theirs(self, text: str) -> bool:
        """A stock reply or a shared source that other rows hold too is not the forgotten questions' own."""
        plan, as_item = self._plan, json.dumps(text, ensure_ascii=False)
        for table, lists in ((Question, ("references", "meta", "passages")), (Answer, ("contexts", "sources"))):
            rows = table.objects.filter(project=plan.project)
            holders = [rows.filter(text=text)]
            holders += [rows.alias(it=Cast(name, models.TextField())).filter(it__contains=as_item) for name in lists]
            if any(not plan.goes(table, pk) for found in holders for pk in found.values_list("pk", flat=True)):
                return False
        return True


def _strings(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, Iterable):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _strings(item)


def _clear_imports(plan: Plan) -> None:
    """Uploads cannot be searched, and messages quote rows in part, so all of the project's go."""
    project, dropped = plan.project, []
    plan.remove(UploadPiece, UploadPiece.objects.filter(batch__project=project).values_list("pk", flat=True))
    for batch in project.batches.all():
        values: dict[str, Any] = {"summary": {}, "options": {}}
        if batch.state in (Batch.State.COMPLETE, Batch.State.UNDONE):
            values["summary"] = batch.summary | {"warnings": [], "invalid": [], "ignored_columns": []}
            values["options"] = {name: value for name, value in batch.options.items() if isinstance(value, bool)}
            values["options"][uploads.UPLOADED] = False
        else:
            dropped += [file["name"] for file in batch.files] if batch.options.get(uploads.UPLOADED) else []
            error = _("Its files and messages were deleted when questions were forgotten.")
            values |= {"state": Batch.State.FAILED, "tidied": True, "error": error}
        plan.change(Batch, batch.pk, **values)
    plan.notes.append(_("The warnings and errors of earlier imports are cleared, since they can quote rows."))
    if dropped:
        plan.notes.append(_("Uploads that are not imported are deleted: %(names)s.") % {"names": ", ".join(dropped)})


def _out_of_reach(plan: Plan) -> Iterator[str]:
    yield _(
        "Not reached: backups, downloaded exports, reports and judge files, the files that you imported, "
        "other projects, the server's log, what model providers keep, and prompts or notes that retell the text."
    )
    if copies := sorted(path.name for path in settings.HOME.glob("before-*.sqlite3")):
        message = _("These copies of the database, in Kappadesk's home folder, are not reached either: %(names)s.")
        yield message % {"names": ", ".join(copies)}
    if connection.vendor == "postgresql":
        yield _("PostgreSQL keeps deleted rows in its files and log until it reuses the space. Ask its administrator.")
    theirs = {
        name for rows in rows_among(Question, plan.doomed[Question]) for (name,) in rows.values_list("conversation")
    }
    turns = plan.project.questions.exclude(conversation="").values_list("pk", "key", "conversation")
    if others := [key or "–" for pk, key, name in turns if name in theirs and not plan.goes(Question, pk)]:
        message = _("Other turns of the same conversations stay, and their history may quote these: %(ids)s.")
        yield message % {"ids": ", ".join(others[:20]) + " …" * (len(others) > 20)}
