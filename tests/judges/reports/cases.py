"""Projects whose right figures can be worked out by hand."""

import json

from annotate.models import Label, Rater
from annotate.projects.lifecycle import find_project
from judges.models import Verdict
from judges.reports.build import build_report
from kappadesk.formats.native import row_from_dict
from kappadesk.report.formats import render_report
from kappadesk.site.data.imports import import_rows
from tests.factories import add_judge

VERDICT = {"perfect": "accurate", "acceptable": "accurate", "missing": "missing", "incorrect": "incorrect"}
# Of every ten answers. The score is (5 + 2 × 0.5 − 2) / 10 = 0.4.
TEN = ["perfect"] * 3 + ["incorrect", "acceptable", "perfect", "missing", "perfect", "acceptable", "incorrect"]


def truth(place):
    return TEN[place % 10]


def lenient(place):
    """Right, except that it accepts one incorrect answer in four."""
    return "accurate" if place % 20 == 3 else VERDICT[truth(place)]


def load(project, rows, **options):
    """`project` may be the name of a new one."""
    import_rows(project, (row_from_dict(row, "a row") for row in rows), **options)
    return find_project(project) if isinstance(project, str) else project


def add_answers(project, count, system="system-a", text="Answer {}", **fields):
    """In the project's random order."""
    row = {"system": system, **fields}
    load(
        project, [{"id": f"q{n}", "question": f"Question {n}?", "answer": text.format(n), **row} for n in range(count)]
    )
    return list(
        project.answers.filter(submissions__system__name=system).select_related("question").order_by("position")
    )


def label(answers, count, rater="a1", says=truth, source="random"):
    project = answers[0].project
    given = {"criterion": project.criteria.first(), "source": source}
    given["rater"], _ = Rater.objects.get_or_create(project=project, name=rater)
    Label.objects.bulk_create(
        Label(answer=each, value=says(place), **given) for place, each in enumerate(answers[:count])
    )


def judge(project, answers, name="lenient", says=lenient, **fields):
    """`says` gives a value, a score, None for a failure, or a verdict's fields."""
    made = add_judge(project, name, **fields)
    verdicts = []
    for place, answer in enumerate(answers):
        said = says(place)
        if not isinstance(said, dict):
            said = {"status": "failed"} if said is None else {"value" if isinstance(said, str) else "score": said}
        verdicts.append(Verdict(version=made.current, answer=answer, **{"status": "scored", **said}))
    Verdict.objects.bulk_create(verdicts)
    return made


def commonest(project, answers=200, labels=60):
    """One person, one system and one judge."""
    made = add_answers(project, answers)
    label(made, labels)
    judge(project, made)
    return made


def data_of(project, *choices, **options):
    return json.loads(render_report(build_report(project, *choices, **options), "json"))


def opening(project, topic=None):
    return " ".join(each["text"] for each in data_of(project)["summary"] if topic in (None, each["topic"]))
