"""Which of an undone import's questions, answers and submissions stay, and with which values."""

from collections import defaultdict
from typing import Any

from django.utils.translation import gettext as _

from annotate.data.provenance import ANSWER_FIELDS, QUESTION_FIELDS, Kind
from annotate.models import (
    Answer,
    ConsensusLabel,
    Label,
    Question,
    ReferenceEdit,
    Request,
    Slot,
    Submission,
    System,
)
from judges.models import Attempt, JudgeVersion, Verdict
from kappadesk import identity
from kappadesk.formats.merging import rank_and_half
from kappadesk.formats.records import Row
from kappadesk.site.data.removal.history import History, Records, fill, most
from kappadesk.site.data.removal.plan import Plan, Table, rows_among


def undo(history: History) -> None:
    plan = history.plan
    questions, answers = history.own(Question), history.own(Answer)
    asked = history.records(Kind.GIVEN, Question, questions | _changed_by(history, Question))
    given = set(Submission.objects.filter(batch=history.undone).values_list("answer", flat=True))
    answered = history.records(Kind.GIVEN, Answer, answers | given | _changed_by(history, Answer))
    unclaimed = _pass_on_submissions(history, answered)
    _pass_on_questions(history, questions, asked, unclaimed)
    _pass_on_answers(history, answers - plan.doomed[Answer].keys(), unclaimed)
    _remove_orphans(history, given - answers, unclaimed)
    _remove_submissions(plan, unclaimed - plan.doomed[Submission].keys())
    _fill_questions(history, asked)
    _fill_answers(history, answered)
    _count_again(history)
    named = history.records(
        Kind.GIVEN, System, set(plan.project.systems.filter(runs=None).values_list("pk", flat=True))
    )
    for pk, values in history.merge_again(System, named, ("model", "date"), fill):
        plan.change(System, pk, **values)


def _changed_by(history: History, table: Table) -> set[int]:
    """The rows of other imports whose values may have come from the undone one."""
    given = history.entries(Kind.GIVEN, table, [history.undone])
    return {pk for _batch, pk, values in given if any(map(values.get, (*QUESTION_FIELDS, "fields", "times")))}


def _pass_on_submissions(history: History, answered: Records) -> set[int]:
    """Returns those that no later import brought."""
    unclaimed = set()
    for pk, answer, system in Submission.objects.filter(batch=history.undone).values_list("pk", "answer", "system"):
        offers = (each for each in answered.get(answer, ()) if each[0] != history.undone)
        if heir := next((each for each in offers if each[1].get("system") == system), None):
            history.plan.change(Submission, pk, batch_id=heir[0], latency_ms=heir[1]["latency_ms"])
        else:
            unclaimed.add(pk)
    return unclaimed


def _submitters(history: History, field: str, ids: set[int], unclaimed: set[int]) -> dict[int, set[Any]]:
    """By question or answer, the batches of its submissions that stay. None stands for a run."""
    found = defaultdict(set)
    for row in history.plan.afterwards(Submission, field, ids, field, "batch_id"):
        if row["id"] not in unclaimed:
            found[row[field]].add(row["batch_id"])
    return found


def _pass_on_questions(history: History, own: set[int], asked: Records, unclaimed: set[int]) -> None:
    """A later import brought a question if it gave its text, for more than labelling a stored answer."""
    unrecorded = {pk for pk in history.later if not history.batches[pk].has_provenance}
    submitters = _submitters(history, "question_id", own if unrecorded else own & asked.keys(), unclaimed)
    gone = []
    for pk in own:
        offers = [
            (batch, values)
            for batch, values in asked.get(pk, ())
            if batch != history.undone and "text" in values and ("quotes" not in values or batch in submitters[pk])
        ]
        if earliest := unrecorded and history.first(unrecorded & submitters[pk]):
            history.plan.change(Question, pk, batch_id=earliest)
            asked.pop(pk, None)  # what it gave is not known, so the question stays as it is
        elif offers:
            history.plan.change(Question, pk, batch_id=offers[0][0], text=offers[0][1]["text"])
        else:
            gone.append(pk)
    history.plan.remove(Question, gone)


def _pass_on_answers(history: History, own: set[int], unclaimed: set[int]) -> None:
    """An answer stays for as long as some system gave it."""
    submitters = _submitters(history, "answer_id", own, unclaimed)
    for pk, batches in submitters.items():
        history.plan.change(Answer, pk, batch_id=None if None in batches else history.first(batches))
    history.plan.remove(Answer, own - submitters.keys())


def _remove_orphans(history: History, shared: set[int], unclaimed: set[int]) -> None:
    """The system that first gave a shared answer may have been deleted since."""
    history.plan.remove(Answer, shared - _submitters(history, "answer_id", shared, unclaimed).keys())


def _remove_submissions(plan: Plan, ids: set[int]) -> None:
    plan.remove(Submission, ids)
    answered = Attempt.objects.filter(system__project=plan.project, status=Attempt.Status.ANSWERED)
    if attempts := {
        (system, question): pk for pk, system, question in answered.values_list("pk", "system", "question")
    }:
        for rows in rows_among(Submission, plan.doomed[Submission]):  # or the system would never be asked again
            plan.remove(Attempt, filter(None, map(attempts.get, rows.values_list("system", "question"))))


def _fill_questions(history: History, asked: Records) -> None:
    plan, references = history.plan, {}
    edited = set(ReferenceEdit.objects.filter(question__project=plan.project, batch=None).values_list("question_id"))
    for pk, values in history.merge_again(Question, asked, QUESTION_FIELDS, fill):
        if (pk,) in edited:
            values.pop("references", None)
        elif "references" in values:
            references[pk] = values["references"]
        plan.change(Question, pk, **values)
    _draw_again(plan, {pk: asked[pk] for pk, values in plan.changes[Question].items() if "text" in values})
    if references:
        _follow_references(history, references)


def _draw_again(plan: Plan, asked: Records) -> None:
    """A question's place and half depend on the conversation that its first row names."""
    seed, moved = plan.project.seed, {}
    for row in plan.afterwards(Question, "id", asked, "digest", "rank", "sealed", "conversation"):
        given = next(values for batch, values in asked[row["id"]] if batch == row["batch_id"])
        drawn = {name: given[name] for name in ("conversation", "rank", "half") if name in given}
        rank, sealed = rank_and_half(seed, row["digest"], Row("", "", **drawn))
        if (rank, sealed) != (row["rank"], row["sealed"]):
            plan.change(Question, row["id"], rank=rank, sealed=sealed)
            moved[row["id"]] = row["digest"], rank, given.get("conversation", "")
    positions = {}
    for row in plan.afterwards(Answer, "question_id", moved, "question_id", "digest"):
        positions[row["id"]], draw = identity.placement(seed, *moved[row["question_id"]], row["digest"])
        plan.change(Answer, row["id"], position=positions[row["id"]], overlap_draw=draw)
    for table in (ConsensusLabel, Slot):
        for row in plan.afterwards(table, "answer_id", positions, "answer_id"):
            plan.change(table, row["id"], position=positions[row["answer_id"]])


def _follow_references(history: History, references: dict[int, list[str]]) -> None:
    """Verdicts that the undone references made stale count again, and those that read them go stale."""
    from judges.versions.grading import inputs_hash, reads_references  # these load numpy, and an import needs none

    plan, before, outdated = history.plan, history.before(Verdict), 0
    readers = [each.pk for each in JudgeVersion.objects.filter(judge__project=plan.project) if reads_references(each)]
    columns = ("pk", "status", "inputs_hash", "answer__question", "answer__question__text", "answer__digest")
    for rows in rows_among(Verdict, references, "answer__question") if readers else ():
        for pk, status, read, question, text, digest in rows.filter(version__in=readers).values_list(*columns):
            fits = read == inputs_hash(text, digest, references[question])
            marked = next((values for values in before.get(pk, ()) if "reason" not in values), None)
            if status == Verdict.Status.STALE and marked and (fits or not (read or references[question])):
                plan.change(Verdict, pk, **marked)
            elif status in Verdict.ATTEMPTED and read and not fits and not plan.goes(Verdict, pk):
                plan.change(Verdict, pk, status=Verdict.Status.STALE)
                outdated += 1
    if outdated:
        message = _("Verdicts that read its references go stale, until their judges run again: %(count)s.")
        plan.notes.append(message % {"count": f"{outdated:,}"})


def _fill_answers(history: History, answered: Records) -> None:
    plan = history.plan
    given = {
        pk: [(batch, each["fields"]) for batch, each in offers if "fields" in each] for pk, offers in answered.items()
    }
    given = {pk: [] for pk, values in plan.changes[Answer].items() if "batch_id" in values} | given
    changes = {pk: values for pk, values in history.merge_again(Answer, given, ANSWER_FIELDS, fill) if values}
    labels = plan.afterwards(Label, "answer_id", changes, "answer_id", "part", "batch_id")
    verdicts = plan.afterwards(Verdict, "answer_id", changes, "answer_id", "batch_id")
    in_use = {row["answer_id"] for row in labels if row["part"] and row["batch_id"] != history.undone}
    in_use |= {row["answer_id"] for row in verdicts if row["batch_id"] is None}
    for pk, values in changes.items():
        if pk in in_use:
            values.pop("statements", None)  # labels and verdicts point into them
        plan.change(Answer, pk, **values)


def _count_again(history: History) -> None:
    """A count is the highest that any import gave. One without times is ignored once the answer has requests."""
    plan, own = history.plan, history.own(Request)
    traffic = history.records(Kind.GIVEN, Request, own | _changed_by(history, Request))
    for pk, values in history.merge_again(Request, traffic, ["times"], most):
        plan.change(Request, pk, **values)
        if pk in own and (heir := history.first(batch for batch, _values in traffic[pk])):
            plan.change(Request, pk, batch_id=heir)
    plan.remove(Request, history.own(Request))
    counts = defaultdict(list)
    for batch, pk, values in history.entries(Kind.GIVEN, Submission):
        counts[pk].append((batch, values["times"]))
    timed_since: dict[int, int] = {}
    for row in plan.afterwards(Request, "submission_id", counts, "submission_id", "batch_id"):
        place = history.place.get(row["batch_id"], -1)
        timed_since[row["submission_id"]] = min(place, timed_since.get(row["submission_id"], place))
    for row in plan.afterwards(Submission, "id", counts, "times"):
        until = timed_since.get(row["id"], len(history.place))
        counted = [n for batch, n in counts[row["id"]] if batch != history.undone and history.place[batch] < until]
        if (times := max(counted, default=1)) != row["times"]:
            plan.change(Submission, row["id"], times=times)
