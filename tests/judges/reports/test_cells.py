"""A cell of a confusion matrix opens exactly the answers that it counts."""

import html
import re
from itertools import product

import pytest
from django.urls import reverse

from judges.models import Endpoint, Judge, SealedAccess, Verdict
from judges.reports.build import build_report
from judges.reports.cells import cell_of
from kappadesk.rubrics.scale import CITATION_SUPPORT, CITATIONS
from tests.factories import add_answers, add_judge, add_label
from tests.judges.reports.cases import load
from tests.judges.reports.test_parts import cited

CELL = {"human": "incorrect", "verdict": "accurate"}


def cells(project, criterion=None):
    """Each one's answers and parts, having checked its count against the report's."""
    criterion, judge = criterion or project.criteria.first(), project.judges.get()
    (shown,), found = build_report(project, criterion.name).judges, {}
    for (row, human), (column, verdict) in product(enumerate(shown.classes), repeat=2):
        cell = cell_of(judge.current, criterion, human, verdict)
        assert cell.count == shown.confusion[row][column]
        if cell.listed:
            found[human, verdict] = cell.count, {(each.answer_id, part) for each in cell.listed for part in each.parts}
    return found


def whole(answers):
    return {(answer.pk, "") for answer in answers}


@pytest.fixture
def answers(project):
    """The random sample is the first twelve, all incorrect."""
    answers = add_answers(project, 20)
    for answer in answers[:12]:
        add_label(answer, "first", "incorrect")
    return answers


def test_ties_count_in_part_and_labels_outside_the_estimate_not_at_all(project, answers, kappadesk):
    add_label(answers[0], "second", "perfect")
    add_label(answers[1], "careless", "perfect")
    add_label(answers[18], "first", "incorrect", source="queue")
    assert kappadesk("exclude", "trial", "--annotator", "careless")[0] == 0
    add_judge(project, "lenient", dict.fromkeys(answers, "accurate") | {answers[2]: None})
    earlier = {"status": "scored", "value": "accurate", "score": None, "confidence": None}
    Verdict.objects.filter(answer=answers[3]).update(value="incorrect", status="stale", before_review=earlier)
    assert cells(project) == {
        ("incorrect", "accurate"): (10.5, whole(answers[:2] + answers[3:12])),
        ("accurate", "accurate"): (0.5, whole(answers[:1])),
    }


def test_a_tuned_judges_cell_is_the_sealed_half_and_asks_first(project, answers, owner, client_of):
    sealed = [answer for answer in answers[:12] if answer.question.sealed]
    judge = add_judge(project, "tuned", dict.fromkeys(answers, "accurate"), tuned=True)
    assert 1 < len(sealed) < 12
    assert cells(project) == {("incorrect", "accurate"): (len(sealed), whole(sealed))}

    client = client_of(owner)
    report = client.get("/p/trial/report/").text
    url = html.unescape(re.search(r'href="([^"]*human=incorrect&amp;verdict=accurate[^"]*)"', report)[1])
    page = client.get(url)
    assert f"This cell holds {len(sealed)} sealed answers" in page.text
    assert "answer" not in page.context and not SealedAccess.objects.exists()
    seen, at = [], ""
    while at is not None:
        page = client.get(f"{url}&half=both&at={at}")
        seen.append(page.context["answer"])
        at = page.context["later"]
    assert (seen, judge.sealed_looks.count()) == (sealed, len(sealed))
    assert client.get(url.replace("incorrect", "other")).status_code == 400


def test_viewing_the_workbench_hides_nothing(project, answers, owner, client_of):
    model = {"endpoint": Endpoint.objects.create(name="local", base_url="http://127.0.0.1:1/v1"), "model": "m"}
    judge = add_judge(project, "plain", dict.fromkeys(answers, "accurate"), evaluator="crag", **model)
    client = client_of(owner)
    assert client.get(reverse("workbench", args=["trial", judge.pk])).status_code == 200
    assert Judge.objects.get().tuning_since is None
    for route in ("review-judge", "report-cell"):
        assert len(client.get(reverse(route, args=["trial", judge.pk]), CELL).context["selection"].listed) == 12
    unsealed = next(answer for answer in answers[:12] if not answer.question.sealed)
    client.post(reverse("workbench-example", args=["trial", judge.pk]), {"answer": unsealed.pk})
    assert Judge.objects.get().tuning_since is not None


def test_parts_count_one_by_one(db):
    wrong, right = ("unsupported", ["none"]), ("supported", ["full"])
    rows = [cited("q1", [wrong, wrong, right], [right] * 3), cited("q2", [right], [wrong])]
    project = load("cited", rows, rubric=[CITATIONS, CITATION_SUPPORT])
    first, second = project.answers.order_by("question__key").values_list("pk", flat=True)
    assert cells(project, project.criteria.get(name="citations")) == {
        ("unsupported", "supported"): (2, {(first, "1"), (first, "2")}),
        ("supported", "supported"): (1, {(first, "3")}),
        ("supported", "unsupported"): (1, {(second, "1")}),
    }
