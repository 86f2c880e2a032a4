import pytest

from annotate.labels.labelling import Choice, submit
from tests.factories import add_answers, add_label, annotator_of


@pytest.mark.parametrize(("colleague", "blind"), [(True, False), (False, True)])
def test_a_change_of_mind_after_reading_a_colleagues_grade_in_the_report_is_not_blind(
    project, reviewer, client_of, colleague, blind
):
    answers = add_answers(project, 12)
    for answer in answers:
        add_label(answer, "reviewer", "incorrect")
        if colleague:
            add_label(answer, "rater-2", "incorrect")
    assert any(each.text in client_of(reviewer).get("/p/trial/report/").text for each in answers)
    (change,) = submit(annotator_of(project, reviewer), answers[0].pk, [Choice("perfect")])
    assert change.blind == blind
