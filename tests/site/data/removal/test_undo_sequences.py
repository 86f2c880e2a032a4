"""Random sequences of imports, labels and undos. Each result must equal a project that never had the undone imports.

The world is tiny, so that imports keep meeting one another's rows. Set UNDO_SEEDS=FIRST:LAST to try more sequences.
"""

import json
import os
import random
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import pytest
from django.db import transaction

from annotate.labels.references import correct
from annotate.models import Answer, ConsensusLabel, Provenance, User
from annotate.projects.lifecycle import create_project
from annotate.queues.planning import recount
from judges.reports.build import build_report
from judges.runs.stale import mark_stale
from kappadesk.errors import InputError
from kappadesk.report.formats import as_data
from kappadesk.site.data.removal import steps
from kappadesk.site.data.removal.undo import plan_undo
from tests.factories import add_label
from tests.site.data.moving import exported, store

# Each once found a fault: in values, requests and versions after an earlier undo, or in a label's or verdict's past.
SEEDS = (
    range(*map(int, os.environ["UNDO_SEEDS"].split(":"))) if "UNDO_SEEDS" in os.environ else (25, 43, 46, 56, 76, 140)
)
GRADES = ("perfect", "missing", "incorrect")
AT_WORK = ("a1", "p", "reviewer")  # they stay in the project even when all their work goes
TIMES = ("2020-01-01T00:00:00Z", "2020-02-01T00:00:00Z", "2020-03-01T00:00:00Z")


@dataclass(eq=False)
class Import:
    rows: list
    options: dict = field(default_factory=dict)
    number: int = 0

    def happen(self, project):
        store(project, *json.loads(json.dumps(self.rows)), **self.options)
        return project.batches.latest("pk").pk


@dataclass(eq=False)
class Work:
    """A label, or without a value a corrected reference."""

    key: str
    text: str
    person: str
    value: str

    def answer(self, project):
        return project.answers.filter(question__key=self.key, text=self.text).first()

    def happen(self, project):
        answer = self.answer(project)
        if self.value:
            add_label(answer, self.person, self.value)
            recount(project)
        else:
            with suppress(InputError):
                correct(User.objects.get_or_create(username="reviewer")[0], answer.question, ["Corrected"])
                mark_stale(answer.question)


def random_import(draw, earlier):
    """A new file, one from before, or one from before with some rows changed."""
    often = {name: draw.choice((0, 0.4, 0.9)) for name in ("labels", "verdicts", "details", "review", "traffic")}
    systems, judge_is_failing = draw.choice((["a"], ["a"], ["b"], ["a", "b"])), draw.random() < 0.3

    def chance(what, share=1.0):
        return draw.random() < often[what] * share

    def new_row():
        key, system = f"q{draw.randrange(4)}", draw.choice(systems)
        text = "Shared" if key < "q2" else f"Of {system}"
        row = {"id": key, "question": f"Question {key}?", "system": system, "answer": text}
        details = {
            "references": [draw.choice("RS")],
            "meta": {draw.choice("xy"): draw.choice("uv")},
            "latency_ms": draw.randrange(1, 4),
            "model": draw.choice("mn"),
            "conversation": f"c-{key}",  # turns of one conversation would keep the order that they were stored in
        }
        row |= {name: value for name, value in details.items() if chance("details", 0.5)}
        if chance("traffic", 0.6):
            row |= draw.choice(({"times": draw.randrange(2, 5)}, {"asked_at": draw.choice(TIMES[:2])}))
        if chance("labels"):
            dated = {"time": draw.choice(TIMES)} if draw.random() < 0.4 else {}
            row["labels"] = [{"annotator": draw.choice(("a1", "a1", "a2")), "value": draw.choice(GRADES), **dated}]
        elif chance("labels", 0.4):
            row["skips"] = [{"annotator": "a2", "reason": draw.choice(("long", "odd"))}]
        if chance("verdicts"):
            failed = judge_is_failing and draw.random() < 0.5
            said = {"status": "failed"} if failed else {"value": draw.choice(("accurate", "accurate", "incorrect"))}
            row["verdicts"] = [{"judge": "j", **said}]
        if chance("review", 0.3):
            flag = {"annotator": "a3", "note": draw.choice("NO"), "time": TIMES[0]}
            row["review"] = draw.choice(
                ({"gold": [{"value": draw.choice(GRADES), "time": TIMES[0]}]}, {"flags": [flag]})
            )
        return row

    rows = [new_row() for _ in range(draw.randint(1, 5))]
    if earlier and draw.random() < 0.4:
        rows = draw.choice(earlier).rows + rows[: draw.randrange(2)]
    options = {"random_sample": draw.random() < 0.4, "new_version": draw.random() < 0.1}
    return Import(rows, options | ({"overlap": draw.randint(1, 3)} if draw.random() < 0.2 else {}))


def comparable(data, key=""):
    """Without the moments at which things happened, the order of what has none, and what a reference's editor saw."""
    if isinstance(data, dict):
        return {name: comparable(value, name) for name, value in data.items() if name != "before"}
    if isinstance(data, list | tuple):
        items = [comparable(item) for item in data]
        return items if key in ("history", "versions") else sorted(items, key=partial(json.dumps, sort_keys=True))
    if isinstance(data, float):
        return round(data, 9)
    return "some time" if key in ("time", "created", "date") and not str(data).startswith("2020") else data


def state_of(project):
    rows = exported(project)
    header = next((row.pop("project") for row in rows if "project" in row), {})
    header["annotators"] = [each for each in header.get("annotators", ()) if each["name"] not in AT_WORK]
    index = ConsensusLabel.objects.filter(criterion__project=project)
    return {
        "header": comparable(header),
        "rows": {(row["id"], row.get("system", "")): comparable(row) for row in rows},
        "counts": (project.question_count, project.answer_count, project.labels_wanted),
        "queues": sorted(project.queues.filter(closed=False).values_list("kind", "wanted", "done")),
        "index": sorted(index.values_list("answer__question__key", "answer__text", "position", "value", "disputed")),
        "systems": list(project.systems.values_list("name", flat=True)),
        "report": comparable(as_data(build_report(project)) | {"project": ""}),
    }


def differences(found, expected, path=""):
    if isinstance(found, dict) and isinstance(expected, dict):
        for key in found | expected:
            yield from differences(found.get(key), expected.get(key), f"{path}/{key}")
    elif isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        for place, pair in enumerate(zip(found, expected, strict=True)):
            yield from differences(*pair, f"{path}/{place}")
    elif found != expected:
        yield f"{path}: {found}, and not {expected}"


def state_after(events):
    """None if someone worked on an answer before any remaining import brought it, which could not have happened."""
    with transaction.atomic():
        project = create_project("Trial", slug="never", seed="fixed")
        for event in events:
            if isinstance(event, Work) and event.answer(project) is None:
                transaction.set_rollback(True)
                return None
            event.happen(project)
        state = state_of(project)
        transaction.set_rollback(True)
    return state


def random_events(draw, project, events, count):
    for _ in range(count):
        answers = list(project.answers.order_by("pk").values_list("question__key", "text"))
        if answers and draw.random() < 0.25:
            events.append(Work(*draw.choice(answers), draw.choice(("a1", "p")), draw.choice((*GRADES, ""))))
            events[-1].happen(project)
        else:
            events.append(random_import(draw, [event for event in events if isinstance(event, Import)]))
            events[-1].number = events[-1].happen(project)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_project_is_as_if_it_never_had_the_undone_import(project, seed):
    draw, events = random.Random(seed), []
    for count in (5, 1, 0):
        random_events(draw, project, events, count)
        if not (imports := [event for event in events if isinstance(event, Import)]):
            break
        undone = draw.choice(imports[:3])
        steps.carry_out(project, partial(plan_undo, project, undone.number), discard_work=True)
        events = [event for event in events if event is not undone]
        events = [event for event in events if isinstance(event, Import) or still_there(event, project)]
        if expected := state_after(events):
            found = state_of(project)
            if found.pop("systems") != expected.pop("systems"):  # their order stays, and says which is the latest
                found["report"] |= {name: expected["report"][name] for name in ("changes", "trend", "since_first")}
            wrong = "\n".join(differences(found, expected))
            assert not wrong, f"{wrong}\nafter undoing {undone}\nwith {events}"
        assert not Answer.including_hidden.filter(batch=undone.number).exists()
        assert not Provenance.objects.filter(batch=undone.number).exists()


def still_there(work, project):
    if work.value:
        return work.answer(project) is not None
    if question := project.questions.filter(key=work.key, reference_edits__isnull=False).first():
        work.text = question.answers.values_list("text", flat=True).first()
    return question is not None
