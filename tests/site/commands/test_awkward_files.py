"""Awkward files, followed all the way to what is stored."""

import json

import pytest

from annotate.models import Label, Project, Question, Submission
from kappadesk.site.data.imports import import_rows
from tests.formats.files import json_lines, reading, refusal, warnings_of, write
from tests.formats.tools.test_label_studio import EXPECTED, FOLDER, email
from tests.site.data.moving import export, exported, label, row

ANSWERS = "id,question,system,answer\n1,Capital?,v1,Paris\n2,River?,v1,Nile\n"


@pytest.fixture(params=[1, 1000], ids=["row by row", "in one chunk"])
def load(request, project, tmp_path, monkeypatch):
    """Imports the contents as one file each, and returns the warnings."""
    monkeypatch.setattr("kappadesk.site.data.chunks.CHUNK_RECORDS", request.param)

    def load(*contents, values=(), **options):
        paths = [write(tmp_path, content, f"file{number}") for number, content in enumerate(contents)]
        return "\n".join(import_rows(project, reading(*paths, values=values), **options).warnings)

    return load


def grades():
    return list(Label.objects.order_by("id").values_list("answer__question__key", "value"))


@pytest.mark.parametrize("together", [True, False])
def test_a_file_without_ids_finds_its_questions_by_their_text(load, together):
    later = "question,system,answer,annotator,label\nRiver?,v1,Nile,a1,perfect\nRiver?,v2,Po,a1,incorrect\n"
    for files in [(ANSWERS, later)] if together else [(ANSWERS,), (later,), (later,)]:
        load(*files)
    assert (Question.objects.count(), Submission.objects.count()) == (2, 3)
    assert grades() == [("2", "perfect"), ("2", "incorrect")]


def test_a_text_that_several_questions_have_is_not_guessed(load):
    load(ANSWERS + "3,River?,v1,Po\n")
    load("question,annotator,label\nCapital?,a1,perfect\nRiver?,a1,perfect\n", skip_invalid=True)
    assert grades() == [("1", "perfect")]


def test_ids_that_come_later_are_pointed_out_and_an_export_keeps_both_questions(load, project, tmp_path):
    load("question,answer\nRiver?,Nile\n")
    assert "line 3: the project has this question without an id" in load(ANSWERS)
    lines = export(project).splitlines(keepends=True)
    import_rows("copy", reading(write(tmp_path, b"".join(reversed(lines)))))
    assert Project.objects.get(slug="copy").questions.count() == 3


@pytest.mark.parametrize("quoted", ["Pari", ""])
def test_a_misquoted_answer_does_not_become_a_system_unnoticed(load, quoted):
    load(ANSWERS)
    assert "line 2: this is none of the question's" in load(f"id,answer,annotator,label\n1,{quoted},a1,perfect\n")


@pytest.mark.parametrize("together", [True, False])
def test_an_older_label_does_not_replace_a_newer_one(load, together):
    head, new, old = "id,annotator,label,time\n", "1,a1,perfect,2024-05-01\n", "1,a1,incorrect,2024-01-01\n"
    load(ANSWERS)
    for content in [head + new + old] * 2 if together else [head + new, head + old]:
        warnings = load(content)
    assert grades() == [("1", "perfect")]
    assert "has a later label" in warnings


def test_a_dated_label_replaces_one_that_came_without_a_time(load):
    load(ANSWERS, "id,annotator,label\n1,a1,perfect\n")
    load("id,annotator,label,time\n1,a1,incorrect,2024-01-01\n")
    assert grades() == [("1", "perfect"), ("1", "incorrect")]


@pytest.mark.parametrize(
    ("content", "options", "warning"),
    [
        ("question,model,answer\nQ,big,A\n", {"system": "v2"}, "“v2” was not used"),
        (ANSWERS, {"random_sample": True}, "nothing was declared a random sample"),
        ("question,answer,label\nQ,A,perfect\nR,B,x\n", {"random_sample": True, "skip_invalid": True}, "can bias"),
        ("question,answer,label\nQ,A,perfect\nR,B,unsure\n", {"values": ["unsure="]}, "line 3: every label"),
        (ANSWERS + "3,Sea?,V1,Red\n", {}, "“V1” and “v1” differ only in case"),
        ("question,answer,rater,label\nQ,A,A1,perfect\nQ,A,a1,perfect\n", {}, "“a1” and “A1” differ only in case"),
        ("question,answer,system,model\nQ,A,v1,big\nR,B,v1,small\n", {}, "already has the model “big”"),
        ("id,question,answer\n9.0072E+15,Q,A\n", {}, "rounded ids"),
        (json_lines(row(passages=["a"]), row(passages=["b"])), {}, "line 2: the question already has other passages"),
        ("question,pipeline,answer\nQ,old,A\nQ,new,B\n", {}, "line 3: the row names no system"),
        ({"old": [row(answer="A")], "new": [row(answer="B")]}, {}, "new item 1: the row names no system"),
        ("question;answer;latency_ms\nQ;A;1.840,5\nR;B;12.000\n", {}, "the point in “12.000”"),
        ("question;answer;latency_ms\nQ;A;930\nR;B;12.000\n", {}, "the point in “12.000”"),
    ],
)
def test_what_a_person_would_not_expect_is_pointed_out(load, content, options, warning):
    assert warning in load(content, **options)


def test_the_same_passages_again_are_no_cause_for_a_warning(load):
    assert load(json_lines(row(passages=["a"]), row(passages=["a"]))) == ""


@pytest.mark.parametrize("name", ["export.json", "snapshot-expanded.json", "export-min.json", "export.csv"])
def test_label_studios_true_labels_are_the_stored_ones(project, name):
    import_rows(project, reading(FOLDER / name))
    stored = Label.objects.values_list("answer__question__key", "rater__name", "value")
    assert sorted((key, email(who), value) for key, who, value in stored) == [
        tuple(true.values()) for true in EXPECTED["labels"]
    ]


def test_a_row_that_says_it_is_not_sampled_is_not(load):
    load(json_lines(row(sampled=False, wave=0, sampled_in=0, labels=[label("a1", "perfect")])))
    assert Submission.objects.get().sampled_in is None


def test_native_rows_bring_their_ranks(load):
    assert "has to be random" in load(json_lines(row("q1", rank=5), row("q2", rank=3)))
    assert dict(Question.objects.values_list("key", "rank")) == {"q1": 5, "q2": 3}


@pytest.mark.parametrize(
    "content",
    ["question,answer,rank,sampled\nQ,A,1,no\nR,B,2,no\n", json_lines(row("q1", rank=1), row("q2", rank=1))],
)
def test_another_kind_of_rank_does_not_order_the_sample(load, content):
    load(content)
    assert not Question.objects.filter(rank__in=[1, 2]).exists()


@pytest.mark.parametrize("shape", ["%s", "[%s]", '{"data": [%s]}', '{"question": "R"}\n%s'])
def test_a_repeated_key_is_pointed_out(tmp_path, shape):
    path = write(tmp_path, shape % '{"question": "Q", "answer": "A", "answer": "B"}')
    assert "the key “answer” is repeated" in warnings_of(path)


@pytest.mark.parametrize("encoding", ["idna", "punycode", "hex", "nonsense"])
def test_a_codec_that_is_no_encoding_is_refused(tmp_path, encoding):
    assert "is not known" in refusal(write(tmp_path, ANSWERS), encoding=encoding)


def test_a_column_cannot_be_given_two_fields(tmp_path):
    path = write(tmp_path, "question,answer,x\nQ,A,perfect\n")
    assert "cannot be both label and note" in refusal(path, columns=["label=x", "note=x"])


def test_awkward_values_are_stored_and_exported_as_typed(load, project):
    answers = ["0", "42", "007", "3.10", "None", "NA", "", "=1+1", "{{ x }}", "東京", "x" * 200_000]
    ids = [str(2**53 + number) for number in range(len(answers))]
    lines = (f"{key};Q{key};{answer}\r\n" for key, answer in zip(ids, answers, strict=True))
    load(("sep=;\r\nResults\r\n\r\n ID ;问题;Model answer\r\n" + "".join(lines)).encode("utf-16"))
    load('{"id": 1, "question": "R", "answer": 3.10, "reference": NaN}\n{"question": "S", "reference": "NaN"}\n')
    *table, number, text = exported(project)
    assert [(each["id"], each["answer"]) for each in table] == list(zip(ids, answers, strict=True))
    assert (number["answer"], number["references"], text["references"]) == ("3.10", [], ["NaN"])
    assert json.dumps("東京", ensure_ascii=False).encode() in export(project)
