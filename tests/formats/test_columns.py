import json

import pytest
from sklearn.metrics import cohen_kappa_score

from kappadesk.errors import InputError
from kappadesk.formats.reading import ReadOptions
from tests.formats.files import labels, problems_of, reading, refusal, rows_of, warnings_of, write


@pytest.mark.parametrize(
    "header",
    [
        "query,response,reference,contexts",
        "input,output,expected_output,context",
        "Question,Model answer,Gold answers,Retrieved Contexts",
        "userInput,actualOutput,ground-truth,documents",
        "question,prediction,answer,context 1",
        "问题,答案,标准答案,上下文",
        "问题,回答,标准答案,上下文",
        "问题,回答,答案,上下文",
    ],
)
def test_common_headers_are_recognised(tmp_path, header):
    (row,) = rows_of(write(tmp_path, f"{header}\nQ,A,R,C\n"))
    assert (row.question, row.answer, row.references, row.contexts) == ("Q", "A", ["R"], ["C"])


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ('["a", "b"]', ["a", "b"]),
        ("['a', \"it's\"]", ["a", "it's"]),
        ("['a'\n 'b']", ["a", "b"]),
        ("a | b", ["a", "b"]),
        ("[1, 2]", ["[1, 2]"]),
        ("[sic] a [b]", ["[sic] a [b]"]),
        ("", []),
    ],
)
def test_a_cell_can_hold_several_references(tmp_path, cell, expected):
    quoted = cell.replace('"', '""')
    assert rows_of(write(tmp_path, f'question,references\nQ,"{quoted}"\n'))[0].references == expected


def test_a_row_per_label(tmp_path):
    text = "question,answer,rater,criterion,label,comment\nQ,A,a1,tone, Perfect ,fine\nQ,A,a2,tone,,\n"
    first, second = rows_of(write(tmp_path, text))
    assert (labels(first), first.labels[0].criterion, first.labels[0].note) == ([("a1", "Perfect")], "tone", "fine")
    assert second.labels == []
    assert "names no annotator" in problems_of(write(tmp_path, text + "Q,A,,tone,missing,\n"))[0]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("annotator1,annotator2", ["annotator1", "annotator2"]),
        ("Rater A,Rater B", ["Rater A", "Rater B"]),
        ("label_owner,label_teammate", ["owner", "teammate"]),
        ("标注员1,标注员2", ["标注员1", "标注员2"]),
    ],
)
def test_a_column_per_annotator(tmp_path, header, names):
    (row,) = rows_of(write(tmp_path, f"question,answer,{header}\nQ,A,perfect,missing\n"))
    assert labels(row) == list(zip(names, ["perfect", "missing"], strict=True))


@pytest.mark.parametrize("header", ["gpt4_label,claude_label", "fluency_rating,style_rating", "rank,source"])
def test_a_column_that_could_mean_two_things_is_left_out(tmp_path, header):
    read = reading(write(tmp_path, f"question,answer,{header}\nQ,A,1,2\n"))
    (row,) = read
    assert (row.labels, row.rank, read.ignored_columns) == ([], None, header.split(","))


def test_a_column_per_criterion(tmp_path):
    path = write(tmp_path, "question,answer,annotator,Fluency,grade\nQ,A,a1,4,perfect\n")
    (row,) = rows_of(path, criteria=["grade", "fluency"])
    assert [(label.annotator, label.criterion, label.value) for label in row.labels] == [
        ("a1", "fluency", "4"),
        ("a1", "grade", "perfect"),
    ]


def test_a_column_per_judge(tmp_path):
    text = "question;answer;judge_big;big reason;overlap\nQ;A;accurate;Same year;0,42\nR;B;;;NaN\n"
    first, second = rows_of(write(tmp_path, text), columns=["score:lexical=overlap"])
    assert [(each.judge, each.value, each.score, each.reason) for each in first.verdicts] == [
        ("big", "accurate", None, "Same year"),
        ("lexical", "", 0.42, ""),
    ]
    assert [(each.judge, each.status) for each in second.verdicts] == [("lexical", "failed")]


def test_a_row_per_verdict(tmp_path):
    first, second = rows_of(write(tmp_path, "id,judge,verdict,confidence\nq1,big,accurate,90%\nq2,big,,\n"))
    assert (first.id, first.answer, first.verdicts[0].value, first.verdicts[0].confidence) == (
        "q1",
        None,
        "accurate",
        0.9,
    )
    assert second.verdicts[0].status == "failed"


def test_a_column_per_system_with_its_own_labels(tmp_path):
    text = "question,answer_v1,label_v1,answer_v2,label_v2,answer_length,annotator\nQ,A,perfect,,missing,1,a1\n"
    rows = rows_of(write(tmp_path, text))
    assert [(row.system, row.answer, labels(row)) for row in rows] == [
        ("v1", "A", [("a1", "perfect")]),
        ("v2", "", [("a1", "missing")]),
    ]


def test_one_label_beside_several_systems_is_refused(tmp_path):
    path = write(tmp_path, "question,old,new,label\nQ,A,B,perfect\n")
    assert "unclear which one “label” is about" in refusal(path, columns=["answer=old", "answer=new"])
    rows = rows_of(path, columns=["answer=old", "answer=new", "label:new=label"], annotator="owner")
    assert [(row.system, labels(row)) for row in rows] == [("old", []), ("new", [("owner", "perfect")])]


def test_a_file_of_labels_is_read_after_the_answers_that_it_names(tmp_path):
    later = write(tmp_path, "id,system,annotator,label\nq1,v1,a1,perfect\n", "labels.csv")
    answer, label = rows_of(later, write(tmp_path, "id,question,model,answer\nq1,Q,v1,A\n"))
    assert (answer.system, answer.answer) == ("v1", "A")
    assert (label.id, label.system, label.answer, labels(label)) == ("q1", "v1", None, [("a1", "perfect")])


def test_values_are_mapped_for_labels_and_verdicts(tmp_path):
    path = write(tmp_path, "question,answer,rater1,rater2,judge_big\nQ,A,YES,?,yes\n")
    (row,) = rows_of(path, values=["Yes=perfect", "?="])
    assert (labels(row), row.verdicts[0].value) == ([("rater1", "perfect")], "perfect")


def test_slices_become_meta(tmp_path):
    (row,) = rows_of(write(tmp_path, "question,Domain,meta.tier,region\nQ,law,2,north\n"), columns=["meta=region"])
    assert row.meta == {"domain": "law", "tier": "2", "region": "north"}


@pytest.mark.parametrize(
    ("cell", "expected"), [("1,250.5", 1250.5), ("1.250,5", 1250.5), ("1 250", 1250), ("1.250", 1.25)]
)
def test_numbers_are_read_in_local_spellings(tmp_path, cell, expected):
    assert rows_of(write(tmp_path, f"question;answer;latency_ms\nQ;A;{cell}\n"))[0].latency_ms == expected


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("question,bot said\nQ,A\n", "--column answer=HEADER"),
        ("question,answer,rater1\nQ,A\n", "line 2: the row has fewer cells"),
        ("id,question,answer\n1,Q,A\n2,Q,B\n", "--column ignore=id"),
        ("question,answer,annotator,outcome\nQ,A,a1,good\n", "--column label=HEADER"),
        ("question,answer,label\nQ,A,perfect\n", "credited to “imported”"),
        ("question,answer,label,time\nQ,A,perfect,01/02/2024\n", "“time” was ignored"),
    ],
)
def test_a_likely_misreading_is_pointed_out(tmp_path, text, warning):
    assert warning in warnings_of(write(tmp_path, text))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ([], "answers.csv has no column of questions. Its columns are “Frage”, “Antwort”."),
        (["question=Fragen"], "There is no column “Fragen” in answers.csv"),
        (["quetsion=Frage"], "“quetsion” is not a field"),
        (["question=Frage", "question=Antwort"], "only one of “Frage” and “Antwort” can be the question"),
    ],
)
def test_a_wrong_mapping_says_what_is_wrong(tmp_path, columns, message):
    assert message in refusal(write(tmp_path, "Frage,Antwort\nWer?,Ich\n"), columns=columns)


def test_options_survive_json_and_refuse_a_flag_without_its_sign():
    options = ReadOptions.from_flags(["label:a1=x=y"], ["Yes=perfect"], encoding="cp1252")
    assert options.columns == [("label:a1", "x=y")]
    assert ReadOptions.from_dict(json.loads(json.dumps(options.to_dict()))) == options
    with pytest.raises(InputError, match="--value takes THEIRS=OURS"):
        ReadOptions.from_flags(values=["Yes"])


def test_nq301_reads_as_it_is_with_its_final_label_as_an_adjudication(shared):
    rows = rows_of(shared / "data/nq301/NQ301_human.tsv")
    answers = {(row.id, row.answer): dict(labels(row)) for row in rows}
    both = [(given["annotator1"], given["annotator2"]) for given in answers.values() if "annotator2" in given]
    assert (len(answers), len(both)) == (1489, 1482)
    assert cohen_kappa_score(*zip(*both, strict=True)) == pytest.approx(0.7346, abs=5e-5)
    assert {(label.annotator, label.source) for row in rows for label in row.labels} == {
        ("adjudication", "adjudication"),
        *((f"annotator{number}", "import") for number in (1, 2, 3)),
    }
