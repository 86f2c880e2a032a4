"""A context's address, title and score, from import to export and the screens."""

import pytest

from annotate.models import Answer
from annotate.projects.lifecycle import create_project
from kappadesk import identity
from kappadesk.formats.reading import read_files
from kappadesk.site.data.imports import import_rows
from tests.site.data.moving import export, exported, row, store

CONTEXTS = [
    {"text": "Free until ten.", "url": "https://example.org/parking?a=1&b=2", "title": "<b>Parking</b>", "score": 0.8},
    "Closed on Sundays.",
    {"text": "Two floors.", "url": "javascript:alert(1)", "score": 0.0, "metadata": {"title": "Plan"}},
]
TEXTS = ["<b>Parking</b>\nFree until ten.", "Closed on Sundays.", "Two floors."]  # as 0.1.0 stored them


@pytest.mark.parametrize("file_format", ["jsonl", "csv"])
def test_sources_survive_export_and_leave_the_answers_identity_alone(project, tmp_path, file_format):
    store(project, row(contexts=CONTEXTS), row("q2", contexts=["Plain."]))
    path = tmp_path / "export"
    path.write_bytes(export(project, file_format))
    copy = create_project("Copy")
    import_rows(copy, read_files([path]))
    assert [each["contexts"] for each in exported(copy)] == [CONTEXTS, ["Plain."]]
    assert copy.answers.get(question__key="q1").digest == identity.answer_digest("Paris", TEXTS)


def test_a_stored_answer_gains_its_sources_and_keeps_the_first(project):
    store(project, row(contexts=TEXTS))
    summary = store(project, row(contexts=CONTEXTS))
    assert (summary.added["answers"], summary.updated) == (0, 1)
    assert not store(project, row(contexts=[CONTEXTS[0] | {"score": 0.1}, *CONTEXTS[1:]])).changed
    assert [source.get("score") for source in Answer.objects.get().sources] == [0.8, None, 0]


def test_the_screens_show_sources_and_link_only_to_the_web(project, owner, client_of):
    store(project, row(contexts=CONTEXTS))
    client, here = client_of(owner), f"/p/{project.slug}"
    for path in ("/label/", f"/answers/{Answer.objects.get().pk}/"):
        page = client.get(here + path).text
        assert '<a href="https://example.org/parking?a=1&amp;b=2"' in page
        assert page.count("&lt;b&gt;Parking&lt;/b&gt;") == 1
        assert "retrieval score 0.800" in page and "retrieval score 0<" in page
        assert ">javascript:alert(1)<" in page and 'href="javascript' not in page
