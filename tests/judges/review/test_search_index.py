import gzip
import random
import sqlite3
from contextlib import closing

import pytest
from django.db import connection
from django.db.models import F

from annotate.accounts.links import issue_token
from annotate.labels.criteria import find_criterion
from annotate.models import Answer, Batch, Flag, Label, Preference, Question, Skip
from annotate.models.direct import execute
from annotate.projects.lifecycle import create_project
from annotate.web import keyset
from judges.review import search_pages
from judges.review.browsing import Search
from judges.review.index import schema, updating
from kappadesk.site.data.removal import steps
from kappadesk.site.data.removal.forget import plan_forgetting
from kappadesk.site.data.removal.undo import plan_undo
from tests.factories import add_answer, add_answers, add_label
from tests.installation import CHECKOUT, Installation
from tests.site.data.moving import label, row, store


@pytest.fixture
def found(project):
    """The one-letter ids of the questions."""

    def search(text="", **filters):
        ids = Search(find_criterion(project), text, **filters).page().ids
        return "".join(sorted(Answer.objects.filter(pk__in=ids).values_list("question__key", flat=True)))

    return search


def test_all_the_words_are_found_in_any_order_and_place(project, found):
    add_answer(create_project("Other"), "z", "Refunds take three days.")
    first = add_answer(project, "x", "Refunds take three days.", question="What are the Café's policies?")
    add_label(first, "a1", "perfect", note="Cites a STALE source")
    add_answer(project, "y", "退款需要三天，VIP用户除外。", question="怎么申请退款？")
    add_answer(project, "w", "Three refundable tickets 🎫 NOT sold", question="환불은 언제 Привет?")
    expected = {"days refund": "x", "three": "wx", "three weeks": "", "policy CAFE stale": "x", "ｄａｙｓ": "x"}
    expected |= {"refun": "wx", "refunds": "x", "polici sources": "x", "vi 退款": "y", "efund": "", "прив": "w"}
    expected |= {'"efund"': "wx", '"ree da"': "x", '"efund" sold': "w", '"ip用户"': "y", '"tale"': "x"}
    expected |= {"三天 退款": "y", "退款三天": "y", "款": "y", "申请 vip": "y", "退货": "", "需要退货": ""}
    expected |= {"환불": "w", "ПРИВЕТ": "w", "🎫": "w", "y": "y", "not NEAR(": "", "not* -sold": "w", '"': ""}
    expected |= {'"three days"': "x", '"days three"': "", "“stale source” refund": "x", "_noted": "", "three' {": "wx"}
    assert {text: found(text) for text in expected} == expected


def test_the_apis_q_also_finds_any_part_of_the_text_as_the_first_release_did(project, reviewer, client):
    add_label(add_answer(project, "a", 'Order AB4321 is "nonrefundable".'), "a1", "perfect", note="vague")
    add_answer(project, "b", "Refunds take three days.")
    token = {"Authorization": f"Token {issue_token(reviewer)}"}

    def found(**query):
        reply = client.get("/api/v1/projects/trial/answers/", query, headers=token).json()
        return "".join(sorted(each["question_id"] for each in reply["results"])) if "results" in reply else None

    expected = {"refund": "ab", "4321": "a", '21 is "nonrefundable"': "a", "days refund": "b", "order vague": "a"}
    expected |= {'"days three"': "", '"three days"': "b", "none": ""}
    assert {text: found(q=text) for text in expected} == expected
    assert [found(q="refund", noted="true"), found(q="refund", label=":any"), found(words="refund")] == ["a", "a", "b"]
    assert found(q="a", words="b") is None


def test_the_index_follows_every_change(project, found):
    a, b = add_answer(project, "a", "Oslo"), add_answer(project, "b", "Rome")
    assert found("oslo") == "a"
    noted = add_label(a, "a1", "perfect", note="vague")
    skip = Skip.objects.create(answer=b, rater=noted.rater)
    assert [found("vague"), found(noted=True), found(skipped=True), found("oslo", skipped=True)] == ["a", "a", "b", ""]
    Skip.objects.filter(pk=skip.pk).update(reason="vague too")
    Label.objects.filter(pk=noted.pk).update(note="")
    assert [found("vague"), found(noted=True)] == ["b", "b"]
    skip.delete()
    Flag.objects.create(answer=a, rater=noted.rater, note="outdated")
    Question.objects.filter(key="b").update(meta={"tags": ["new"]})
    add_answer(project, "c", "Oslo again")
    assert [found(skipped=True), found("outdated"), found(slice="tags:new"), found("oslo")] == ["", "a", "b", "ac"]


def test_a_preferences_note_finds_both_answers(project, found):
    a, b, _c = (add_answer(project, key, "Oslo") for key in "abc")
    assert found("wordy") == ""
    system, rater = project.systems.get(), project.raters.create(name="a1")
    Preference.objects.create(first=a, second=b, first_system=system, second_system=system, rater=rater, note="wordy")
    assert [found("wordy"), found('"wordy"')] == ["ab", "ab"]


def test_an_unfinished_import_stays_hidden_until_it_ends(project, found):
    a = add_answer(project, "a", "Oslo")
    assert found("oslo") == "a"
    batch = Batch.objects.create(project=project)
    Answer.objects.filter(pk=add_answer(project, "b", "Oslo").pk).update(batch=batch)
    add_label(a, "a1", "perfect", note="vague", batch=batch)
    assert [found("oslo"), found("vague"), updating.catch_up(project.pk, 0)] == ["a", "", 0]
    Batch.objects.update(state="complete")
    assert [found("oslo"), found("vague")] == ["ab", "a"]


def test_undoing_and_forgetting_reach_the_index(project, found):
    store(project, row("a", "Oslo"), row("b", "Oslo zqxmarker"))
    store(project, row("c", "Oslo"), row("a", "Oslo", labels=[label("a1", "perfect", note="vague")]))
    assert [found("oslo"), found("vague")] == ["abc", "a"]
    steps.carry_out(project, lambda: plan_undo(project), discard_work=True)
    assert [found("oslo"), found("vague")] == ["ab", ""]
    steps.carry_out(project, lambda: plan_forgetting(project, ["b"]), discard_work=True)
    assert "zqxmarker" not in str(execute("SELECT * FROM search_entry"))
    assert found("oslo") == "a"


def test_pages_and_counts_are_those_of_reading_every_answer(project, monkeypatch):
    monkeypatch.setattr(keyset, "COUNT_LIMIT", 12)
    draw, words = random.Random(1), {}
    answers = add_answers(project, 60)
    for answer in answers:
        words[answer.pk] = {
            word for word, share in (("most", 0.9), ("some", 0.3), ("few", 0.1)) if draw.random() < share
        }
        Answer.objects.filter(pk=answer.pk).update(text=" ".join(words[answer.pk]))
    Answer.objects.filter(pk__in=[each.pk for each in answers[:20]]).update(position=F("position") / 2**12)
    labelled = {add_label(answer, "a1", "perfect").answer_id for answer in answers[20::3]}
    for text, state in (
        ("most", ""),
        ("some most", ""),
        ("few", ""),
        ("most", ":any"),
        ("few", ":any"),
        ("most", ":none"),
    ):
        wanted = [each.pk for each in answers if set(text.split()) <= words[each.pk]]
        wanted = [pk for pk in wanted if not state or (pk in labelled) == (state == ":any")]
        search = Search(find_criterion(project), text, label=state)
        pages = [search.page(size=7)]
        while pages[-1].later:
            pages.append(search.page(after=pages[-1].later, size=7))
        assert [pk for page in pages for pk in page.ids] == wanted != []
        assert [search.page(before=page.earlier, size=7) for page in pages[1:]] == pages[:-1]
        assert search.tally() == keyset.Tally(min(len(wanted), 12), len(wanted) > 12)


def test_the_page_says_when_the_index_is_behind_and_the_api_waits(project, reviewer, client_of, client, monkeypatch):
    monkeypatch.setattr(updating, "AT_ONCE", 2)
    monkeypatch.setattr(search_pages, "PATIENCE_SECONDS", 0)
    add_label(add_answers(project, 5)[0], "a1", "perfect", note="Too <b>vague")
    page = client_of(reviewer).get("/p/trial/answers/", {"q": "answer"})
    assert (len(page.context["rows"]), "Answers still to index: 3." in page.text) == (2, True)

    token = {"Authorization": f"Token {issue_token(reviewer)}"}
    for query, count in (({"q": "answer"}, 5), ({"noted": "true"}, 1), ({"skipped": "true"}, 0)):
        assert len(client.get("/api/v1/projects/trial/answers/", query, headers=token).json()["results"]) == count
    page = client_of(reviewer).get("/p/trial/answers/", {"q": "vague"})
    assert ("Too &lt;b&gt;vague" in page.text, "still to index" in page.text) == (True, False)


def test_the_workers_index_only_once_someone_has_searched(project, found):
    schema.drop()
    add_answer(project, "a", "Oslo")
    updating.sweep()
    assert not schema.is_made()
    assert found("oslo") == "a"
    add_answer(project, "b", "Oslo")
    updating.sweep()
    assert execute("SELECT COUNT(*) FROM search_entry") == [(2,)]


def test_a_migration_or_a_lost_trigger_makes_the_index_anew(project, found):
    add_answer(project, "a", "Oslo")
    assert found("oslo") == "a"
    schema.before_migrating("default", plan=["any"])
    assert not [name for name in connection.introspection.table_names() if name.startswith("search_")]
    assert found("oslo") == "a"
    for name in list(schema._statements(connection.vendor))[:1]:  # the one for new answers
        execute(f"DROP TRIGGER {name}" + " ON annotate_answer" * (connection.vendor == "postgresql"))
    add_answer(project, "b", "Oslo")
    assert found("oslo") == "ab"


STORY = """
from annotate.db.schema import prepare_database
from annotate.models import Project
from judges.review.browsing import Search
from kappadesk.cli import main
from tests.site.data.moving import row, store
prepare_database()
demo = Project.objects.get(slug="demo")
def count(text):
    print("found", len(Search(demo.criteria.first(), text).page().ids))
count(demo.answers.first().text)
store(demo, row("theirs", "Lives at zqxmarker street"))
count("zqxmarker")
main(["backup", {backup!r}])
main(["forget", "demo", "--id", "theirs", "--yes"])
count("zqxmarker")
from django.conf import settings
print("traces", sum(b"qxmarker" in path.read_bytes() for path in settings.HOME.iterdir() if path.is_file()))
store(demo, row("later", "Takes the same id as zqxother"))
count("zqxother")
main(["restore", {backup!r}, "--replace"])
count("zqxmarker"), count("zqxother")
"""


def test_the_first_releases_database_is_searched_forgotten_from_and_restored(tmp_path):
    with Installation(tmp_path / "home", sqlite=True) as site:
        site.home.mkdir()
        packed = CHECKOUT / "tests/releases/0.1.0/database.sqlite3.gz"
        (site.home / "kappadesk.sqlite3").write_bytes(gzip.decompress(packed.read_bytes()))
        said = site.python(STORY.format(backup=str(tmp_path / "backup"))).splitlines()
        old, *counts = [line for line in said if line.startswith(("found", "traces"))]
        assert old != "found 0"
        assert counts == ["found 1", "found 0", "traces 0", "found 1", "found 1", "found 0"]
        with closing(sqlite3.connect(site.home / "kappadesk.sqlite3")) as database:
            database.execute("INSERT INTO search_index (search_index) VALUES ('integrity-check')")
