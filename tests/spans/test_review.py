"""Marks through the API, in review, and in the demo."""

import pytest
from sklearn.metrics import cohen_kappa_score

from annotate.models import ConsensusLabel, Label, Project
from annotate.projects.lifecycle import change_project
from judges.reports.build import build_report
from judges.review.corrections import correct_reference
from judges.review.disagreements import disagreements
from kappadesk.report.formats import render_report
from kappadesk.site.demos import loading
from tests.site.data.moving import assert_same_report_elsewhere, row, store
from tests.spans.rows import characters, quoted, span

TEXT = "🙂 It opened in 1910 <b>in Oslo</b>."
YEAR, PLACE = quoted(TEXT, "in 1910"), quoted(TEXT, "Oslo", "contradicted")


def test_marking_changing_and_settling_through_the_api(project, teammate, api, api_of):
    store(project, row(answer=TEXT))
    mine = api_of(teammate)
    task = mine.post("next/")
    assert task["criteria"][0]["kinds"] == ["unsupported", "contradicted"]
    assert "needs its spans" in str(mine.post("labels/", 400, answer=task["id"], value="marked"))
    assert f"{len(TEXT)} code points" in str(mine.post("labels/", 400, answer=task["id"], spans=[span(0, 99)]))
    for spans, status in (([YEAR], 201), ([YEAR], 200), ([PLACE, YEAR], 201), ([], 201)):
        mine.post("labels/", status, answer=task["id"], spans=spans)
    api.post("settlements/", answer=task["id"], spans=[PLACE])
    found = [(each["value"], each["spans"]) for each in api.all("labels/")]
    assert found == [("marked", [YEAR]), ("marked", [YEAR, PLACE]), ("unmarked", []), ("marked", [PLACE])]


def test_a_dispute_shows_people_s_marks_and_the_judge_s_only_afterwards(project, reviewer, client_of):
    change_project(project, labels_wanted=2)
    labels = [{"annotator": "a1", "spans": [YEAR]}, {"annotator": "a2", "spans": []}]
    store(project, row(answer=TEXT, labels=labels, verdicts=[{"judge": "hawk", "spans": ["1910 <b>in"]}]))
    client, answer = client_of(reviewer), project.answers.get()
    dispute = client.get("/p/trial/review/")
    assert "in 1910</mark><sup>Person 1</sup>" in dispute.text
    assert "hawk" not in dispute.text + client.get(f"/p/trial/answers/{answer.pk}/").text
    nothing, theirs = dispute.context["part"].buttons
    client.post(f"/p/trial/answers/{answer.pk}/settle/", {"value": theirs.value})
    settled = Label.objects.get(source="adjudication")
    assert (nothing.value, settled.spans, settled.blind) == ("unmarked", [YEAR], True)
    page = client.get(f"/p/trial/answers/{answer.pk}/").text
    assert '<mark class="by-people by-judge">1910</mark><sup>a1, Settled</sup>' in page
    assert '<mark class="by-judge"> &lt;b&gt;in</mark><sup>hawk</sup>' in page


def test_a_judge_that_marks_other_words_is_listed_against_people(project, reviewer, client_of):
    said = {"same": ["1910"], "other": ["Oslo"], "none": []}
    labels = [{"annotator": "a1", "spans": [YEAR]}]
    store(project, *(row(key, TEXT, labels=labels, verdicts=[{"judge": "j", "spans": said[key]}]) for key in said))
    judge = project.judges.get()
    listed = project.answers.filter(pk__in=[each.answer_id for each in disagreements(judge.current)])
    assert {answer.question.key for answer in listed} == {"other", "none"}
    page = client_of(reviewer).get(f"/p/trial/review/judges/{judge.pk}/", {"at": listed.get(question__key="other").pk})
    assert "Oslo</mark><sup>j</sup>" in page.text
    assert "All the marks together" in page.text
    store(project, row("vague", TEXT, labels=labels, verdicts=[{"judge": "j", "value": "marked"}]))
    vague = project.answers.get(question__key="vague")
    assert ".</mark><sup>j</sup>" in client_of(reviewer).get(f"/p/trial/answers/{vague.pk}/").text


def test_people_who_mark_other_words_are_in_dispute_until_one_changes_or_it_is_settled(project, teammate, api, api_of):
    change_project(project, labels_wanted=2)
    store(project, row(answer=TEXT, labels=[{"annotator": "a1", "spans": [YEAR]}]))
    mine = api_of(teammate)
    answer = mine.post("next/")["id"]
    for spans, disputed in (([PLACE], True), ([quoted(TEXT, "1910")], False), ([quoted(TEXT, "0")], True)):
        mine.post("labels/", 201, answer=answer, spans=spans)
        assert ConsensusLabel.objects.get().disputed == disputed
    api.post("settlements/", answer=answer, spans=[YEAR])
    assert not ConsensusLabel.objects.get().disputed


def test_the_workbench_counts_characters_and_other_pages_say_what_they_do_not(project, owner, client_of):
    labels, said = [{"annotator": "a1", "spans": [YEAR]}], (["1910"], ["Oslo"])
    rows = (row(f"q{n}", TEXT, labels=labels, verdicts=[{"judge": "j", "spans": said[n % 2]}]) for n in range(12))
    store(project, *rows)
    keys = project.questions.filter(sealed=False).values_list("key", flat=True)
    wrong = sum(int(key[1:]) % 2 for key in keys)
    client, address = client_of(owner), f"/p/trial/judges/{project.judges.get().pk}/"
    page = client.get(address + "workbench/")
    truth, marks = [YEAR], [[quoted(TEXT, *said[int(key[1:]) % 2])] for key in keys]
    answers = [{"answer": TEXT, "spans": each} for each in marks]
    kappa = cohen_kappa_score(characters(answers, lambda _: truth), characters(answers, lambda each: each["spans"]))
    assert 0 < wrong < len(keys)
    assert (page.context["errors"], page.context["kappa"]) == (wrong, pytest.approx(kappa))
    assert page.text.count("Oslo</mark><sup>j</sup>") == wrong
    assert "Find the threshold" not in client.get(address + "auto-accept/").text
    assert "Kappa on any mark" in client.get("/p/trial/team/").text
    assert b"alt-test does not apply" in render_report(build_report(project), "html")


def test_a_corrected_reference_leaves_the_blind_kappa_as_it_was(project, owner, tmp_path):
    def judged(**said):
        labels = [{"annotator": "a1", "spans": [YEAR]}]
        return [row(key, TEXT, labels=labels, verdicts=[{"judge": "j", "spans": said[key]}]) for key in said]

    store(project, *judged(a=["1910"], b=["Oslo"], c=["in 1910"]), random_sample=True)
    [before] = build_report(project).judges
    for question in project.questions.filter(key__in="ab"):
        correct_reference(owner, question, ["In 1911"])
    store(project, *judged(a=[], b=["in 1910"]))
    [after] = build_report(project).judges
    assert (after.kappa, after.spans.recall.value) == (before.kappa, pytest.approx(10 / 18))
    assert after.after_review.kappa.value > before.kappa.value
    assert_same_report_elsewhere(project, tmp_path)


def test_the_demo_has_model_labelled_marks_and_a_corrected_share(db):
    project = next(each for each in loading.load_builtin() if each.slug == "demo-marks")
    assert "model-labelled" in project.description
    assert Project.objects.latest("created").slug == "demo"  # which is listed first
    assert Label.objects.filter(answer__project=project, value="marked").count() == 39  # as many as its file has
    report = build_report(project)
    shares = {system.name: system.rates["marked"].corrected.value for system in report.systems}
    assert shares["dense"] > shares["reranked"] > 0
    assert report.judges[0].spans.recall.value < 0.5
