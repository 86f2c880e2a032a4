"""From stored labels to a corrected score: only the blind, random prefix may move it."""

import pytest

from annotate.labels.criteria import find_criterion
from annotate.labels.sample import draw_sample
from kappadesk.rubrics.consensus import mean_score
from kappadesk.rubrics.scale import GRADE
from kappadesk.stats.correction import corrected_score
from tests.factories import add_answers, add_label
from tests.stats.populations import judge


def score_of(project):
    sample = draw_sample(find_criterion(project, ""))
    (system,), used = sample.systems, sample.answer_ids
    answers = [response.answer_ids[0] for response in system.responses]
    labels = [mean_score(sample.votes[pk][""].consensus, GRADE) if pk in used else None for pk in answers]
    return corrected_score(labels, [judge([0] * len(answers))], GRADE.bounds).estimate


@pytest.fixture
def answers(project):
    answers = add_answers(project, 40)
    for index, answer in enumerate(answers[:30]):
        add_label(answer, "rater-1", "perfect" if index % 5 else "incorrect")
    return answers


def test_only_blind_labels_that_extend_the_prefix_move_the_score(project, answers):
    before = score_of(project)
    assert (before.value, before.n) == (pytest.approx(0.6), 30)
    add_label(answers[35], "rater-1", "incorrect", source="queue")
    add_label(answers[0], "rater-2", "perfect", source="queue")
    add_label(answers[5], "rater-1", "perfect", source="manual", blind=False)
    add_label(answers[10], "rater-2", "perfect", source="adjudication", blind=False)
    add_label(answers[30], "rater-2", "incorrect", source="manual", blind=False)
    assert score_of(project) == before
    add_label(answers[30], "rater-1", "incorrect")
    assert score_of(project).value == pytest.approx(17 / 31)
