import re
from collections import Counter
from statistics import mean

import pytest
from scipy.stats import spearmanr

from kappadesk.rubrics.scale import CITATION_SUPPORT, CITATIONS
from tests.public_data import citation_rows, mtrag_rows, mtrag_rubric


@pytest.fixture(scope="module")
def mtrag(shared):
    return mtrag_rows(shared)


@pytest.fixture(scope="module")
def citations(shared):
    return citation_rows(shared)


def test_mtrag_has_477_answers_from_seven_raters_on_its_rubric(mtrag):
    labels = [label for row in mtrag for label in row["labels"]]
    allowed = {(one["name"], option["value"]) for one in mtrag_rubric()["criteria"] for option in one["options"]}

    assert (len(mtrag), len({(row["id"], row["answer"], *row["contexts"]) for row in mtrag})) == (477, 476)
    assert len({label["annotator"] for label in labels}) == 7
    assert {(label["criterion"], label["value"]) for label in labels} == allowed


def test_mtrag_history_ends_before_the_question(mtrag):
    for row in mtrag:
        assert [turn["role"] for turn in row["history"]] == ["user", "assistant"] * (int(row["meta"]["turn"]) - 1)


def test_the_recorded_faithfulness_score_follows_the_mean_label(mtrag):
    people = [mean(int(one["value"]) for one in row["labels"] if one["criterion"] == "faithfulness") for row in mtrag]
    assert round(spearmanr(people, [row["verdicts"][0]["score"] for row in mtrag]).statistic, 3) == 0.582


def test_person_and_judge_over_669_citations(citations):
    pairs = Counter(
        (label["value"], row["verdicts"][0]["detail"]["parts"]["citation-support"][label["part"]])
        for row in citations
        for label in row["labels"]
        if label["criterion"] == "citation-support"
    )
    assert pairs == {("full", "full"): 590, ("full", "none"): 33, ("none", "full"): 27, ("none", "none"): 19}
    assert (len(citations), len({(row["id"], row["answer"], *row["contexts"]) for row in citations})) == (406, 404)


def test_every_statement_and_citation_has_a_label_on_its_scale(citations):
    scales = {scale.name: scale for scale in (CITATIONS, CITATION_SUPPORT)}
    for row in citations:
        numbered = list(enumerate(row["statements"], 1))
        parts = [str(n) for n, _ in numbered] + [f"{n}:{place}" for n, one in numbered for place in one["citations"]]
        assert [label["part"] for label in row["labels"]] == parts
        assert all(label["value"] in scales[label["criterion"]].values for label in row["labels"])


def test_markers_point_at_their_passages_and_no_colour_code_is_left(citations):
    for row in citations:
        for statement in row["statements"]:
            assert set(statement["citations"]) <= {int(n) for n in re.findall(r"\[(\d+)\]", statement["text"])}
            assert all("«" in row["contexts"][place - 1] for place in statement["citations"])
        assert "\x1b" not in "".join([row["answer"], *row["contexts"], *(one["text"] for one in row["statements"])])
