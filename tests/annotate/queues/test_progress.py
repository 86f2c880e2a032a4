from annotate.labels.labelling import Choice, skip, submit
from annotate.projects.lifecycle import change_project
from annotate.queues.planning import set_closed
from annotate.queues.progress import progress_of, why_empty
from annotate.queues.reservations import next_slot
from tests.factories import add_answers, annotator_of


def test_an_empty_queue_knows_why(project, teammate, owner):
    def reason():
        assert next_slot(annotator_of(project, teammate)) is None
        return why_empty(annotator_of(project, teammate))

    assert reason() == "no-answers"
    [answer] = add_answers(project, 1)
    next_slot(annotator_of(project, owner))
    assert reason() == "reserved"
    submit(annotator_of(project, owner), answer.pk, [Choice("perfect")])
    assert reason() == "finished"
    change_project(project, labels_wanted=2)
    skip(annotator_of(project, teammate), answer.pk, "")
    assert reason() == "others"
    set_closed(project, project.queues.get().pk, True)
    assert reason() == "closed"


def test_a_changed_label_counts_once(project, teammate, owner):
    first, second, _ = add_answers(project, 3)
    for user, answer, value in [(teammate, first, "perfect"), (teammate, first, "missing"), (owner, second, "missing")]:
        submit(annotator_of(project, user), answer.pk, [Choice(value)])
    assert progress_of(annotator_of(project, teammate)) == (1, 2, 3)
