import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotate.labels.criteria import find_criterion
from annotate.models import AuditEntry, Gold, Project
from annotate.projects.lifecycle import create_project
from annotate.queues import planning
from annotate.queues.reservations import next_slot
from kappadesk.rubrics.scale import GRADE, Option
from tests.factories import add_answers, add_label, annotator_of

HOME = "/p/trial/settings/"
RUBRIC = f"{HOME}rubric/"
TONE = {
    "name": "tone",
    "unit": "answer",
    "question": "Is it polite?",
    "value": ["polite", "rude", "unsure", ""],
    "score": ["1", "-0.5", "", ""],
    "description": ["Kind", "", "", ""],
    "merges_into": ["", "", "", ""],
}


@pytest.fixture
def client(client_of, owner):
    return client_of(owner)


def settings_with(client, **changes):
    return {field.name: field.value() for field in client.get(HOME).context["form"]} | changes


def test_shares_are_typed_as_percentages_and_more_overlap_reopens_the_queue(project, client):
    add_answers(project, 3)
    assert settings_with(client)["gold_share"] == "10"
    client.post(HOME, settings_with(client, gold_share="7", labels_wanted=2, guidelines="One\r\nTwo"))
    project.refresh_from_db()
    assert (project.gold_share, project.overlap_share, project.guidelines) == (0.07, 1, "One\nTwo")
    assert project.queues.get().wanted == 6


@pytest.mark.parametrize("bad", [{"gold_share": "51"}, {"poor_kappa": "0.9"}, {"overlap_share": "nan"}, {"name": " "}])
def test_bad_settings_save_nothing_and_keep_what_was_typed(project, client, bad):
    page = client.post(HOME, settings_with(client, guidelines="An hour's work", **bad)).text
    project.refresh_from_db()
    assert "Nothing was saved" in page
    assert "An hour&#x27;s work" in page
    assert project.guidelines == ""


def test_deleting_needs_the_name(project, client):
    add_label(add_answers(project, 1)[0], "a1", "perfect")
    assert "type its name exactly" in client.post(f"{HOME}delete/", {"name": "Trail"}).text
    assert Project.objects.exists()
    client.post(f"{HOME}delete/", {"name": "Trial"})
    assert not Project.objects.exists()


def test_a_new_criterion_is_asked(project, client):
    client.post(f"{RUBRIC}new/", TONE)
    options = find_criterion(project, "tone").scale.options
    assert options == (Option("polite", 1, "Kind"), Option("rude", -0.5), Option("unsure", None))
    assert project.queues.get().criteria == ["grade", "tone"]


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ({"name": "Grade"}, "already a criterion"),
        ({"score": ["1", "low", "", ""]}, "needs a number"),
        ({"score": ["1", "inf", "", ""]}, "needs a number"),
    ],
)
def test_a_bad_criterion_is_refused_and_stays_in_the_form(project, client, bad, reason):
    page = client.post(f"{RUBRIC}new/", TONE | bad).text
    assert reason in page
    assert 'value="polite"' in page
    assert project.criteria.get().scale == GRADE


def test_a_used_criterion_can_be_reworded_but_not_rescored(project, client):
    client.post(f"{RUBRIC}new/", TONE)
    add_label(add_answers(project, 1)[0], "a1", "rude", criterion="tone")
    address = f"{RUBRIC}{find_criterion(project, 'tone').pk}/"
    assert "must stay" in client.post(address, TONE | {"score": ["1", "0", "", ""]}).text
    client.post(address, TONE | {"question": "Is it kind?"})
    tone = find_criterion(project, "tone")
    assert (tone.question, tone.version, tone.scale.scores["rude"]) == ("Is it kind?", 2, -0.5)
    assert "Is it polite?" in client.get(address).text


def test_presets_are_added_and_the_last_criterion_cannot_retire(project, client):
    retire = {"action": "retire", "criterion": find_criterion(project).pk}
    assert "at least one criterion" in client.post(RUBRIC, retire).text
    client.post(RUBRIC, {"preset": "citations"})
    client.post(RUBRIC, retire)
    assert [criterion.name for criterion in project.criteria.filter(retired=False)] == ["citations", "citation-support"]


def test_a_downloaded_rubric_uploads_into_another_project(project, client, owner):
    client.post(f"{RUBRIC}new/", TONE)
    other = create_project("Other", owner=owner)

    def upload(content):
        return client.post("/p/other/settings/rubric/", {"action": "upload", "file": SimpleUploadedFile("r", content)})

    assert "is not JSON or TOML" in upload(b"{oops").text
    upload(client.get(f"{RUBRIC}download/").content)
    assert [criterion.scale for criterion in other.criteria.all()] == [GRADE, find_criterion(project, "tone").scale]


def test_a_closed_queue_hands_out_nothing_until_it_is_reopened(project, client, teammate):
    add_answers(project, 1)
    queue = project.queues.get().pk
    assert "Closed" in client.post(f"{HOME}queues/", {"queue": queue, "action": "close"}, follow=True).text
    assert next_slot(annotator_of(project, teammate)) is None
    client.post(f"{HOME}queues/", {"queue": queue, "action": "reopen"})
    assert next_slot(annotator_of(project, teammate))


def test_gold_is_picked_changed_and_removed(project, client):
    [answer] = add_answers(project, 1)
    pick = {"action": "pick", "count": 5, "kind": "gold", "criterion": find_criterion(project).pk}
    assert "no further answer" in client.post(f"{HOME}gold/", pick).text
    for rater in ("a1", "a2"):
        add_label(answer, rater, "missing")
    assert "1 answer was found" in client.post(f"{HOME}gold/", pick, follow=True).text
    known = {"gold": Gold.objects.get().pk}
    client.post(f"{HOME}gold/", known | {"value": "incorrect", "kind": "practice", "explanation": "Why"})
    assert Gold.objects.values_list("value", "practice", "explanation").get() == ("incorrect", True, "Why")
    client.post(f"{HOME}gold/", known | {"action": "remove"})
    assert not Gold.objects.exists()


def test_another_projects_rows_are_not_found(project, client):
    other = create_project("Other")
    [answer], criterion = add_answers(other, 1), find_criterion(other)
    gold = Gold.objects.create(answer=answer, criterion=criterion, value="perfect")
    queue = planning.create_targeted(other, "Hard ones", [answer.pk], criteria=["grade"])
    responses = [
        client.get(f"{RUBRIC}{criterion.pk}/"),
        client.post(RUBRIC, {"action": "retire", "criterion": criterion.pk}),
        client.post(f"{HOME}queues/", {"action": "close", "queue": queue.pk}),
        client.post(f"{HOME}queues/", {"action": "close", "queue": "first"}),
        client.post(f"{HOME}gold/", {"action": "remove", "gold": gold.pk}),
    ]
    assert [response.status_code for response in responses] == [404] * 5


def test_changes_to_the_rubric_and_the_settings_are_audited(project, owner, client_of):
    client, rubric = client_of(owner), "/p/trial/settings/rubric/"
    for _ in range(2):
        client.post(rubric, {"preset": "fluency"})
        client.post(rubric, {"action": "retire", "criterion": project.criteria.get(name="fluency").pk})
        form = client.get("/p/trial/settings/").context["form"]
        client.post("/p/trial/settings/", {field.name: field.value() for field in form} | {"labels_wanted": 2})
    assert list(AuditEntry.objects.order_by("id").values_list("actor", "action", "detail")) == [
        ("owner", "criterion-added", {"name": "fluency", "version": 1}),
        ("owner", "criterion-retired", {"name": "fluency"}),
        ("owner", "settings-changed", {"labels_wanted": "1 → 2"}),
    ]
