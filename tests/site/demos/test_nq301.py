"""The rows give the published figures, computed here with scikit-learn and none of our own statistics."""

import re
import string
from collections import Counter

import pytest
from sklearn.metrics import cohen_kappa_score

from kappadesk.rubrics.scale import GRADE
from kappadesk.site.demos import nq301


@pytest.fixture(scope="module")
def rows(shared):
    return nq301.rows(shared / "data/nq301")


@pytest.fixture(scope="module")
def answers(rows):
    return list({(row["id"], row["answer"].strip()): row for row in rows}.values())


def votes(row):
    """Each rater's and judge's class, and the reference: the tie-break, or else the raters' common label."""
    labels = {label["annotator"]: GRADE.merge(label["value"]) for label in row.get("labels", [])}
    verdicts = {verdict["judge"]: verdict["value"] for verdict in row.get("verdicts", []) if "value" in verdict}
    return labels | verdicts | {"reference": labels.get("annotator3") or labels.get("annotator1")}


def words(text):
    text = "".join(character for character in text.lower() if character not in string.punctuation)
    return re.sub(r"\b(a|an|the)\b", " ", text).split()


def token_f1(answer, reference):
    common = (Counter(words(answer)) & Counter(words(reference))).total()
    return 2 * common / (len(words(answer)) + len(words(reference))) if common else 0


def test_twelve_systems_answer_301_questions(rows, answers):
    assert (len(rows), len(answers)) == (3612, 1665)
    assert list(Counter(row["system"] for row in rows).values()) == [301] * 12
    assert {row["id"] for row in rows} == {str(number) for number in range(1, 302)}
    assert len({(row["id"], row["question"], *row["references"]) for row in rows}) == 301


@pytest.mark.parametrize(
    ("a", "b", "kappa", "digits", "n"),
    [
        ("annotator1", "annotator2", 0.7404, 4, 1617),
        ("gpt-4", "reference", 0.7053, 4, 1622),
        ("text-davinci-003", "reference", 0.6923, 4, 1624),
        ("bem", "reference", 0.6358, 4, 1624),
        ("gpt-4", "annotator1", 0.684, 3, 1622),
        ("gpt-4", "annotator2", 0.603, 3, 1615),
    ],
)
def test_agreement(answers, a, b, kappa, digits, n):
    pairs = [(said[a], said[b]) for said in map(votes, answers) if said.get(a) and said.get(b)]
    assert (round(cohen_kappa_score(*zip(*pairs, strict=True)), digits), len(pairs)) == (kappa, n)


@pytest.mark.parametrize(
    ("system", "exact_match", "f1"),
    [
        ("InstructGPT zero-shot", 12.6, 27.5),
        ("InstructGPT few-shot", 33.9, 50.5),
        ("DPR", 45.8, 52.3),  # the paper prints 138/301 as 45.9
        ("FiD", 47.8, 55.4),
        ("ANCE+ FiD", 48.2, 55.9),
    ],
)
def test_answers_and_references_give_the_papers_table(rows, system, exact_match, f1):
    own = [row for row in rows if row["system"] == system]
    matches = sum(words(row["answer"]) in map(words, row["references"]) for row in own)
    overlap = sum(max(token_f1(row["answer"], reference) for reference in row["references"]) for row in own)
    assert (round(matches / 3.01, 1), round(overlap / 3.01, 1)) == (exact_match, f1)


def test_answers_that_nobody_rated_are_skipped_not_graded(answers):
    skipped = [row for row in answers if "skips" in row]
    assert len(skipped) == 41
    assert not any("labels" in row for row in skipped)
    assert {verdict["status"] for row in skipped for verdict in row["verdicts"]} == {"not_applicable"}


def test_a_tie_break_appears_only_where_the_raters_differ_or_one_is_blank(answers):
    for row in answers:
        if "labels" in row:
            said = votes(row)
            settled = [label["annotator"] for label in row["labels"] if label.get("source") == "adjudication"]
            assert settled == ([] if said["annotator1"] == said.get("annotator2") else ["annotator3"])


def test_a_blank_verdict_is_failed_and_keeps_the_reply(answers):
    failed = [verdict for row in answers for verdict in row.get("verdicts", []) if verdict.get("status") == "failed"]
    assert [(verdict["judge"], verdict["status"]) for verdict in failed] == [("gpt-4", "failed")] * 2
    assert all(verdict["reason"].startswith("I cannot determine") for verdict in failed)


def test_a_rejected_unknown_is_missing(answers):
    unknown = Counter(votes(row)["gpt-4"] for row in answers if row["answer"] == "Unknown." and "labels" in row)
    assert unknown == {"accurate": 9, "missing": 12}
    assert not any("missing" in votes(row).values() for row in answers if row["answer"] != "Unknown.")


def test_the_sample_keeps_the_chosen_questions_labels_and_every_verdict(rows):
    chosen = [str(number) for number in range(1, 301, 3)]
    sample = nq301.sample_rows(rows, chosen)

    assert sum(row.get("sampled", False) for row in sample) == 1200
    for full, row in zip(rows, sample, strict=True):
        assert row.get("verdicts") == full.get("verdicts")
        if row["id"] in chosen:
            assert row.get("labels", []) == [one for one in full.get("labels", []) if one["annotator"] != "annotator3"]
            assert row.get("skips") == full.get("skips")
        else:
            assert not {"labels", "skips", "sampled"} & row.keys()
    assert not any("sampled" in row for row in rows)
