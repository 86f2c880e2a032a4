"""Takes later imports' labels again, where one of an undone import's made them be left out or be stored."""

from collections import defaultdict
from datetime import datetime
from typing import Any

from django.utils.translation import gettext as _

from annotate.data.provenance import Kind
from annotate.models import Answer, Label
from annotate.queues.exclusion import FOR_THEIR_AGE
from kappadesk.formats.merging import KnownLabel, merge_labels, replacement_key
from kappadesk.formats.records import LabelRecord
from kappadesk.site.data.removal.history import History
from kappadesk.site.data.removal.plan import Plan, Values, rows_among

Key = tuple[Any, ...]


def undo(history: History) -> None:
    plan, own = history.plan, history.own(Label)
    answers = {pk for rows in rows_among(Label, own) for pk in rows.values_list("answer", flat=True)}
    offers, restored = history.records(Kind.LABELS, Answer, answers, history.later), 0
    for rows in rows_among(Label, answers, "answer"):
        by_answer = defaultdict(list)
        for row in rows.order_by("pk").values():
            by_answer[row["answer_id"]].append(row)
        for answer, stored in by_answer.items():
            chains = _chains(stored)
            wanted = _replay(history, stored, offers[answer]) if answer in offers else None
            for key, chain in chains.items():
                if any(row["batch_id"] == history.undone for row in chain):
                    kept = wanted[key] if wanted else [row for row in chain if row["batch_id"] != history.undone]
                    _lay_out(plan, chain, kept)
                    restored += bool(kept) and kept[-1]["value"] != chain[-1]["value"]
    plan.relabelled |= answers
    if restored:
        plan.notes.append(_("Labels that it replaced, and that count again: %(count)s.") % {"count": f"{restored:,}"})


def _key(row: Values) -> Key:
    return replacement_key(row["criterion_id"], row["part"], row["rater_id"], row["source"], row["blind"])


def _chains(rows: list[Values]) -> dict[Key, list[Values]]:
    chains = defaultdict(list)
    for row in rows:
        chains[_key(row)].append(row)
    return chains


def _replay(history: History, stored: list[Values], offers: list[tuple[int, Any]]) -> dict[Key, list[Values]]:
    """One answer's labels as they would be, by replacement key. Each is a stored row, or the values of a new one."""
    wanted: dict[Key, list[Values]] = defaultdict(list)
    taken_again = {(batch, _key(values)) for batch, entry in offers for values, _version in entry}
    waiting = [row for row in stored if row["batch_id"] != history.undone]
    written = [row for row in waiting if (row["batch_id"], _key(row)) in taken_again]
    waiting = [row for row in waiting if row not in written]

    def stored_at(row: Values) -> datetime:
        return history.time(row["batch_id"]) if row["batch_id"] else row["time"]

    def known(row: Values, batch: int) -> KnownLabel:
        dated = row["batch_id"] is None or row["time"] < history.batches[row["batch_id"]].created
        said = (row["rater_id"], row["value"], row["note"], row["blind"], row["time"])
        asked_again = row.get("excluded") in FOR_THEIR_AGE
        earlier = int(row["batch_id"] != batch)
        more: Values = {"spans": row.get("spans"), "tags": row.get("tags") or ()}
        return KnownLabel(*said, earlier_id=earlier, dated=dated, asked_again=asked_again, **more)

    for batch, entry in offers:
        for row in [row for row in waiting if stored_at(row) <= history.time(batch)]:
            wanted[_key(row)].append(row)
            waiting.remove(row)
        records = _records(entry)
        chains = {_key(values): [known(row, batch) for row in wanted[_key(values)]] for values, _version in entry}
        given = {id(record): values for record, (values, _version) in zip(records, entry, strict=True)}
        steps = [(record, given[id(record)]["rater_id"], chains[_key(given[id(record)])]) for record in records]
        for record, _label, _before in merge_labels(steps, history.batches[batch].created, lambda _warning: None)[0]:
            new = given[id(record)] | {"batch_id": batch, "answer_id": stored[0]["answer_id"], "time": record.time}
            same = [row for row in written if (row["batch_id"], _key(row)) == (batch, _key(new))]
            same = [row for row in same if (row["value"], row["note"]) == (record.value, record.note)]
            same = [row for row in same if (row["spans"], row["tags"] or []) == (record.spans, record.tags)]
            same = [row for row in same if record.time == (row["time"] if known(row, batch).dated else None)]
            written = [row for row in written if not same or row is not same[0]]
            wanted[_key(new)].append(same[0] if same else new | {"time": record.time or history.time(batch)})
    for row in waiting:
        wanted[_key(row)].append(row)
    return wanted


def _records(entry: list[tuple[Values, int | None]]) -> list[LabelRecord]:
    """A label after its history, with as much as `merge_labels` reads."""
    records = [
        LabelRecord(
            "",
            values["value"],
            note=values["note"],
            blind=values["blind"],
            time=datetime.fromisoformat(values["time"]) if values["time"] else None,
            rubric_version=version,
            spans=values.get("spans"),
            tags=values.get("tags") or [],
        )
        for values, version in entry
    ]
    records[-1].history = records[:-1]
    return records


def _lay_out(plan: Plan, stored: list[Values], wanted: list[Values]) -> None:
    """The last label by id is the one that counts. So a label that comes back takes the place of a stored one."""
    ids = [row.get("id") for row in wanted]
    spare = [row for row in stored if row["id"] not in ids]
    if ids != [row["id"] for row in stored if row["id"] in ids]:
        blank = {each.attname: each.get_default() for each in Label._meta.concrete_fields}
        for place, row in enumerate(wanted):
            values = {name: value for name, value in (blank | row).items() if name != "id"}
            if place < len(stored):
                plan.change(Label, stored[place]["id"], **{n: v for n, v in values.items() if stored[place][n] != v})
            else:
                plan.added[Label].append(values)
        spare = stored[len(wanted) :]
    for row in spare:
        if row["batch_id"] == plan.own_batch:
            plan.doomed[Label][row["id"]] = plan.own_batch
        else:
            plan.replaced[Label].add(row["id"])
