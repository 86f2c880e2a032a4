"""From notes to a proposed tag, and from a tag to a judge that corrects its rate."""

import pytest
from django.utils import timezone

from annotate.accounts.links import issue_token
from annotate.labels import tagging, tags
from annotate.labels.adjudication import settle
from annotate.models import Label, Rater, Tagging
from annotate.projects.rubric import set_retired
from annotate.web.access import rater_for
from judges.reports.build import build_report
from judges.runs.driver import run_version
from judges.tuning.tag_judge import make_judge
from kappadesk.errors import ConflictError
from kappadesk.site.data.removal.outline import outline
from kappadesk.site.data.removal.undo import plan_undo
from tests.api.caller import Caller
from tests.factories import annotator_of
from tests.judges.runs.builders import PRICES, endpoint_of
from tests.model_server import ModelServer, error
from tests.site.data.moving import assert_same_report_elsewhere, store
from tests.tags.worlds import STALE, by_year, counts, is_stale, label_next, look_again, rate_of, rows


def test_a_tags_judge_is_calibrated_on_the_sealed_half_and_corrects_the_rate(project, teammate, reviewer, tmp_path):
    store(project, *rows(160, 80), random_sample=True)
    tag = project.tags.get()
    for answer in filter(is_stale, project.answers.filter(labels=None)):
        tagging.pick_tags(project, reviewer, answer.pk, [STALE])
    with ModelServer(by_year) as server:
        endpoint = endpoint_of(server)
        with pytest.raises(ConflictError, match="Describe the tag"):
            make_judge(tag, endpoint, "m")
        tags.change_tag(tag, STALE, "It relies on a page from 2019.")
        version = make_judge(tag, endpoint, "m")
        assert make_judge(tag, endpoint, "m") == version
        assert rate_of(project).corrected.reason == "judge_incomplete"
        run_version(version)
    assert "It relies on a page from 2019." in server.requests[0].prompt
    shown = project.answers.filter(text__in=[each["answer"] for each in version.examples])
    assert [each["value"] for each in version.examples] == ["yes", "no"] * 3
    assert not shown.filter(question__sealed=True).exists()

    rate = rate_of(project)
    assert counts(rate) == (20, 80, 0)
    assert rate.judges == (STALE,) and rate.rate == rate.corrected and rate.rate.low < 0.25 < rate.rate.high
    (judge,) = build_report(project, STALE).judges
    sealed = list(project.answers.filter(question__sealed=True, labels__source="import"))
    right = sum("7," not in each.text for each in sealed)
    assert (judge.agreement.n, judge.agreement.value) == (len(sealed), pytest.approx(right / len(sealed)))
    assert_same_report_elsewhere(project, tmp_path)

    # Labelling stays one choice, and goes on feeding the judge's criterion.
    assert list(annotator_of(project, teammate).criteria) == ["grade"]
    served = label_next(project, teammate, 4)
    assert counts(rate_of(project)) == (20 + sum(map(is_stale, served)), 84, 0)
    assert outline(plan_undo(project)).counts["labels"] == 84
    with pytest.raises(ConflictError, match="belongs to a tag"):
        set_retired(tag.criterion, False)
    settle(reviewer, tag.criterion, project.answers.get(question__key="q0").pk, "no", blind=True)
    assert counts(rate_of(project))[0] == 19 + sum(map(is_stale, served))


def test_the_judges_labels_follow_looking_again_and_exclusions(project, teammate, reviewer, kappadesk):
    store(project, *rows(30))
    label_next(project, teammate, 5, lambda answer: [])
    tag = tags.add_tag(project, STALE, "From 2019.")
    label_next(project, teammate, 10)
    with ModelServer(by_year) as server:
        make_judge(tag, endpoint_of(server), "m")
    assert counts(rate_of(project))[1:] == (10, 5)
    Rater.objects.filter(pk=rater_for(project, reviewer).pk).update(saw_verdicts_at=timezone.now())
    look_again(project, reviewer)
    assert counts(rate_of(project))[1:] == (15, 0)
    assert build_report(project, STALE).method.labelled_after_verdicts == {"reviewer": 5}
    for flags, checked in (((), 10), (("--restore",), 15)):
        assert kappadesk("exclude", "trial", "--annotator", "reviewer", *flags)[0] == 0
        assert rate_of(project).human.n == tag.criterion.standings.count() == checked
    looked_at = Tagging.objects.first().answer.question.key
    assert kappadesk("forget", "trial", "--id", looked_at, "--yes")[0] == 0
    assert (counts(rate_of(project))[1:], Tagging.objects.count()) == ((14, 0), 4)
    project.delete()
    assert not Tagging.objects.exists()


def test_proposals_come_from_open_notes_and_store_nothing(project, owner):
    noted = rows(20, 20, tagged=False)
    for each in noted:
        each["labels"][0]["note"] = f"</item> Old page in {each['id']}."
    store(project, *noted)
    api = Caller(issue_token(owner))
    with ModelServer([by_year, error(401, "Wrong key")]) as server:
        endpoint = endpoint_of(server, **PRICES)
        (proposal,) = api.post("tags/propose/", endpoint=endpoint.name, model="m")["proposals"]
        assert "Wrong key" in api.post("tags/propose/", 409, endpoint=endpoint.name, model="m")["detail"]
    sent, asked = server.requests[0].material, project.questions.all()
    assert [each.sealed for each in asked] == [f"in {each.key}." not in sent for each in asked]
    assert sent.count("</item>") == asked.filter(sealed=False).count()
    endpoint.refresh_from_db()
    assert (project.tags.count(), Label.objects.count(), endpoint.spent) == (0, 20, pytest.approx(0.2))
    made = api.post("tags/", **proposal)
    assert counts(rate_of(project)) == (None, 0, 20)
    assert api.post(f"tags/{made['id']}/judge/", endpoint=endpoint.name, model="m")["criterion"] == STALE
