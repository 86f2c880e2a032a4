"""Tags through import, export, undo, exclusion and the API."""

import pytest

from annotate.accounts.links import issue_token
from annotate.labels import tags
from annotate.models import Label
from annotate.projects.lifecycle import find_project
from kappadesk.errors import InputError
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


@pytest.mark.parametrize(("given", "problem"), [({"a": 1}, "a list of names"), (["x" * 81], "longer than 80")])
def test_what_is_no_tag_is_refused(project, given, problem):
    with pytest.raises(InputError, match=problem):
        store(project, row(labels=[label("a1", "perfect", tags=given)]))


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
