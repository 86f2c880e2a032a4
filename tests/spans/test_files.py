"""Marks in imports and exports."""

import unicodedata

import pytest

from annotate.models import Label, Project
from judges.models import Verdict
from kappadesk.errors import InputError
from kappadesk.formats.reading import read_files
from kappadesk.rubrics.files import parse_rubric, rubric_data
from kappadesk.site.data.imports import import_rows
from tests.site.data.moving import export, exported, row, store
from tests.spans.rows import quoted, span

TEXT = "🙂 Café opened\r\nin 1910."


def marked(*spans, text=TEXT, **fields):
    return row(answer=text, labels=[{"annotator": "a1", "spans": list(spans), **fields}])


def words_of(project):
    [data] = exported(project)
    return [[data["answer"][each["start"] : each["end"]] for each in label["spans"]] for label in data["labels"]]


def test_marks_follow_their_words_into_the_stored_spelling(project):
    store(project, row(answer=TEXT))
    other = "\n  " + unicodedata.normalize("NFD", TEXT) + " "
    store(project, marked(quoted(other, "Cafe\u0301"), span(other.index("1910"), len(other)), text=other))
    assert words_of(project) == [["Café", "1910."]]


def test_other_marks_replace_a_label_and_undo_brings_it_back(project, kappadesk):
    store(project, marked(quoted(TEXT, "1910")))
    assert store(project, marked(quoted(TEXT, "1910"))).added["labels"] == 0
    assert "replaces" in str(store(project, marked(quoted(TEXT, "Café"))).warnings)
    assert words_of(project) == [["Café"]]
    assert kappadesk("undo", "trial", "--yes")[0] == 0
    assert words_of(project) == [["1910"]]


def test_a_judge_whose_marks_changed_gets_a_new_version(project):
    for words in ("1910", "1910", "Café"):
        store(project, row(answer=TEXT, verdicts=[{"judge": "j", "spans": [words]}]))
    found = Verdict.objects.order_by("pk").values_list("version__number", "detail__spans")
    assert list(found) == [(1, [quoted(TEXT, "1910")]), (2, [quoted(TEXT, "Café")])]


def test_an_imported_verdict_that_misquotes_has_failed(project):
    summary = store(project, row(answer=TEXT, verdicts=[{"judge": "j", "spans": ["1911"]}]))
    assert Verdict.objects.get().status == "failed"
    assert "not in the answer" in str(summary.warnings)


@pytest.mark.parametrize("file_format", ["csv", "xlsx"])
def test_spreadsheets_keep_the_marks(project, tmp_path, file_format):
    spans = [quoted(TEXT, "Café"), quoted(TEXT, "1910", "contradicted")]
    data = marked(*spans) | {"verdicts": [{"judge": "j", "spans": spans[1:]}, {"judge": "k", "spans": []}]}
    data["labels"].append({"annotator": "a2", "spans": []})
    store(project, data)
    (path := tmp_path / f"export.{file_format}").write_bytes(export(project, file_format))
    import_rows("copy", read_files([path]), rubric=[project.criteria.get().scale])
    [copy] = exported(Project.objects.get(slug="copy"))
    assert [each["spans"] for each in copy["labels"] + copy["verdicts"]] == [spans, [], spans[1:], []]
    assert copy["answer"] == TEXT


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (marked(span(18, 99)), "has 23 code points"),
        (marked(span(4, 4)), "does not lie in the answer"),
        (marked({"start": "1", "end": None}), "does not lie in the answer"),
        (marked(span(3, 7) | {"text": "Café"}), "Places count code points"),  # as UTF-16 counts
        (marked(span(0, 1, "rude")), "Its kinds are: unsupported, contradicted"),
        (marked(span(0, 1), value="unmarked"), "goes against its spans"),
        (marked(spans=None, value="marked"), "needs its spans"),
        (marked(spans="1910"), "must be a list"),
    ],
)
def test_a_bad_mark_is_refused_with_its_cause(project, data, cause):
    with pytest.raises(InputError, match=cause):
        store(project, data)
    assert not Label.objects.exists()


def test_spans_on_a_grade_name_the_criterion(db):
    with pytest.raises(InputError, match="“grade” is not a criterion of marked words"):
        store("Plain", marked(span(0, 1)))


def test_a_rubric_needs_only_one_kind_and_no_scores():
    [scale] = parse_rubric({"criteria": [{"name": "rude", "unit": "span", "options": [{"value": "insult"}]}]})
    assert (scale.values, scale.top_class) == (("unmarked", "marked"), "unmarked")
    assert parse_rubric(rubric_data([scale])) == [scale]
