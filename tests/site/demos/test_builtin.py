import re
from collections import Counter, defaultdict

import pytest

from kappadesk.rubrics.scale import GRADE
from kappadesk.site.demos import builtin

CHINESE = re.compile(r"[\u4e00-\u9fff]")


@pytest.fixture(scope="module")
def rows():
    return list(builtin.rows(builtin.question_ids()))


@pytest.fixture(scope="module")
def copies(rows):
    """The rows of each distinct answer."""
    found = defaultdict(list)
    for row in rows:
        found[row.id, row.answer, tuple(row.contexts)].append(row)
    return list(found.values())


def test_three_systems_answer_at_least_120_different_questions(rows):
    ids = builtin.question_ids()
    assert len(set(ids)) == len(ids) == len({row.question for row in rows}) >= 120
    assert Counter(row.id for row in rows) == dict.fromkeys(ids, 3)
    assert Counter(row.system for row in rows) == dict.fromkeys(["reranked", "dense", "keyword"], len(ids))


def test_every_question_has_references_and_the_passages_that_its_answers_used(rows):
    for row in rows:
        assert row.references and all(row.references), row.where
        assert row.contexts and set(row.contexts) <= set(row.passages), row.where


def test_every_citation_names_one_of_the_answers_contexts(rows):
    citations = [(row, int(number)) for row in rows for number in re.findall(r"\[(\d+)\]", row.answer)]
    assert len(citations) > len(rows) * 0.8
    assert [row.where for row, number in citations if not 1 <= number <= len(row.contexts)] == []


def test_slices_describe_their_questions(rows):
    for row in rows:
        assert row.meta["language"] == ("zh" if CHINESE.search(row.question) else "en"), row.where
        turns = ["user", "assistant"] if row.meta["question_type"] == "follow-up" else []
        assert [turn["role"] for turn in row.history] == turns, row.where
    assert len({row.id for row in rows if row.meta["language"] == "zh"}) >= 20
    assert {"false-premise", "multi-step", "follow-up"} <= {row.meta["question_type"] for row in rows}


def test_only_the_chosen_questions_are_labelled_and_declared_a_sample():
    chosen = builtin.question_ids()[::2]
    assert {row.id for row in builtin.rows(chosen) if row.labels} == set(chosen)
    assert all(row.sampled == (row.id in chosen) for row in builtin.rows(chosen))
    assert not any(row.labels for row in builtin.rows([]))


def test_an_answer_gets_one_label_from_each_rater_however_many_systems_gave_it(copies):
    assert sum(len(same) > 1 for same in copies) >= 10
    for same in copies:
        assert [label.annotator for row in same for label in row.labels] == ["model-a", "model-b"], same[0].where


@pytest.mark.parametrize("rater", builtin.RATERS)
def test_each_rater_uses_all_four_grades_and_ranks_the_systems_alike(copies, rater):
    grades = defaultdict(list)
    for same in copies:
        (grade,) = [label.value for row in same for label in row.labels if label.annotator == rater]
        for row in same:
            grades[row.system].append(grade)
    assert {grade for given in grades.values() for grade in given} == set(GRADE.values)
    score = {system: sum(GRADE.scores[grade] for grade in given) / len(given) for system, given in grades.items()}
    assert score["reranked"] > score["dense"] + 0.2 > score["keyword"] + 0.4


def test_disputes_are_explained_and_some_survive_merging(rows):
    disputes = [row for row in rows if len({label.value for label in row.labels}) > 1]
    assert [row.where for row in disputes if not all(label.note for label in row.labels)] == []
    assert sum(len({GRADE.merge(label.value) for label in row.labels}) > 1 for row in disputes) >= 10


def test_every_answer_has_one_recorded_verdict_with_a_reason(copies):
    for same in copies:
        ((judge, value, reason),) = {(each.judge, each.value, each.reason) for row in same for each in row.verdicts}
        assert judge == "crag-recorded" and value in GRADE.classes and reason, same[0].where


def test_no_cost_or_timing_is_made_up(rows):
    assert not any(row.latency_ms or any(verdict.usage for verdict in row.verdicts) for row in rows)
    assert not any(label.seconds or label.time for row in rows for label in row.labels)


def test_the_description_credits_the_labels_to_a_model():
    assert "model-labelled" in builtin.DESCRIPTION
