import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from annotate.models import Membership
from annotate.projects.lifecycle import create_project
from judges.reports.build import build_report
from judges.runs.driver import run_version
from judges.tuning import jobs, workbench
from judges.versions.editing import add_version, revised, save_judge
from tests.factories import add_judge
from tests.judges.runs.builders import KEY, crag_at
from tests.judges.tuning.worlds import RULE, fill, rows, teachable
from tests.model_server import ModelServer

PAGES = ("workbench", "align", "sealed-test", "auto-accept")


@pytest.fixture
def crag(project):
    with ModelServer(teachable) as server:
        version = crag_at(fill(project, rows(48)), server)
        run_version(version)
        yield version


def at(route, version):
    return reverse(route, args=[version.judge.project.slug, version.judge_id])


def hedges(project, sealed=False):
    return list(project.answers.filter(text__startswith="Perhaps", question__sealed=sealed))


def misjudged(project):
    """The open misspellings and hedges."""
    return [each for each in project.questions.filter(sealed=False) if int(each.key[1:]) % 4 > 1]


def test_the_workbench_shows_only_open_errors_and_viewing_it_hides_nothing_in_review(project, crag, owner, client_of):
    client = client_of(owner)
    shown = client.get(at("workbench", crag)).context
    assert shown["errors"] == len(misjudged(project))
    assert not any(case["answer"].question.sealed for case in shown["cases"])
    assert not project.sealed_looks.exists()
    assert client.get(at("review-judge", crag)).context["selection"].half == "both"


def test_a_save_is_a_tuned_draft_that_says_what_it_fixed(project, crag, owner, client_of):
    client, form = client_of(owner), {"endpoint": crag.endpoint_id, "model": "m", "setting-max_words": 0}
    client.post(at("workbench", crag), {**form, "prompt": workbench.prompt_of(crag)})
    assert crag.judge.versions.count() == 1

    client.post(at("workbench", crag), {**form, "prompt": RULE, "run": ""})
    draft = crag.judge.versions.last()
    assert (draft.tuned, draft.parent, project.judges.get().current) == (True, crag, crag)
    assert len(draft.tuned_on) == project.questions.filter(sealed=False).count()
    run_version(draft, answers=draft.runs.get().options["answers"])
    assert not draft.verdicts.filter(answer__question__sealed=True).exists()
    shown = client.get(at("workbench", crag)).context
    assert (len(shown["changes"].fixed), shown["changes"].broke, shown["errors"]) == (len(misjudged(project)), [], 0)
    assert ("+", RULE) in shown["differences"]


def test_a_plain_edit_after_the_workbench_is_tuned_too(crag, owner, client_of):
    assert not add_version(crag.judge, revised(crag, prompt="Before"), make_current=False).tuned
    client_of(owner).get(at("workbench", crag))
    crag.judge.refresh_from_db()
    assert add_version(crag.judge, revised(crag, prompt="After")).tuned_on


def test_examples_add_up_and_a_sealed_answer_is_refused(project, crag, owner, client_of):
    chosen = hedges(project)[:2]
    for answer in [*chosen, chosen[0], hedges(project, sealed=True)[0]]:
        page = client_of(owner).post(at("workbench-example", crag), {"answer": answer.pk}, follow=True)
    assert "It cannot be an example" in page.text
    examples = crag.judge.versions.last().examples
    assert [(each["answer"], each["value"]) for each in examples] == [(each.text, "incorrect") for each in chosen]
    assert crag.judge.versions.count() == 3


def test_alignment_starts_in_the_background_and_shows_its_result(crag, owner, client_of):
    client = client_of(owner)
    assert "greater than or equal to 60" in client.post(at("align", crag), {"methods": "prompt", "budget": 3}).text
    assert (
        "Waiting for a worker" in client.post(at("align", crag), {"methods": "prompt", "budget": 200}, follow=True).text
    )
    jobs.work(jobs.take_up(jobs.jobs_of(crag.judge).get().pk))
    assert "Better: on the sealed half" in client.get(at("align", crag)).text


def test_every_page_opens_for_every_kind_of_judge_and_only_for_managers(project, owner, reviewer, outsider, client_of):
    client = client_of(owner)
    versions = [save_judge(project, "token-f1"), add_judge(project, "imported").current]
    for step in ("empty", "labelled"):
        for version, route in ((version, route) for version in versions for route in PAGES):
            assert client.get(at(route, version), {"percent": 10, "page": "x", "show": "?"}).status_code == 200, step
        assert client.get(reverse("release", args=["trial"])).status_code == 200
        if step == "empty":
            versions.append(save_judge(fill(project, rows(48)), "learned"))
    for route in (*PAGES, "workbench-run", "workbench-example", "judge-export"):
        assert [client_of(each).post(at(route, versions[0])).status_code for each in (reviewer, outsider)] == [403, 404]
    assert client.get(at("workbench", versions[0]), {"version": "99"}).status_code == 404
    assert "Enter a number" in client.get(at("auto-accept", versions[0]), {"percent": "nan"}).text


@pytest.fixture
def elsewhere(owner):
    other = create_project("Other", seed="another")
    Membership.objects.create(project=other, user=owner, role="manager")
    return other


def upload(client, content, **fields):
    return client.post("/p/other/judges/import/", {"file": SimpleUploadedFile("judge.json", content), **fields})


def test_a_judge_travels_without_its_key_and_is_unmeasured_there(project, crag, owner, client_of, elsewhere):
    tuned = workbench.add_example(workbench.save(crag, prompt=RULE), hedges(project)[0])
    run_version(tuned)
    content = client_of(owner).post(at("judge-export", crag), {"version": tuned.number}).content
    assert json.loads(content)["measured"]["kappa"]["value"] == 1
    assert KEY.encode() not in content
    assert crag.endpoint.base_url.encode() not in content
    assert project.sealed_looks.count() == 1

    fill(elsewhere, rows(48, labelled=0, prefix="renamed-"))
    assert "Choose an endpoint" in upload(client_of(owner), content).text
    upload(client_of(owner), content, endpoint=crag.endpoint_id)
    imported = elsewhere.judges.get().current
    assert (imported.prompt, imported.examples, imported.tuned) == (RULE, tuned.examples, True)
    run_version(imported)
    assert build_report(elsewhere).judges[0].kappa.value is None
    # The same questions have other ids here, and some are sealed: it is still not scored on them.
    known = elsewhere.questions.filter(digest__in=imported.tuned_on).values_list("text", flat=True)
    assert set(known) == set(project.questions.filter(sealed=False).values_list("text", flat=True))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"\xff not json", "not a judge"),
        (lambda data: data | {"kappadesk_judge": 3}, "damaged at “kappadesk_judge”"),
        (lambda data: data | {"evaluator": "recorded"}, "There is no evaluator"),
        (lambda data: data | {"fitted": None}, "lacks its coefficients"),
        (lambda data: data | {"values": ["yes", "no"]}, "has other options"),
        (lambda data: data | {"examples": [{"question": 1}]}, "damaged at “examples.0"),
        (lambda data: data["fitted"]["regression"]["intercepts"].pop() and data, "one number per class"),
    ],
)
def test_a_damaged_file_is_refused(owner, client_of, elsewhere, damage, message):
    regression = {"classes": ["accurate", "incorrect"], "intercepts": [0, 1], "weights": {"contains": [0, -2]}}
    data = {"kappadesk_judge": 1, "name": "l", "evaluator": "learned", "criterion": "grade", "unit": "answer"}
    data |= {
        "values": ["perfect", "acceptable", "missing", "incorrect"],
        "fitted": {"regression": regression, "labels": 9},
    }
    damaged = damage(data)
    assert (
        message
        in upload(client_of(owner), damaged if isinstance(damaged, bytes) else json.dumps(damaged).encode()).text
    )
    assert not elsewhere.judges.exists()


def test_a_save_keeps_an_example_that_was_added_after_its_page_was_opened(project, crag, owner, client_of):
    first, second = hedges(project)[:2]
    workbench.add_example(workbench.add_example(crag, first), second)
    form = {"endpoint": crag.endpoint_id, "model": "m", "setting-max_words": 0, "prompt": RULE, "version": 1}
    client_of(owner).post(at("workbench", crag), {**form, "examples_shown": 1})  # the first is unticked
    assert [each["question"] for each in crag.judge.versions.last().examples] == [second.question.text]
