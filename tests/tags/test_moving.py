"""Tags through import, export, undo, exclusion and the API."""

import pytest

from annotate.accounts.links import issue_token
from annotate.labels import tagging, tags
from annotate.models import Label
from annotate.projects.lifecycle import find_project
from kappadesk import calibrate
from kappadesk.formats.native import row_from_dict
from kappadesk.site.data.exports import analysis_rows
from tests.api.caller import Caller
from tests.site.data.moving import export, exported, label, row, store
from tests.tags.worlds import STALE, counts, label_next, look_again, rate_of, rows


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_table_keeps_what_was_checked(project, teammate, kappadesk, tmp_path, kind):
    store(project, *rows(30))
    label_next(project, teammate, 8, lambda answer: [])
    tags.add_tag(project, STALE)
    label_next(project, teammate, 12)
    (tmp_path / f"all.{kind}").write_bytes(export(project, kind))
    assert kappadesk("import", "copy", tmp_path / f"all.{kind}")[0] == 0
    assert rate_of(find_project("copy")) == rate_of(project)
    assert rate_of(project).left_out == 8
    column = [each[f"tag:{STALE}"] for each in analysis_rows(project)]
    assert (column.count(1), len(column) - column.count(None)) == counts(rate_of(project))[:2]


def test_a_teams_sheet_has_failure_tags_and_its_tags_column_stays_a_slice(project, kappadesk, tmp_path):
    lines = [
        "question,answer,label,Failure tags,tags",
        'Why?,So.,incorrect,"rude, 过时；Rude",faq',
        "How?,Thus.,perfect,,faq",
    ]
    (tmp_path / "sheet.csv").write_text("\n".join(lines))
    assert kappadesk("import", "trial", tmp_path / "sheet.csv")[0] == 0
    assert [(each["labels"][0]["tags"], each["meta"]) for each in exported(project)] == [
        (["rude", "过时"], {"tags": "faq"}),
        ([], {"tags": "faq"}),
    ]
    assert counts(rate_of(project, "过时", project.systems.get().name)) == (1, 2, 0)


@pytest.mark.parametrize("given", [{"a": 1}, ["x" * 81], True])
def test_another_tools_tags_are_ignored_and_leave_the_label_unchecked(given):
    warnings = []
    read = row_from_dict(row(labels=[label("a1", "perfect", tags=given)]), warn=lambda *said: warnings.append(said))
    assert (read.labels[0].tags, read.labels[0].checked_for) == ([], [])
    assert warnings == [("row", "a label's tags are not a list of short names, and were ignored")]


def test_more_names_than_a_project_can_have_refuse_no_file_and_give_no_rate(project, monkeypatch):
    monkeypatch.setattr("annotate.data.tags.MOST_TAGS", 2)
    summary = store(project, *(row(f"q{n}", labels=[label("a1", "perfect", tags=[f"id {n}"])]) for n in range(3)))
    assert summary.added["labels"] == 3 and "gives no tag a rate" in " ".join(summary.warnings)
    assert counts(rate_of(project, "id 0")) == (None, 0, 3)


def test_a_file_whose_tags_were_once_ignored_does_not_undo_a_later_correction(project):
    store(project, *rows(1, 1, tagged=False))
    store(project, rows(1)[0] | {"labels": [label("a1", "perfect")]})
    assert not store(project, *rows(1, 1)).added["labels"]


def test_answers_are_found_by_a_tag(project, reviewer, client):
    store(project, *rows(12, 8))
    tagging.pick_tags(project, reviewer, project.answers.get(question__key="q9").pk, [STALE])
    tags.change_tag(project.tags.get(), "outdated", "")
    api = Caller(issue_token(reviewer))
    for more, keys in (({}, ["q0", "q4", "q9"]), ({"q": "today"}, ["q9"]), ({"label": "incorrect"}, ["q0", "q4"])):
        assert sorted(each["question_id"] for each in api.all("answers/", tag=STALE, **more)) == keys
    api.get("answers/", 404, tag="rude")
    client.force_login(reviewer)
    assert len(client.get("/p/trial/answers/", {"tag": "outdated", "half": "both"}).context["rows"]) == 3


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("header", "failing", "sound", "expected"),
    [
        ("failure_mode", "stale", "no", ["stale"]),
        ("failure_mode", "It quotes a page that is long out of date", "", []),
        ("failure_mode", "1", "0", []),
        ("checked for", "spelling", "spelling", []),
    ],
)
def test_a_column_is_guessed_to_hold_tags_only_if_it_has_names(tmp_path, header, failing, sound, expected):
    (tmp_path / "a.csv").write_text(f"question,answer,label,{header}\nA?,A,incorrect,{failing}\nB?,B,perfect,{sound}")
    assert [each["name"] for each in calibrate(tmp_path / "a.csv").to_dict()["tags"]] == expected


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_beside_two_answers_a_column_of_tags_must_say_whose_they_are(project, kappadesk, tmp_path):
    def rates(header):
        path.write_text(f"question,answer_v1,answer_v2,label_v1,label_v2,{header}\nA?,A,B,incorrect,perfect,stale")
        return [(each["system"], each["rate"]["value"]) for each in calibrate(path).to_dict()["tags"]]

    path = tmp_path / "wide.csv"
    assert rates("failure_tags_v1") == [("v1", 1), ("v2", None)]
    assert rates("failure_tags") == []
    assert "--column tags@SYSTEM=HEADER" in kappadesk("import", "trial", path)[2]
    assert "unclear which one" in kappadesk("import", "trial", path, "--column", "tags=failure_tags")[2]


def test_importing_again_adds_nothing_even_after_a_rename(project):
    store(project, *rows(12, 12))
    tags.change_tag(project.tags.get(), "outdated", "")
    for again in (rows(12, 12), rows(12, 12, tagged=False), exported(project)):
        assert not store(project, *again).added["labels"]
    assert counts(rate_of(project, "outdated")) == (3, 12, 0)


def test_undoing_a_file_without_tags_lets_the_same_file_with_tags_count(project, kappadesk):
    store(project, *rows(12, 12, tagged=False))
    store(project, *rows(12, 12))
    first, second = project.batches.order_by("pk")
    assert counts(rate_of(project)) == (None, 0, 12)
    assert kappadesk("undo", "trial", first.pk, "--yes")[0] == 0
    assert counts(rate_of(project)) == (3, 12, 0)
    assert kappadesk("undo", "trial", second.pk, "--yes")[0] == 0
    assert not project.tags.exists()


def test_an_excluded_reviewers_checks_do_not_count(project, reviewer, kappadesk):
    store(project, *rows(12, 12, tagged=False))
    tags.add_tag(project, STALE)
    look_again(project, reviewer)
    for flags, expected in (((), (None, 0, 12)), (("--restore",), (3, 12, 0))):
        assert kappadesk("exclude", "trial", "--annotator", "reviewer", *flags)[0] == 0
        assert counts(rate_of(project)) == expected


def test_the_api_labels_with_tags_and_looks_again(project, teammate, reviewer):
    store(project, *rows(3))
    mine, theirs = Caller(issue_token(teammate)), Caller(issue_token(reviewer))
    first = mine.post("next/")["id"]
    mine.post("labels/", 201, answer=first, value="incorrect", tags=["Rude", "rude ", "long"])
    mine.post("labels/", 200, answer=first, value="incorrect", tags=["long", "RUDE"])
    mine.post("labels/", 201, answer=first, value="missing")
    mine.post("labels/", 400, answer=first, value="missing", tags=["x" * 81])
    assert [each["tags"] for each in theirs.all("labels/")] == [["Rude", "long"]] * 2
    assert mine.post("labels/", 201, answer=first, value="missing", tags=[])["stored"] == 1
    rude, long = (each["id"] for each in mine.all("tags/"))
    assert theirs.patch(f"tags/{rude}/", name="curt", description="Unkind.")["former_names"] == ["Rude"]
    assert theirs.get("tags/unchecked/") == {"left": 1, "answer": first, "tags": ["curt", "long"]}
    for _twice in range(2):
        theirs.put(f"answers/{first}/tags/", tags=["curt"], checked_for=["curt", "long"])
    assert (theirs.get("tags/unchecked/")["left"], project.answers.get(pk=first).taggings.count()) == (0, 1)
    theirs.delete(f"tags/{rude}/", 409)
    assert theirs.patch(f"tags/{long}/", merged_into=rude)["merged_into"] == rude
    assert theirs.patch(f"tags/{long}/", merged_into=None)["merged_into"] is None
    theirs.delete(f"tags/{long}/")
    assert Label.objects.count() == 3


def test_a_label_without_tags_reads_and_writes_no_tag(project, teammate, django_assert_max_num_queries):
    store(project, *rows(3))
    tags.add_tag(project, STALE)
    with django_assert_max_num_queries(100) as queries:
        label_next(project, teammate, 1, lambda answer: [])
    assert not [each["sql"] for each in queries if "annotate_tag" in each["sql"]]
