import bz2

import pytest

from tests.formats.files import json_lines, labels, pairs, reading, rows_of, warnings_of, write

PAGE = "<html><head><style>p{}</style></head><body><script>x<y</script><h1>Dunmere</h1><p>It <b>is</b> A&amp;B</p>"
CRAG = {
    "interaction_id": "c1",
    "query_time": "03/10/2024, 23:19:21 PT",
    "domain": "open",
    "question_type": "simple",
    "static_or_dynamic": "static",
    "popularity": "",
    "split": 0,
    "query": "which river?",
    "alt_ans": ["sable"],
    "answer": "the sable",
    "search_results": [
        {"page_name": "Rivers", "page_result": PAGE + "<table><tr><td>1</td><td>2</td></tr></table>"},
        {"page_name": "Towns", "page_result": "", "page_snippet": "A <b>town</b>"},
    ],
}


def test_crag_gives_questions_with_references_slices_and_pages_as_text(tmp_path):
    read = reading(write(tmp_path, bz2.compress(json_lines(CRAG, CRAG).encode()), "crag.jsonl.bz2"))
    row, _ = read
    assert (row.id, row.question, row.answer, row.references) == ("c1", "which river?", None, ["the sable", "sable"])
    assert row.passages == ["Rivers\nDunmere\nIt is A&B\n1 2", "Towns\nA town"]
    assert row.meta == {
        key: CRAG[key] for key in ("query_time", "domain", "question_type", "static_or_dynamic", "split")
    }
    assert (read.formats, read.ignored_columns) == ({"crag.jsonl.bz2": "CRAG (JSON Lines)"}, [])


def test_crags_bundled_example_and_added_predictions(tmp_path):
    example = CRAG | {"alt_ans": None, "answer": "nan", "alternative_answers": '["wren", 7]', "prediction": "A"}
    (row,) = rows_of(write(tmp_path, json_lines(example)))
    assert (row.references, row.answer) == (["wren", "7"], "A")


SPLIT = {
    "event_summary": [{"ID": "1", "event": "事件", "text": "正文", "summary": "摘要"}],
    "continuing_writing": [{"ID": "1", "event": "事件", "beginning": "开头", "continuing": "续写"}],
    "hallu_modified": [
        {"ID": "1", "newsBeginning": "开头", "hallucinatedContinuation": "错", "hallucinatedMod": "对"},
        {
            "ID": "2",
            "newsBeginning": "开头",
            "hallucinatedContinuation": "错",
            "hallucinatedMod": "request openai failed",
        },
    ],
    "questanswer_1doc": [{"ID": "1", "questions": "谁？", "answers": "她", "news1": "一"}],
    "questanswer_2docs": [],
    "questanswer_3docs": [
        {"ID": "1", "questions": "何时？", "answers": "今天", "news1": "一", "news2": "二", "news3": "三"}
    ],
}


def test_crud_rag_reads_every_task(tmp_path):
    rows = rows_of(write(tmp_path, SPLIT))
    assert [(row.id, row.question, row.references, row.passages, len(row.history)) for row in rows] == [
        ("event_summary:1", "事件", ["摘要"], ["正文"], 1),
        ("continuing_writing:1", "开头", ["续写"], [], 1),
        ("hallu_modified:1", "开头\n\n错", ["对"], [], 1),
        ("hallu_modified:2", "开头\n\n错", [], [], 1),
        ("questanswer_1doc:1", "谁？", ["她"], ["一"], 0),
        ("questanswer_3docs:1", "何时？", ["今天"], ["一", "二", "三"], 0),
    ]
    assert rows[0].meta == {"task": "event_summary"}


@pytest.mark.parametrize("with_questions", [True, False])
def test_crud_rag_results_join_their_questions_and_drop_disabled_metrics(tmp_path, with_questions):
    result = {
        "id": "1",
        "valid": True,
        "log": {"generated_text": "是她"},
        "metrics": {"rouge-L": 0.5, "bertScore": 0.0},
    }
    if with_questions:
        result["original_data"] = SPLIT["questanswer_1doc"][0] | {"retrieve_context": "一"}
    results = {"info": {"task": "QuestAnswer1Doc", "llm": "{'model_name': 'small', 'top_k': 5}"}, "results": [result]}
    (row,) = rows_of(write(tmp_path, results))
    assert (row.id, row.system, row.answer) == ("questanswer_1doc:1", "small", "是她")
    assert (row.question, row.contexts) == (("谁？", ["一"]) if with_questions else ("", []))
    assert [(verdict.judge, verdict.score) for verdict in row.verdicts] == [("crud-rouge-l", 0.5)]


def test_alce_results_keep_the_order_of_their_documents(tmp_path):
    docs = [{"title": "T1", "text": "One"}, {"title": "T2", "text": "Two"}]
    item = {"question": "Q", "docs": docs, "answer": "R", "annotations": [{"long_answer": "S"}], "output": "A [2]."}
    (row,) = rows_of(write(tmp_path, {"args": {"model": "small"}, "data": [item]}))
    assert (row.system, row.answer, row.references) == ("small", "A [2].", ["R", "S"])
    assert row.contexts == ["T1\nOne", "T2\nTwo"]
    (row,) = rows_of(write(tmp_path, [{"question": "Q", "docs": docs, "answers": [["a", "A"], ["b"]]}]))
    assert (row.answer, row.references, len(row.passages)) == (None, ["a, b"], 2)


def judged(worthy, supported=None, citations=None):
    return {
        "statement_is_verification_worthy": worthy,
        "statement_supported": supported,
        "citation_annotations": citations,
    }


def test_verifiability_gives_a_label_for_each_statement_and_citation(tmp_path):
    supports = [
        {"citation_text": "[1]", "citation_supports": "Citation Inaccessible"},
        {"citation_text": "[3]", "citation_supports": "Citation Completely Supports Statement", "evidence": "E"},
    ]
    statements = {"Hello.": judged(False), "One [1][3].": judged(True, "Yes", supports), "Two.": judged(True)}
    record = {
        "id": "hash-engine",
        "query": "Q",
        "response": "Hello. One [1][3]. Two.",
        "system_name": "engine",
        "citations": [{"text": "[1]", "link_target": "first"}, {"text": "[3]", "link_target": "third"}],
        "statements_to_citation_texts": {"Hello.": [], "One [1][3].": ["[1]", "[3]"], "Two.": []},
        "annotation": {"fluency": "Agree", "perceived_utility": "Neutral", "statement_to_annotation": statements},
    }
    row, again = rows_of(write(tmp_path, json_lines(record, record)))
    assert (row.id, row.system, row.contexts) == ("", "engine", ["first", "", "third"])
    assert row.statements[1] == {"text": "One [1][3].", "citations": [1, 3]}
    assert [(label.criterion, label.part, label.value) for label in row.labels] == [
        ("fluency", "", "4"),
        ("utility", "", "3"),
        ("citations", "1", "not-worth-verifying"),
        ("citations", "2", "supported"),
        ("citation-support", "2:1", "none"),
        ("citation-support", "2:3", "full"),
        ("citations", "3", "unsupported"),
    ]
    assert (row.labels[0].annotator, again.labels[0].annotator) == ("verifiability-1", "verifiability-2")
    assert (len(row.project["criteria"]), again.project) == (3, None)


def test_a_verifiability_judgement_is_a_statement_with_its_source(tmp_path):
    record = {"query": "Q", "statement": "One.[4]", "source_text": "S", "source_supports_statement": "partial_support"}
    (row,) = rows_of(write(tmp_path, json_lines(record)))
    assert (row.answer, row.contexts, row.labels[0].part) == ("One. [1]", ["S"], "1:1")
    assert labels(row) == [("verifiability-1", "partial")]


def test_ragas_samples_under_old_and_new_names(shared):
    folder = shared / "formats/ragas"
    table, lines = rows_of(folder / "docs_new_columns.csv"), rows_of(folder / "docs_new_columns.jsonl")
    assert [(*pairs([row]), row.contexts, row.references) for row in table] == [
        (*pairs([row]), row.contexts, row.references) for row in lines
    ]
    assert (table[1].question, table[1].contexts[0][:10]) == ("Who is Sam Altman?", "Sam Altman")
    old = rows_of(folder / "docs_old_columns.json")
    assert pairs(old)[0] == ("When was the first Super Bowl?", "The first Super Bowl was held on January 15, 1967.")
    assert [(len(row.contexts), len(row.references)) for row in old] == [(1, 1), (1, 1)]


def test_ragas_results_become_verdicts_and_a_gap_is_a_failure(tmp_path):
    text = "question,answer,contexts,ground_truths,faithfulness,answer_relevancy\nQ,A,['C'],\"['R', 'S']\",,-0.02\n"
    (row,) = rows_of(write(tmp_path, text))
    assert (row.contexts, row.references) == (["C"], ["R", "S"])
    assert [(verdict.judge, verdict.status, verdict.score) for verdict in row.verdicts] == [
        ("ragas-faithfulness", "failed", None),
        ("ragas-answer-relevancy", "scored", 0),
    ]
    assert "a negative cosine" in warnings_of(write(tmp_path, text))
