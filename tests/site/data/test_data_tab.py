import re
import shutil
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.utils import timezone

from annotate.models import AuditEntry, Batch, Label, Question, Rater, UploadPiece
from kappadesk.site.data import tasks, uploads
from tests.site.data.moving import row, store

TABLE = "Q text,answer,annotator,label\nCapital?,Paris,a1,Yes\nRiver?,Nile,a1,No\n"
MAPPED = {"column": "Q text", "column_was": "ignore", "column_is": "question"}
MAPPED |= {"value": ["Yes", "No"], "value_was": ["", ""], "value_is": ["perfect", " "]}


@pytest.fixture
def manager(owner, client_of):
    return client_of(owner)


@pytest.fixture(autouse=True)
def _own_home(settings, tmp_path):
    settings.HOME = tmp_path


def upload(client, content=TABLE, name="answers.csv"):
    content = content.encode() if isinstance(content, str) else content
    return client.post("/p/trial/data/upload/", {"files": SimpleUploadedFile(name, content)}).url


def start(client, url, **choices):
    response = client.post(f"{url}choose/", {"start": "1", **choices})
    tasks.import_upload(Batch.objects.last().pk)
    return client.get(url).text if response.status_code == 302 else response.text


def kept_files(settings):
    return [path.name for path in (settings.HOME / "uploads").rglob("*") if path.is_file()]


def test_an_upload_is_corrected_and_then_imported(manager, settings):
    url = upload(manager)
    assert not Question.including_hidden.exists()
    assert "Added: 2 questions, 2 answers, 1 label." in start(manager, url, system="v1", **MAPPED)
    assert list(Label.objects.values_list("value", "answer__submissions__system__name")) == [("perfect", "v1")]
    assert (kept_files(settings), UploadPiece.objects.count()) == ([], 0)
    assert "answers.csv" in manager.get("/p/trial/data/").text


def test_values_outside_the_rubric_hold_the_import_back_and_the_choices_are_kept(manager):
    url = upload(manager)
    page = start(manager, url, system="v1", **{key: value for key, value in MAPPED.items() if "column" in key})
    assert "Say what each one means first" in page
    assert 'value="v1"' in page
    assert Batch.objects.get().state == "uploaded"


def test_what_the_form_shows_at_the_end_is_what_is_imported(manager):
    url = upload(manager)
    manager.post(f"{url}choose/", MAPPED | {"value_is": ["missing", " "]})
    start(manager, url, **MAPPED | {"value_was": ["perfect", " "]})
    assert Label.objects.get().value == "perfect"


def test_a_failed_import_goes_back_to_its_preview(manager, project):
    store(project, row(), system="v1")
    url = upload(manager, "id,question,answer\nq1,Question q1?,Lyon\n")
    assert "answers.csv, line 2: the system “v1” already has another answer" in start(manager, url, system="v1")
    assert 'value="v1"' in manager.post(f"{url}retry/", follow=True).text
    assert "Added: 1 answer." in start(manager, url, system="v2")


def test_an_import_can_be_cancelled_while_it_waits(manager):
    url = upload(manager)
    manager.post(f"{url}choose/", {"start": "1", **MAPPED})
    assert "Waiting to start" in manager.get(url).text
    manager.post(f"{url}cancel/")
    tasks.import_upload(Batch.objects.get().pk)
    assert "cancelled" in manager.get(url).text
    assert not Question.including_hidden.exists()


def test_a_worker_on_another_machine_gets_the_files_from_the_database(manager, settings, monkeypatch):
    if connection.vendor == "sqlite":
        pytest.skip("all that share a SQLite database share its folder")
    monkeypatch.setattr(uploads, "PIECE_BYTES", 7)
    url = upload(manager)
    manager.post(f"{url}choose/", {"start": "1", **MAPPED})
    shutil.rmtree(settings.HOME / "uploads")
    tasks.import_upload(Batch.objects.get().pk)
    assert Question.objects.count() == 2


def test_uploads_that_nobody_imports_are_deleted(manager, settings):
    discarded, _forgotten, _fresh = (upload(manager, name=name) for name in ("a.csv", "b.csv", "c.csv"))
    manager.post(f"{discarded}cancel/")
    Batch.objects.filter(pk=Batch.objects.first().pk).update(heartbeat=timezone.now() - timedelta(days=2))
    uploads.sweep()
    assert (kept_files(settings), Batch.objects.count()) == (["c.csv"], 1)


def test_too_large_an_upload_is_refused(manager, settings):
    settings.MAX_UPLOAD_BYTES = 10
    response = manager.post("/p/trial/data/upload/", {"files": SimpleUploadedFile("a.csv", TABLE.encode())})
    assert (response.status_code, "An upload can be at most" in response.text, Batch.objects.count()) == (400, True, 0)


@pytest.mark.parametrize("content", [b"", b"\x89PNG\r\n\x1a\n\0\0", b'{"question": ', b"a,b\n1,2\n"])
def test_a_file_that_cannot_be_read_says_why(manager, content):
    url = upload(manager, content, name="问题: <b>" + "长" * 90)
    assert "notice error" in manager.get(url).text
    assert "cannot be read as it is set up" in start(manager, url)


@pytest.mark.parametrize("choices", [{"header_row": "x"}, {"encoding": "none"}, {"sheet": "?"}, {"format": "?"}])
def test_a_wrong_setting_is_shown_on_the_form(manager, choices):
    response = manager.post(f"{upload(manager)}choose/", choices, follow=True)
    assert response.status_code == 200
    assert "Check before importing" in response.text


def test_a_download_is_streamed_and_audited(manager, project):
    store(project, row(verdicts=[{"judge": "j", "score": 1}]))
    response = manager.get("/p/trial/data/export/?format=csv")
    assert response["Content-Disposition"] == 'attachment; filename="trial.csv"'
    assert b"Question q1?" in b"".join(response.streaming_content)
    assert (AuditEntry.objects.last().actor, AuditEntry.objects.last().action) == ("owner", "exported")
    assert Rater.objects.get(name="owner").saw_verdicts_at
    assert manager.get("/p/trial/data/export/?format=pdf").status_code == 400


def test_only_managers_reach_the_data(manager, client_of, reviewer, outsider):
    url = upload(manager)
    for user, status in ((reviewer, 403), (outsider, 404)):
        client = client_of(user)
        assert {client.get(path).status_code for path in (url, "/p/trial/data/", "/p/trial/data/export/")} == {status}
        posts = ("/p/trial/data/upload/", f"{url}choose/", f"{url}cancel/", f"{url}retry/")
        assert {client.post(path).status_code for path in posts} == {status}


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (TABLE, "Choose the right one"),
        ("question,reply text\nCapital?,Paris\n", "choose it in the preview"),
        ("question,answer\nQuelle est la capitale préférée?,Orléans\n".encode("cp1252"), "file settings"),
        ("question,answer_v1,answer_v2,label\nCapital?,Paris,Rome,perfect\n", "leave it out"),
        ("id,question,answer\nq1,Question q1?,Rome\n", "choose to skip invalid ones"),
        ("id,judge,verdict\nq1,big,splendid\n", "say in the preview what it means"),
    ],
)
def test_pages_name_no_command_line_flags(manager, project, content, advice):
    store(project, row())
    url = upload(manager, content)
    pages = manager.get(url).text + start(manager, url)
    assert advice in pages
    assert re.findall(r" --[a-z]+", pages) == []
