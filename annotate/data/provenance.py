"""Records what an import brought that the stored rows do not show, so that it or an earlier import can be undone.

A row belongs to the first import that brought it. Each later one notes that it brought the row too, and with which
values. An import that meets nothing stored has next to nothing to note.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from typing import Any

from django.apps import apps
from django.db import models

from annotate.data.writing import Pace, among, as_json, in_pages, insert
from annotate.models import Criterion, EarlierGuidelines, Project, Provenance, System

Kind = Provenance.Kind
Entry = tuple[int, Any]  # a row's id, and values
QUESTION_FIELDS = ("references", "history", "passages", "conversation", "meta", "drafted")  # a later import can fill in
ANSWER_FIELDS = ("statements", "sources")
_COUNTERS = ("question_count", "answer_count", "retired_answer_count", "queue_epoch")
_ENTRIES_PER_ROW = 2000


class Recorder:
    """Gathers one import's entries, until its next transaction stores them."""

    def __init__(self, project_id: int, batch_id: int) -> None:
        self._project_id, self._batch_id = project_id, batch_id
        self._entries: dict[tuple[Kind, type[models.Model]], list[Entry]] = defaultdict(list)
        self.settings_named: set[str] = set()  # even if the project had those values already
        self._named: set[tuple[type[models.Model], int]] = set()

    def note(self, kind: Kind, model: type[models.Model], pk: int, values: Any) -> None:
        entries = self._entries[kind, model]
        if kind != Kind.GIVEN or not entries or entries[-1] != (pk, values):  # a long table repeats its question
            entries.append((pk, values))

    def uses(self, model: type[models.Model], pk: int) -> None:
        """For what rows only name, such as a rater: without an earlier import, this one would have made it."""
        if (model, pk) not in self._named:
            self._named.add((model, pk))
            self.note(Kind.GIVEN, model, pk, {})

    @contextmanager
    def edits(self) -> Iterator[None]:
        """Notes what the block does to the project's settings and rubric. An absent row is None."""
        before = self._settings()
        yield
        after = self._settings()
        for model, pk in before | after:
            was, now = before.get((model, pk)), after.get((model, pk))
            named = sorted(self.settings_named) if model == Project else []
            if was != now or named:
                edit = {"model": model._meta.label, "id": pk, "before": was, "after": now, "set": named}
                self.note(Kind.EDIT, Project, self._project_id, edit)

    def _settings(self) -> dict[tuple[type[models.Model], int], dict[str, Any]]:
        tables: list[models.QuerySet[Any]] = [
            Project.objects.filter(pk=self._project_id),
            Criterion.objects.filter(project=self._project_id).exclude(batch=self._batch_id),
            EarlierGuidelines.objects.filter(project=self._project_id),
        ]
        return {
            (rows.model, row["id"]): plain({name: value for name, value in row.items() if name not in _COUNTERS})
            for rows in tables
            for row in rows.values()
        }

    def write(self) -> None:
        for (kind, model), entries in self._entries.items():
            store(self._project_id, self._batch_id, kind, model, entries)
        self._entries.clear()


def plain(values: Mapping[str, Any]) -> dict[str, Any]:
    """A model's values as JSON holds them. A related row is named by its column."""
    entry = {}
    for name, value in values.items():
        if isinstance(value, models.Model):
            entry[f"{name}_id"] = value.pk
        else:
            entry[name] = value.isoformat() if isinstance(value, date) else value
    return entry


def store(project_id: int, batch_id: int | None, kind: Kind, model: type[models.Model], entries: list[Entry]) -> None:
    owners = project_id, batch_id, kind.value, model._meta.label
    rows = [(*owners, as_json(page)) for page in in_pages(entries, _ENTRIES_PER_ROW)]
    insert(Provenance, "project_id batch_id kind model entries", rows)


def prune(project: Project, pace: Pace) -> None:
    """Drops the entries about rows that are gone, since they hold those rows' text. It can be repeated."""
    systems = {None, *System.including_hidden.filter(project=project).values_list("pk", flat=True)}
    for pk in list(project.provenance.values_list("pk", flat=True)):
        record = Provenance.objects.get(pk=pk)
        stored = _existing(apps.get_model(record.model), {target for target, _values in record.entries})
        kept = [
            [target, values]
            for target, values in record.entries
            if target in stored and (not isinstance(values, dict) or values.get("system") in systems)
        ]
        if len(kept) < len(record.entries):
            with pace.transaction():
                rows = Provenance.objects.filter(pk=pk)
                _count = rows.update(entries=kept) if kept else rows.delete()


def _existing(model: type[models.Model], ids: Iterable[int]) -> set[int]:
    return set(model._base_manager.filter(pk__in=among(ids)).values_list("pk", flat=True))
