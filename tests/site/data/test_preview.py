"""The preview page, as a browser would send its form."""

import html
import json
import re
import threading
from html.parser import HTMLParser

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from annotate.accounts.links import issue_token
from annotate.db.project_lock import project_lock
from annotate.models import Batch, Label, Question
from judges.models import Judge, Verdict
from kappadesk.rubrics.presets import FLUENCY
from kappadesk.rubrics.scale import GRADE
from kappadesk.site.data import dry_runs, tasks
from tests.site.data.moving import label, row, store
from tests.site.data.test_data_tab import _own_home, manager, upload  # noqa: F401

WRONG = "id,annotator,label\nq1,a1,incorrect\nq2,a1,missing\n"


class Page(HTMLParser):
    """The preview's controls: `sent` has the name, id and value of each that a browser would send."""

    def __init__(self, client, content):
        super().__init__()
        self.client, self.url = client, upload(client, content)
        self.reload()

    def reload(self):
        self._read(self.client.get(self.url))

    def _read(self, response):
        self.text, self.sent, self.boxes = html.unescape(response.text), [], {}
        self.feed(response.text[response.text.find('id="choices"') :].partition("</form>")[0])

    def handle_starttag(self, tag, pairs):
        given = dict(pairs)
        if given.get("type") == "checkbox":
            self.boxes[given["name"]] = given.get("value", "on")
        if tag == "select":
            self.sent.append([given["name"], given.get("id"), None])
        elif tag == "option" and (self.sent[-1][2] is None or "selected" in given):
            self.sent[-1][2] = given["value"]
        elif tag == "input" and (given.get("type") != "checkbox" or "checked" in given):
            self.sent.append([given["name"], given.get("id"), given.get("value", self.boxes.get(given["name"], ""))])

    def __getitem__(self, key):
        return next((value for name, own, value in self.sent if key in (name, own)), None)

    def data(self, changes):
        data = {}
        for name, own, value in self.sent:
            data.setdefault(name, []).append(changes.pop(own, value))
        return data | changes

    def choose(self, changes):
        """By a control's id, or by name."""
        self._read(self.client.post(f"{self.url}choose/", self.data(changes), headers={"HX-Request": "true"}))

    def start(self, **changes):
        response = self.client.post(f"{self.url}choose/", self.data(changes | {"start": "1"}))
        tasks.import_upload(Batch.objects.last().pk)
        self._read(self.client.get(self.url) if response.status_code == 302 else response)


@pytest.fixture
def preview(manager):  # noqa: F811
    return lambda content: Page(manager, content)


@pytest.fixture
def labelled(project):
    store(project, *(row(key, labels=[label("a1", "perfect")]) for key in ("q1", "q2")))


@pytest.fixture
def large(monkeypatch):
    """The page reads one row of a file, and leaves the rest to the worker."""
    monkeypatch.setattr(dry_runs, "PAGE_ROWS", 1)


def labels():
    return sorted(
        Label.objects.values_list("answer__submissions__system__name", "rater__name", "criterion__name", "value")
    )


def test_a_confirmation_holds_only_for_the_choices_that_it_was_shown_for(preview, labelled):
    page = preview(WRONG)
    assert "Would replace: 2 labels by a1." in page.text
    agreed = page.boxes["confirmed"]
    page.start()
    assert "Confirm that, and import again" in page.text
    page.start(confirmed=agreed, **{"value-1": "acceptable"})  # as many labels, but with another value
    assert ("Confirm that, and import again" in page.text, Label.objects.count()) == (True, 2)
    page.start(confirmed=page.boxes["confirmed"])
    assert "Replaced: 2 labels by a1." in page.text


def test_labels_given_since_the_confirmation_are_not_replaced(preview, project):
    store(project, row("q1", labels=[label("a1", "perfect")]), row("q2"))
    page = preview(WRONG)
    first = Label.objects.values("rater_id", "criterion_id").get()
    Label.objects.create(answer=project.answers.get(question__key="q2"), value="perfect", source="random", **first)
    page.start(confirmed=page.boxes["confirmed"])
    assert ("This would replace 2 labels by a1. Nothing was stored." in page.text, Label.objects.count()) == (True, 2)
    assert "Yes, replace 2 labels by a1." in page.client.post(f"{page.url}retry/", follow=True).text


def test_a_worker_checks_the_whole_of_a_large_file_and_finds_its_late_words(preview, labelled, large):
    page = preview(WRONG.replace("missing", "Dunno"))
    assert ("Checking every row" in page.text, page["value-2"]) == (True, None)
    assert page.client.get(f"{page.url}checked/").status_code == 204
    dry_runs.run_pending(Batch.objects.last().pk)
    assert "checked" in page.client.get(f"{page.url}checked/")["HX-Trigger"]
    page.choose({})
    assert "Say what each one means first" in page.text
    page.choose({"value-2": "missing"})
    dry_runs.run_pending(Batch.objects.last().pk)
    page.reload()
    assert ("Would replace: 2 labels by a1." in page.text, page["value-2"]) == (True, "missing")
    assert (Batch.objects.count(), Label.including_hidden.count()) == (2, 2)


def test_an_option_that_matters_only_late_in_a_file_is_offered(preview, large):
    page = preview("question,answer\nA?,a\nB?,b\nC?,c\nD?,\n")
    assert "blank_unanswered" not in page.boxes
    dry_runs.run_pending(Batch.objects.get().pk)
    page.reload()
    assert "blank_unanswered" in page.boxes


def test_every_turn_is_offered_for_a_chat_of_several(preview):
    turns = [{"role": role, "content": f"Turn {n}"} for n, role in enumerate(["user", "assistant"] * 2)]
    assert "every_turn" not in preview(json.dumps({"messages": turns[:2]})).boxes
    page = preview(json.dumps({"messages": turns}))
    assert ("every_turn" in page.boxes, "Would add: 1 question" in page.text) == (True, True)
    page.choose({"every_turn": "on"})
    assert "Would add: 2 questions" in page.text


def test_an_import_that_does_not_wait_for_the_check_replaces_nothing(preview, labelled, large):
    page = preview(WRONG)
    page.start()
    assert ("Go back to the preview to confirm it" in page.text, Label.objects.count()) == (True, 2)


def test_the_check_gives_way_to_an_import_and_is_done_again_after_it(preview, project, large):
    store(project, row("q1"), row("q2"))
    page, other = preview(WRONG), preview("id,annotator,label\nq1,a1,perfect\n")
    checked, waiting = Batch.objects.order_by("id")[1:]
    tasks.start(waiting)
    dry_runs.run_pending(checked.pk)
    assert dry_runs.pending().get() == checked
    tasks.import_upload(waiting.pk)
    dry_runs.run_pending(checked.pk)
    page.reload()
    other.reload()
    assert ("Would replace: 1 label by a1." in page.text, "Added: 1 label." in other.text) == (True, True)


@pytest.mark.django_db(transaction=True)
def test_a_running_check_stops_for_whoever_needs_the_project(preview, project, large, monkeypatch):
    page, read_files, had_the_lock = preview("question,answer\nA?,a\nB?,b\n"), dry_runs.read_files, []

    def need_the_project():
        with project_lock(project.slug):
            had_the_lock.append(True)
        connection.close()

    other = threading.Thread(target=need_the_project)

    def read_while_another_waits(*arguments):
        other.start()
        while other.is_alive() and Batch.objects.filter(state="running").exists():
            other.join(0.02)
        yield from read_files(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(dry_runs, "read_files", read_while_another_waits)
        dry_runs.run_pending(Batch.objects.get().pk)
    other.join()
    assert (had_the_lock, Question.including_hidden.count()) == ([True], 0)
    dry_runs.run_pending(dry_runs.pending().get().pk)
    page.reload()
    assert "Would add: 2 questions" in page.text


def test_next_weeks_sheet_keeps_its_words_and_shows_its_new_names(preview):
    page = preview("question,answer_v1,answer_v2,v1 - Rater A,v2 - Rater A\nA?,a,b,Good,1\n")
    assert "1 row<" in page.text
    page.choose({"value-1": "perfect", "value-2": "acceptable"})
    page.start()
    page = preview("question,answer_v2,answer_v3,v2 - Rater A,v3 - Rater B\nB?,a,b,GOOD,1\n")
    assert (page["value-1"], page["value-2"]) == ("perfect", "")
    page.choose({"value-1": "acceptable", "value-2": "incorrect"})
    assert ("New systems: v3." in page.text, "New annotators: Rater B." in page.text) == (True, True)
    page.start()
    assert labels()[-2:] == [("v2", "Rater A", "grade", "acceptable"), ("v3", "Rater B", "grade", "incorrect")]


def test_a_dry_run_is_not_listed_as_an_import(project, manager):  # noqa: F811
    upload(manager)
    listed = []
    store(project, row(), dry_run=True, progress=lambda *_: listed.append(manager.get("/p/trial/data/").text))
    assert ("answers.csv" in listed[0], "Rows without a file" in listed[0]) == (True, False)


def test_a_second_click_starts_nothing(preview, monkeypatch):
    page = preview("question,answer\nCapital?,Paris\n")
    start = tasks.start

    def after_the_first_click(batch, **options):
        start(Batch.objects.get(pk=batch.pk), **options)
        start(batch, **options)

    monkeypatch.setattr(tasks, "start", after_the_first_click)
    data = page.data({"start": "1"})
    assert [page.client.post(f"{page.url}choose/", data)["Location"] for _ in range(2)] == [page.url] * 2
    assert Batch.objects.get().state == "waiting"


def test_columns_that_nothing_recognises_are_described_by_plain_choices(preview, project):
    store(project, row(system="v0"), rubric=[GRADE, FLUENCY])
    page = preview(f"question,k,l,m,n,o,p\nWhy?,So,Thus,perfect,missing,incorrect,{FLUENCY.values[0]}\n")
    page.choose({f"column-1-{number}": "ignore" for number in range(2, 8)})
    page.choose({"column-1-2": "answer"})
    page.choose({"column-1-3": "answer"})
    page.choose({f"column-1-{number}": "label" for number in range(4, 8)})
    assert [page[f"name-1-{number}"] for number in range(4, 8)] == ["m", "n", "o", "p"]
    page.choose({"system-1-4": "k", "system-1-5": "k", "system-1-6": "l", "system-1-7": "l"})
    page.choose({"name-1-4": "a1", "name-1-5": "a1"})
    assert "would be one person's labels" in page.text
    page.choose({"name-1-5": "a2", "name-1-6": "a1", "name-1-7": "a1", "criterion-1-7": FLUENCY.name})
    page.choose({"system-1-2": "llama3:8b"})  # its labels follow
    page.reload()
    page.start()
    assert labels() == [
        ("l", "a1", FLUENCY.name, FLUENCY.values[0]),
        ("l", "a1", "grade", "incorrect"),
        ("llama3:8b", "a1", "grade", "perfect"),
        ("llama3:8b", "a2", "grade", "missing"),
    ]


def test_options_are_offered_where_they_matter_and_survive_a_reload(preview, project):
    plain = preview("question,answer\nCapital?,Paris\n")
    assert (set(plain.boxes), plain["highest"], plain["system-1-2"]) == ({"skip_invalid"}, None, None)
    store(project, row(verdicts=[{"judge": "j", "score": 1}]))
    page = preview("question,references,answer,judge,score\nCount?,cat | wc,wc,j,2\nWhy?,So,,j,\n")
    page.choose({"lowest": "5", "highest": "1", "system": "v2", "date": "2026-03-02"})
    assert "must be above the lowest" in page.text
    page.choose({"lowest": "1", "highest": "5", "bar_is_text": "on", "new_version": "on"})
    page.reload()
    assert set(page.boxes) == {"bar_is_text", "blank_unanswered", "new_version", "skip_invalid"}
    assert [page[name] for name in ("lowest", "highest", "system", "bar_is_text")] == ["1", "5", "v2", "on"]
    assert page["date"] == "2026-03-02"
    assert "would form its version 2" in page.text
    page.start()
    assert Question.objects.get(text="Count?").references == ["cat | wc"]
    assert Verdict.objects.get(version=Judge.objects.get().current, status="scored").score == 0.25
    assert str(project.systems.get(name="v2").date) == "2026-03-02"
    assert not re.search(r" --[a-z]+", page.text)


def test_the_apis_dry_run_says_what_would_be_replaced(project, owner, client):
    store(project, *(row(key, labels=[label("a1", "perfect")], verdicts=[{"judge": "j", "score": 1}]) for key in "ab"))
    file = SimpleUploadedFile(
        "a.csv", b"id,question,answer,annotator,label,judge,score\na,Question a?,Paris,a1,missing,,\nc,Q,A,,,j,1\n"
    )
    token, imports = {"Authorization": f"Token {issue_token(owner)}"}, "/api/v1/projects/trial/imports/"
    made = client.post(imports, {"files": file, "start": False, "new_version": True}, headers=token).json()
    summary = client.post(f"{imports}{made['id']}/dry-run/", headers=token).json()
    assert [summary[name] for name in ("replaced_labels", "new_versions", "dropped_verdicts")] == [
        {"a1": 1},
        {"j": 2},
        {"j": 2},
    ]
