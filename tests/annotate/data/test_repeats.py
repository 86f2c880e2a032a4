import csv
import json
from datetime import UTC, datetime

import openpyxl
import pytest

from annotate.models import Project, Question, Request, Submission
from kappadesk.errors import InputError
from kappadesk.formats.reading import ReadOptions, preview, read_files
from kappadesk.site.data.imports import import_rows
from kappadesk.site.data.wording import sentences
from tests.site.data.moving import everything, export, label, row, store

pytestmark = pytest.mark.usefixtures("any_chunks")

NINE, TEN, ELEVEN = (f"2026-03-02T{hour:02}:00:00Z" for hour in (9, 10, 11))


@pytest.fixture
def write(tmp_path):
    def write(rows, name="rows.jsonl"):
        with (tmp_path / name).open("w", newline="") as file:
            if name.endswith("csv"):
                writer = csv.DictWriter(file, rows[0])
                writer.writeheader()
                writer.writerows(rows)
            else:
                file.writelines(f"{json.dumps(each)}\n" for each in rows)
        return tmp_path / name

    return write


def load(project, *paths, columns=(), values=(), **options):
    return import_rows(project, read_files(paths, ReadOptions.from_flags(columns, values)), **options)


def samples(texts, **fields):
    return [row(answer=text, system="v1", **fields) for text in texts]


def times(project):
    return dict(Submission.objects.filter(system__project=project).values_list("answer__text", "times"))


def traffic(project):
    requests = Request.objects.filter(submission__system__project=project)
    found = requests.values_list("submission__answer__text", "asked_at", "times")
    return {(text, asked_at.hour): count for text, asked_at, count in found}


def test_five_samples_keep_their_counts_however_often_they_are_imported(project):
    summary = store(project, *samples("ABAAA"))
    assert (times(project), summary.unit, summary.merged) == ({"A": 4, "B": 1}, "questions", 3)
    before = everything()
    assert not store(project, *samples("ABAAA")).changed
    assert not store(project, *samples("AAB")).changed
    assert everything() == before
    assert store(project, *samples("AAAAAB")).changed
    assert times(project) == {"A": 5, "B": 1}


def test_samples_add_up_over_files_but_a_file_of_their_labels_adds_none(project, write):
    runs = [write(samples(text), f"{number}.jsonl") for number, text in enumerate("AAAAB")]
    load(project, *runs, write(samples("AB", labels=[label("a1", "perfect")])))
    assert times(project) == {"A": 4, "B": 1}


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ([{"labels": [label(name, "perfect")]} for name in ("a1", "a2", "a3")], 1),
        ([{"verdicts": [{"judge": name, "score": 1}]} for name in "jk"] + [{"labels": [label("a1", "perfect")]}], 1),
        ([{"verdicts": [{"judge": "j", "score": 1, "repeat": repeat}]} for repeat in (0, 1)], 1),
        ([{"labels": [label("a1", value)]} for value in ("perfect", "incorrect")], 1),
        ([{"labels": [label("a1", "perfect")]}, {"skips": [{"annotator": "a2"}]}], 1),
        ([{"labels": [label(name, "perfect")]} for name in ("a1", "a2") * 3], 3),
        ([{"verdicts": [{"judge": "j", "score": score}]} for score in (0.7, 0.8)], 2),
        ([{"labels": [label("a1", "perfect")]}, {}, {}], 3),
    ],
    ids=["annotators", "judges", "repeats", "a correction", "a skip", "labelled", "judged", "labelled once"],
)
def test_the_lines_of_a_long_table_are_one_occurrence(project, said, expected):
    store(project, *(row(answer="A", **each) for each in said))
    assert times(project) == {"A": expected}


def test_a_line_whose_label_is_blank_or_left_out_is_no_further_occurrence(project, write):
    given = {"a1": "perfect", "a2": "", "a3": "unsure"}
    path = write([row(answer="A", annotator=name, label=value) for name, value in given.items()], "long.csv")
    load(project, path, values=["unsure="])
    assert times(project) == {"A": 1}


def log(*requests):
    return [row(answer=text, system="v1", asked_at=time) for text, time in requests]


@pytest.mark.parametrize("together", [True, False])
def test_every_request_counts_and_overlapping_logs_count_it_once(project, write, together):
    first = write(log(("A", NINE), ("A", TEN), ("A", TEN)), "first.csv")
    second = write(log(("A", TEN), ("A", "2026-03-02T18:00:00+08:00"), ("B", TEN), ("A", ELEVEN)), "second.jsonl")
    summaries = [load(project, *paths) for paths in ([[first, second]] if together else [[first], [second]])]
    assert traffic(project) == {("A", 9): 1, ("A", 10): 2, ("B", 10): 1, ("A", 11): 1}
    assert sum(summary.new_requests for summary in summaries) == 5
    before = everything()
    again = load(project, first, second)
    assert (again.changed, again.unit, again.requests, again.merged) == (False, "requests", 5, 3)
    assert everything() == before


def test_a_log_that_was_cut_within_a_second_is_completed(project):
    store(project, *log(("A", TEN)))
    assert store(project, *log(("A", TEN), ("A", TEN))).new_requests == 1
    assert traffic(project) == {("A", 10): 2}


def test_later_labels_leave_traffic_alone(project):
    store(project, *log(("A", NINE), ("A", TEN)))
    summary = store(project, *samples("AAA", labels=[label("a1", "perfect")]))
    assert (traffic(project), times(project)) == ({("A", 9): 1, ("A", 10): 1}, {"A": 1})
    assert (summary.unit, summary.merged) == ("requests", 0)


def test_requests_with_ids_of_their_own_each_count_and_can_be_merged(project, write):
    path = write([{"id": n, "question": "Q?", "answer": "A", "asked_at": time} for n, time in enumerate((NINE, TEN))])
    summary = load(project, path)
    assert (summary.added["questions"], summary.requests) == (2, 2)
    assert "--column ignore=id" in summary.warnings[0]
    summary = load("merged", path, columns=["ignore=id"])
    assert (summary.added["questions"], summary.requests, summary.merged) == (1, 2, 1)


def test_counts_are_stored_whole_or_not_at_all(project):
    store(project, *samples("A"))
    before, rows = everything(), [*samples("AA"), row("q2", system="v1", asked_at=TEN)]
    with pytest.raises(InputError):
        store(project, *rows, {"question": ""})
    summary = store(project, *rows, dry_run=True)
    assert everything() == before
    assert "Scores count requests" in " ".join(sentences(summary))
    assert "1 row repeats an answer" in " ".join(sentences(summary))


def test_the_preview_gives_the_unit_and_the_merged_rows(write):
    seen = preview([write(samples("AAAAB"))])
    assert (seen.unit, seen.merged) == ("questions", 3)
    seen = preview([write(log(("A", NINE), ("A", TEN)), name) for name in ("first.csv", "copy.csv")])
    assert (seen.unit, seen.merged, seen.requests) == ("requests", 1, 2)


@pytest.mark.parametrize("file_format", ["jsonl", "csv", "xlsx"])
def test_counts_and_conversations_survive_an_export(project, tmp_path, file_format):
    labels = [label("a1", "perfect", history=[{"value": "incorrect"}]), label("a2", "perfect")]
    store(project, *samples("AAAB", labels=labels, conversation="007"))
    store(project, *(row("q2", "C", system="v2", asked_at=time, labels=labels) for time in (NINE, NINE, TEN)))
    path = tmp_path / f"export.{file_format}"
    path.write_bytes(export(project, file_format))
    load("copy", path)
    copy = Project.objects.get(slug="copy")
    assert (times(copy), traffic(copy)) == ({"A": 3, "B": 1, "C": 1}, {("C", 9): 2, ("C", 10): 1})
    assert dict(copy.questions.values_list("key", "conversation")) == {"q1": "007", "q2": ""}
    assert not load(project, path).changed


def test_a_workbooks_times_are_read_as_utc(project, tmp_path):
    book = openpyxl.Workbook()
    for line in (["Question", "Answer", "Request time"], ["Q?", "A", datetime(2026, 2, 1, 9, 30)]):
        book.active.append(line)
    book.save(tmp_path / "log.xlsx")
    load(project, tmp_path / "log.xlsx")
    assert Request.objects.get().asked_at == datetime(2026, 2, 1, 9, 30, tzinfo=UTC)


@pytest.mark.parametrize(("header", "columns"), [("asked_at", []), ("when", ["asked_at=when"])])
def test_a_date_with_two_readings_is_refused(project, write, header, columns):
    with pytest.raises(InputError, match=r"line 2: asked_at: “01/02/2026” could have the day or the month first"):
        load(project, write([row(**{header: "01/02/2026"})], "log.csv"), columns=columns)


def test_a_timestamp_makes_traffic_only_of_a_plain_log(project, write):
    summary = load(project, write([row(timestamp=TEN, reference="Paris")]))
    assert (summary.unit, "--column asked_at=HEADER" in summary.warnings[0]) == ("questions", True)
    assert load(project, write([row(timestamp=TEN)])).unit == "requests"


@pytest.mark.parametrize(
    "column",
    [
        {"conversation": [{"role": "user", "content": "Hello"}]},
        {"conversation": "User: hello there. Assistant: how can I help?"},
        {"conversation": True},
        {"asked_at": "last week"},
        {"timestamp": "01/02/2026"},
        {"times": 3},
        {"requests": 3},
    ],
    ids=str,
)
def test_a_column_that_only_bears_such_a_name_is_ignored(project, write, column):
    summary = load(project, write([row(**column, meta={"conversation": "c", "asked_at": "noon"})]))
    assert summary.ignored_columns == list(column)
    assert Question.objects.values_list("conversation", "meta").get() == ("", {"conversation": "c", "asked_at": "noon"})
    assert (times(project), traffic(project)) == ({"Paris": 1}, {})


def test_one_unreadable_cell_of_a_guessed_column_refuses_no_row(project, write):
    summary = load(project, write(log(("A", NINE), ("A", TEN), ("B", "unknown"))))
    assert (summary.added["answers"], summary.requests) == (2, 2)
    assert "line 3: the cell under “asked_at” cannot be read" in summary.warnings[0]
    assert "line 3: this row has no time" in summary.warnings[1]
