"""Langfuse's traces, which hold questions and answers, and its scores, which name a trace by its id.

Since version 4 it exports observations, the steps of a trace, and the root observation stands for the trace.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from kappadesk.formats import cells
from kappadesk.formats.containers.base import Entry
from kappadesk.formats.tools.base import Cells, Format, add
from kappadesk.formats.tools.chats import answered, asked, named
from kappadesk.text.language import gettext as _

TRACE_KEYS = ("name", "userId", "sessionId", "release", "version", "environment", "tags", "metadata")


class Langfuse(Format):
    key = "langfuse"
    title = "Langfuse"
    fields = dict.fromkeys(TRACE_KEYS, "ignore") | {"tags": "meta:tags"}

    def prepare(self, sample: Sequence[Entry]) -> None:
        scores = [score for entry in sample for score in _scores(entry.cells)]
        self.annotated = {cells.text(score.get("name")) for score in scores if score.get("source") == "ANNOTATION"}
        # On a scale of 1 to 5, a 1 is a value and not the best score.
        self.scales = {cells.text(one.get("name")) for one in scores if not cells.fits(cells.share, one.get("value"))}

    @classmethod
    def recognises(cls, entry: Entry) -> bool:
        trace = _trace(entry.cells)
        marks = {"bookmarked", "sessionId", "projectId", "release", "traceId", "parentObservationId"} & trace.keys()
        return _is_score(entry.cells) or ({"id", "input", "output"} <= trace.keys() and len(marks) > 1)

    def rows(self, entry: Entry) -> Iterable[Cells]:
        if _is_score(entry.cells):
            subject = entry.cells.get("subject") or entry.cells
            trace = subject.get("id" if subject.get("kind") == "trace" else "traceId")
            if not trace:
                self.warn(entry.where, _("a score of a session or a run belongs to no answer, and was left out"))
                return
            row = {"id": trace}
        elif not _is_root(_trace(entry.cells)):
            self.warn(entry.where, _("a step inside a trace was left out: only its root observation is an answer"))
            return
        else:
            row = self._answer(_trace(entry.cells), entry.where)
        for score in _scores(entry.cells):
            self._score(score, row, entry.where)
        yield row

    def _answer(self, trace: Cells, where: str) -> Cells:
        question, answer = _unpacked(trace["input"]), _unpacked(trace["output"])
        row = {"id": trace.get("traceId") or trace["id"], **asked(question)}
        row["answer"] = None if answer == "" else answered(answer)
        for side in (question, answer):
            if type(side) is dict and (contexts := named(side, "contexts")):
                row["contexts"] = contexts
        if (seconds := cells.number(trace.get("latency"))) is not None:
            row["latency_ms"] = seconds * 1000
        elif "latencyMs" in trace:
            row["latency_ms"] = trace["latencyMs"]
        for key, value in trace.items():
            if key not in (*TRACE_KEYS, "input", "output", "comments", "scores", "observations"):
                listed = cells.decoded(value)
                if type(listed) is list and listed:
                    self.warn(
                        where,
                        _("the scores in “%(key)s” were left out: only the scores export names their authors")
                        % {"key": key},
                    )
        return row | {key: cells.decoded(trace[key]) for key in TRACE_KEYS if key in trace}

    def _score(self, score: Cells, row: Cells, where: str) -> None:
        name, spelled = cells.name(score["name"]), score.get("stringValue")
        value = score.get("value") if cells.is_blank(spelled) else spelled
        if score.get("dataType") in ("TEXT", "CORRECTION"):
            self.warn(where, _("the score “%(name)s” is free text, and was left out") % {"name": name})
            return
        if score.get("observationId"):
            self.warn(where, _("a score of one step of a trace was read as a score of the trace's answer"))
        if score.get("source") == "ANNOTATION":
            author = score.get("authorUserName") or score.get("authorUserId") or "langfuse"
            label = {"annotator": author, "value": value, "note": score.get("comment"), "time": score.get("timestamp")}
            add(row, f"{name} (labels)", label)
            return
        numeric = score.get("dataType") in ("NUMERIC", None) and cells.is_blank(spelled)
        numeric &= name not in self.scales or self.options.scale is not None
        verdict = {"judge": f"langfuse-{name}", "score" if numeric else "value": value, "reason": score.get("comment")}
        add(row, f"{name} (verdicts)" if name in self.annotated or self.criterion(name) else "verdicts", verdict)


def _trace(row: Cells) -> Cells:
    """The trace or observation that a row is, or that a download holds."""
    if type(row.get("trace")) is dict:
        return row["trace"]
    if "input" in row or type(row.get("observations")) is not list:
        return row
    steps = [step for step in row["observations"] if type(step) is dict]
    return next(filter(_is_root, steps), steps[0] if steps else row) | {"scores": row.get("scores")}


def _is_root(observation: Cells) -> bool:
    """A root may have a parent in another service."""
    marked = cells.text(observation.get("isRootObservation")).lower() == "true"
    return marked or cells.is_gap(observation.get("parentObservationId"))


def _is_score(row: Cells) -> bool:
    return {"name", "source", "dataType"} <= row.keys() and ("traceId" in row or "subject" in row)


def _scores(row: Cells) -> list[Cells]:
    within = _trace(row).get("scores")
    return [row] if _is_score(row) else [one for one in within if type(one) is dict] if type(within) is list else []


def _unpacked(value: Any) -> Any:
    """Input and output are JSON inside a string, sometimes twice over."""
    if type(value) is str and len(value) > 1 and value[0] == value[-1] == '"':
        found = cells.decoded(f"[{value}]")
        value = found[0] if type(found) is list and len(found) == 1 else value
    found = cells.decoded(value)
    return found if type(found) is dict or (type(found) is list and found and type(found[0]) is dict) else value
