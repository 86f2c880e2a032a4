"""Numbers each system's waves again after an undo, and repeats the declarations that labels are a random sample."""

from collections import defaultdict
from datetime import datetime
from typing import Any

from annotate.data.amendments import is_declared
from annotate.data.provenance import Kind
from annotate.models import Answer, Label, Skip, Submission
from judges.models import Run
from kappadesk.site.data.removal.history import History
from kappadesk.site.data.removal.plan import Values, rows_among

Declarations = dict[int, list[tuple[int, Values]]]  # by batch: each answer, and the values of its SAMPLE change
_COLUMNS = ("system_id", "question_id", "answer_id", "batch_id", "wave", "sampled_in")


def undo(history: History) -> None:
    """Call once the fate of submissions, labels and skips is decided."""
    plan, declared = history.plan, _declarations(history)
    systems = set(Submission.objects.filter(batch=history.undone).values_list("system", flat=True).distinct())
    if declared.keys() & {history.undone, *history.later}:
        systems = set(plan.project.systems.values_list("pk", flat=True))
    rows = list(plan.afterwards(Submission, "system_id", systems, *_COLUMNS))
    if not rows:
        return
    stored = {row["id"]: (row["wave"], row["sampled_in"]) for row in rows}
    given: dict[tuple[Any, ...], Values] = {}
    for batch, answer, values in history.entries(Kind.GIVEN, Answer):
        if values.get("system") in systems:
            given.setdefault((batch, answer, values["system"]), values)
    by_system = defaultdict(list)
    for row in rows:
        row["given"] = given.get((row["batch_id"], row["answer_id"], row["system_id"]), {})
        by_system[row["system_id"]].append(row)
    questions = {row["answer_id"]: row["question_id"] for row in rows}
    drawn = {questions.get(answer) for entries in declared.values() for answer, _values in entries}
    for system, own in by_system.items():
        _undeclare(history, own, drawn, _number_waves(history, system, own))
    for batch, entries in declared.items():
        if batch != history.undone:
            _declare(history, batch, entries, [row for row in rows if row["time"] <= history.time(batch)])
    for row in rows:
        if (row["wave"], row["sampled_in"]) != stored[row["id"]]:
            plan.change(Submission, row["id"], wave=row["wave"], sampled_in=row["sampled_in"])


def _declarations(history: History) -> Declarations:
    found: Declarations = {}
    for pk, batch in history.batches.items():
        entries = [(answer, values) for _batch, answer, values in history.entries(Kind.SAMPLE, Answer, [pk])]
        if not batch.has_provenance and batch.options.get("random_sample"):  # its labels are all that is known of it
            tables = (Label.including_hidden, Skip.including_hidden)
            answers = {answer for rows in tables for answer in rows.filter(batch=pk).values_list("answer", flat=True)}
            entries = [(answer, {"system": None, "afresh": True}) for answer in answers]
        if entries:
            found[pk] = entries
    return found


def _number_waves(history: History, system: int, rows: list[Values]) -> dict[int, int]:
    """Gives each row its `time` and its `wave`, and returns the new numbers by the old."""
    runs = list(Run.objects.filter(system=system).order_by("-pk"))
    collected: dict[int, datetime] = {run.options.get("wave", 0): run.created for run in runs}
    for row in rows:
        batch = row["batch_id"]
        row["time"] = history.time(batch) if batch else collected.get(row["wave"], history.plan.project.created)
    began, last, numbers = min(row["time"] for row in rows), 0, {}
    was_first = (
        began < history.time(history.undone)
        or not Submission.objects.filter(system=system, batch=history.undone).exists()
    )
    renumbered: dict[int, int] = {}
    for row in sorted(rows, key=lambda row: row["time"]):
        old, given = row["wave"], row["given"]
        if row["time"] > began:
            if row["time"] not in numbers:
                numbers[row["time"]] = last + 1
            row["wave"] = numbers[row["time"]]
        elif not was_first:  # a system's first import restores an export's waves
            row["wave"] = given.get("wave") or 0
        last = max(last, row["wave"])
        if "batch_id" not in history.plan.changes[Submission].get(row["id"], {}):
            renumbered[old] = row["wave"]
    for run in runs:
        if (wave := renumbered.get(run.options.get("wave"))) not in (None, run.options.get("wave")):
            history.plan.change(Run, run.pk, options=run.options | {"wave": wave})
    return renumbered


def _undeclare(history: History, rows: list[Values], drawn: set[Any], renumbered: dict[int, int]) -> None:
    """Gives a system's rows the `sampled_in` that they had before any declaration."""
    began = min(row["time"] for row in rows)
    for row in rows:
        given, batch = row["given"], history.batches.get(row["batch_id"])
        if "sampled_in" in given:
            restored = row["time"] == began and given["wave"] is not None and given["sampled_in"] is not None
            row["sampled_in"] = given["sampled_in"] if restored else row["wave"]
        elif batch is None or batch.has_provenance or row["question_id"] in drawn:
            row["sampled_in"] = None
        elif row["sampled_in"] is not None:  # an export that release 0.1.0 imported
            row["sampled_in"] = max((new for old, new in renumbered.items() if old <= row["sampled_in"]), default=0)


def _declare(history: History, batch: int, entries: list[tuple[int, Values]], rows: list[Values]) -> None:
    """As `annotate.data.amendments` does it. `rows` are the submissions that there were then."""
    last_wave: dict[int, int] = defaultdict(int)
    for row in rows:
        last_wave[row["system_id"]] = max(last_wave[row["system_id"]], row["wave"])
    answers = {answer for answer, _values in entries}
    questions = {pk: of for found in rows_among(Answer, answers) for pk, of in found.values_list("pk", "question")}
    drawn = {question for answer, question in questions.items() if not history.plan.goes(Answer, answer)}
    nearby = [row for row in rows if row["question_id"] in drawn]
    finished, own = set(), set()
    for table in (Label, Skip):
        ids = {row["answer_id"] for row in nearby}
        for row in history.plan.afterwards(table, "answer_id", ids, "answer_id", "batch_id", "time"):
            if (history.time(row["batch_id"]) if row["batch_id"] else row["time"]) <= history.time(batch):
                finished.add(row["answer_id"])
            if row["batch_id"] == batch:
                own.add(row["answer_id"])
    covered = set(last_wave) - {row["system_id"] for row in nearby if row["answer_id"] not in finished}
    covered = covered if history.batches[batch].options.get("random_sample") else set()
    declared, met = defaultdict(list), set()
    for answer, values in entries:
        if answer in questions and not history.plan.goes(Answer, answer):
            afresh = answer in own and (values["afresh"] or answer not in met)
            declared[questions[answer]].append((answer, values["system"], afresh))
            met.add(answer)
    for row in nearby:
        submission = row["answer_id"], row["system_id"], row["sampled_in"]
        if any(is_declared(submission, each, covered) for each in declared[row["question_id"]]):
            row["sampled_in"] = last_wave[row["system_id"]]
