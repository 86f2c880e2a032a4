"""Whatever is missing, each format gives a reason: never NaN, a crash or a false zero."""

import io
import json
import re

import pytest
from openpyxl import load_workbook

from annotate.models import Skip
from judges.reports.build import build_report
from judges.reports.snapshots import report_of, save_snapshot
from kappadesk.report.formats import CONTENT_TYPES, render_report
from tests.factories import add_judge
from tests.judges.reports.cases import add_answers, commonest, judge, label, load


def nothing(project):
    pass


def questions_only(project):
    load(project, [{"question": "Why?"}])


def no_labels(project):
    commonest(project, 20, 0)


def no_judge(project):
    label(add_answers(project, 40), 35)


def one_label(project):
    answers = add_answers(project, 20, meta={"domain": "law"}, latency_ms=5)
    label(answers, 1)
    judge(project, answers)
    judge(project, answers, "metric", lambda place: 0.5)


def one_class(project):
    answers = add_answers(project, 40)
    for rater in ("a1", "a2"):
        label(answers, 35, rater, lambda place: "perfect")
    judge(project, answers, says=lambda place: "accurate")
    judge(project, answers, "metric", lambda place: place / 40)


def people_never_vary(project):
    answers = add_answers(project, 40)
    label(answers, 35, says=lambda place: "perfect")
    judge(project, answers)


def failed_everywhere(project):
    answers = add_answers(project, 40)
    label(answers, 35)
    judge(project, answers, says=lambda place: None, evaluator="crag")


def never_run(project):
    label(add_answers(project, 40), 35)
    add_judge(project, "idle")


def partly_run(project):
    answers = add_answers(project, 40)
    label(answers, 35)
    judge(project, answers[:20])


def five_answers(project):
    commonest(project, 5, 3)


def five_answers_all_labelled(project):
    commonest(project, 5, 5)


def all_skipped(project):
    Skip.objects.bulk_create(Skip(answer=answer) for answer in commonest(project, 5, 0))


def hand_picked(project):
    answers = add_answers(project, 30)
    label(answers[5:], 20, source="import")
    judge(project, answers)


def no_shared_question(project):
    commonest(project, 10, 10)
    load(project, [{"id": "other", "question": "Why?", "answer": "So.", "system": "system-b"}])


def estimates_in(data):
    if isinstance(data, dict) and "low" in data:
        yield data
    elif isinstance(data, dict | list):
        for each in data.values() if isinstance(data, dict) else data:
            yield from estimates_in(each)


@pytest.mark.parametrize(
    ("case", "said", "unknown"),
    [
        (nothing, "no answers yet", ""),
        (questions_only, "no answers yet", ""),
        (no_labels, "Nobody has labelled an answer yet", "kappa human corrected"),
        (no_judge, "it takes a judge's verdicts", "corrected"),
        (one_label, "Label the next 19 questions", "kappa corrected"),
        (one_class, "one and the same class", "kappa"),
        (people_never_vary, "people gave all 35 answers one class", ""),
        (failed_everywhere, "failed on all 40 answers", "kappa corrected"),
        (never_run, "has given no verdict yet", "kappa corrected"),
        (partly_run, "20 answers that it has not attempted", "corrected"),
        (five_answers, "Label the next 2 questions", "corrected"),
        (five_answers_all_labelled, "needs no correction", ""),
        (all_skipped, "People skipped 100%", "kappa human corrected"),
        (hand_picked, "describes these labels only", "human corrected"),
        (no_shared_question, "none can be compared", ""),
    ],
)
def test_every_format_says_what_is_missing(project, case, said, unknown):
    case(project)
    report = build_report(project)
    files = {name: render_report(report, name) for name in CONTENT_TYPES}
    book = load_workbook(io.BytesIO(files.pop("xlsx")))
    texts = [content.decode().replace("&#x27;", "'").split("</style>")[-1] for content in files.values()]
    texts.append(" ".join(str(value) for sheet in book for row in sheet.values for value in row if value is not None))
    for text in texts:
        assert said in text
        assert not re.search(r"\b(nan|NaN|inf|None)\b|%\(|\x00", text)
    data = json.loads(files["json"])
    for estimate in estimates_in(data):
        assert (estimate["value"] is None) == bool(estimate["reason"])
    for key in unknown.split():
        assert data["judges" if key == "kappa" else "systems"][0][key]["value"] is None
    saved = save_snapshot(project, report, "then", None)
    saved.refresh_from_db()
    assert render_report(report_of(saved), "html") == files["html"]


def test_a_judge_that_failed_everywhere_has_no_mean(project):
    failed_everywhere(project)
    (system,) = build_report(project).systems
    assert system.uncorrected == system.raw == {"lenient": None}
