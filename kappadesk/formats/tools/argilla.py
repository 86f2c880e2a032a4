"""Argilla 2 records, nested or flat."""

import re
from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

from kappadesk.formats import cells
from kappadesk.formats.containers.base import Entry
from kappadesk.formats.headers import kind_of, words
from kappadesk.formats.tools.base import Cells, Format, add, confidence
from kappadesk.text.language import gettext as _

FLAT = re.compile(r"(.+)\.(responses|suggestion)(?:\.(users|status|score|agent))?")
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
OWN_KEYS = ("status", "_server_id", "vectors", "inserted_at", "updated_at")
LONGEST_LABEL = 60


class Argilla(Format):
    key = "argilla"
    title = "Argilla"

    @classmethod
    def recognises(cls, entry: Entry) -> bool:
        row = entry.cells
        nested = type(row.get("fields")) is dict and bool({"responses", "suggestions"} & row.keys())
        return nested or "_server_id" in row or any(FLAT.fullmatch(key) for key in row)

    def rows(self, entry: Entry) -> Iterable[Cells]:
        record = entry.cells if type(entry.cells.get("fields")) is dict else _nested(entry.cells)
        row = dict(record["fields"])
        if record.get("metadata"):
            row["metadata"] = record["metadata"]
        # Argilla makes up a UUID for each record, and several records may hold one question.
        if not cells.is_blank(record.get("id")) and not UUID.fullmatch(cells.name(record["id"])):
            row.setdefault("id", record["id"])
        self._responses(record.get("responses") or {}, row, entry.where)
        for question, suggestion in (record.get("suggestions") or {}).items():
            if suggestion and _is_label(question, suggestion.get("value")):
                verdict = {"judge": suggestion.get("agent") or "argilla", "value": suggestion["value"]}
                add(row, f"{question} (verdicts)", verdict | {"confidence": confidence(suggestion.get("score"))})
        yield row

    def _responses(self, responses: dict[str, list[Cells]], row: Cells, where: str) -> None:
        notes: dict[str, list[str]] = {}
        labels, skipped = [], {}
        for question, given in responses.items():
            for response in given or []:
                user, value, status = cells.name(response.get("user_id")), response.get("value"), response.get("status")
                if status == "discarded":
                    skipped[user] = {"annotator": user}
                elif status == "draft":
                    self.warn(where, _("a draft is no label, and was left out"))
                elif _is_label(question, value):
                    labels.append((question, user, value))
                    if not status:
                        self.warn(where, _("only a flat export marks drafts, so here they count as labels"))
                elif not cells.is_blank(value):
                    notes.setdefault(user, []).append(cells.text(value))
        for question, user, value in labels:
            add(
                row, f"{question} (labels)", {"annotator": user, "value": value, "note": "\n".join(notes.get(user, []))}
            )
        if skipped:
            row["skips"] = list(skipped.values())


def _is_label(question: str, value: Any) -> bool:
    """An export does not say which questions ask for free text, a ranking or spans. Those become notes."""
    free_text = any(kind_of(word) in ("note", "reason") or word == "feedback" for word in words(question).split("_"))
    single = not cells.is_blank(value) and type(value) not in (list, dict)
    return single and not free_text and len(cells.text(value)) <= LONGEST_LABEL


def _nested(flat: Cells) -> Cells:
    record: Cells = {"id": flat.get("id"), "fields": {}, "responses": {}, "suggestions": {}}
    for key, value in flat.items():
        found = FLAT.fullmatch(key)
        if not found:
            if key != "id" and key not in OWN_KEYS:
                record["fields"][key] = value
        elif found[2] == "suggestion":
            record["suggestions"].setdefault(found[1], {})[found[3] or "value"] = value
        elif not found[3]:
            lists = (cells.decoded(flat.get(key + ending)) or [] for ending in ("", ".users", ".status"))
            given = zip_longest(*(each if type(each) is list else [each] for each in lists))
            record["responses"][found[1]] = [
                dict(zip(("value", "user_id", "status"), one, strict=True)) for one in given
            ]
    return record
