"""What a manager reads before a removal, and how long their yes holds."""

from annotate.models import Label
from kappadesk.site.data.removal import outline
from tests.factories import add_label
from tests.site.data.moving import row, store


def test_an_old_yes_does_not_cover_labels_given_since(project, owner, client_of, monkeypatch):
    monkeypatch.setattr(outline, "FRESH_SECONDS", -1)
    store(project, row("q1"), row("q2"))
    first, second = project.answers.all()
    page, url = client_of(owner), f"/p/trial/data/imports/{project.batches.get().pk}/undo/"
    add_label(first, "a1", "perfect")
    yes = {"confirm": 1, "discard_work": 1, "token": page.get(url).context["outline"].token}
    add_label(second, "a2", "perfect")

    refused = page.post(url, yes)
    assert (refused.status_code, "By a2: 1 label." in refused.text, Label.objects.count()) == (409, True, 2)
    done = page.post(url, yes | {"token": refused.context["outline"].token}, follow=True)
    assert "Removed: 2 questions, 2 answers, 2 labels." in done.text


def test_a_question_without_an_id_is_forgotten_by_its_text(project, kappadesk):
    store(project, {"question": "Where is\nmy parcel?", "answer": "Lost"}, {"question": "When?", "answer": "Soon"})
    status, out, _ = kappadesk("forget", "trial", "--id", "Where is my parcel?", "--yes")
    assert (status, "Among the questions: “Where is my parcel?”" in out) == (0, True)
    assert [question.text for question in project.questions.all()] == ["When?"]
