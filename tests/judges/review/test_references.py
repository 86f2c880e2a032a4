import pytest

from annotate.labels.labelling import flag_reference
from annotate.models import Flag
from judges.models import Verdict
from judges.runs.driver import run_version
from judges.versions.editing import save_judge
from tests.factories import add_answer, add_label, annotator_of

FLAGS = "/p/trial/review/references/"


@pytest.fixture
def answer(project, teammate):
    answer = add_answer(project, "q", "Canberra", references=["Sydney"])
    add_label(answer, "rater-1", "incorrect")
    flag_reference(annotator_of(project, teammate), answer.pk, "Not the capital")
    return answer


def correct(client, answer, text, **more):
    return client.post(f"/p/trial/answers/{answer.pk}/reference/", {"reference": [text, ""], **more}, follow=True)


def test_a_flag_is_listed_until_it_is_resolved(client_of, reviewer, answer):
    client = client_of(reviewer)
    assert "Not the capital" in client.get(FLAGS).text
    assert "No flag is open" in client.post(f"/p/trial/review/flags/{Flag.objects.get().pk}/", follow=True).text
    assert "Not the capital" in client.get(FLAGS + "?show=resolved").text


def test_a_correction_renews_the_verdict_and_offers_the_label(client_of, project, reviewer, answer):
    version = save_judge(project, "exact-match")
    run_version(version)
    assert Verdict.objects.get().value == "incorrect"

    client = client_of(reviewer)
    assert "older than their reference: 1" in correct(client, answer, "Canberra").text
    assert Verdict.objects.get().status in ("stale", "pending")
    run_version(version)
    assert Verdict.objects.values_list("status", "value").get() == ("scored", "accurate")

    page = client.get("/p/trial/review/?show=corrected")
    assert page.context["answer"] == answer
    assert "Sydney" in page.text
    client.post(f"/p/trial/answers/{answer.pk}/settle/", {"value": "perfect"})
    assert "No label is waiting" in client.get("/p/trial/review/?show=corrected").text


def test_what_was_typed_survives_a_clash(client_of, owner, reviewer, answer):
    correct(client_of(owner), answer, "Canberra", replaces=0)
    page = correct(client_of(reviewer), answer, "Canberra, ACT", replaces=0, note="From the atlas")
    assert page.status_code == 409
    assert "Canberra, ACT</textarea>" in page.text
    assert "From the atlas" in page.text
