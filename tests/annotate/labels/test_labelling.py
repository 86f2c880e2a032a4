import pytest

from annotate.labels import labelling
from annotate.labels.criteria import find_criterion
from annotate.labels.labelling import Choice
from annotate.models import ConsensusLabel, Flag, Label, Skip
from annotate.projects.lifecycle import change_project, create_project
from annotate.projects.rubric import save_criteria
from annotate.queues import planning
from annotate.queues.reservations import next_slot
from annotate.queues.votes import counted_votes
from annotate.web.access import note_verdicts_seen
from kappadesk.errors import ConflictError, InputError, NotFoundError
from kappadesk.rubrics.presets import FLUENCY, PRESETS
from tests.factories import add_answer, add_answers, add_label, add_user, annotator_of


def submit(user, answer, *choices, **options):
    chosen = [Choice(choice) if isinstance(choice, str) else Choice(*choice) for choice in choices]
    return labelling.submit(annotator_of(answer.project, user), answer.pk, chosen, **options)


def stored():
    return list(Label.objects.order_by("id").values_list("criterion__name", "part", "value"))


@pytest.fixture
def answer(project):
    return add_answers(project, 1)[0]


def test_a_repeated_submit_stores_one_label(answer, teammate):
    assert len(submit(teammate, answer, " Perfect ", note="fine")) == 1
    assert submit(teammate, answer, "perfect", note="fine") == []
    assert stored() == [("grade", "", "perfect")]
    assert answer.project.queues.get().done == 1


def test_a_change_keeps_the_history_and_leaves_one_current_label(answer, teammate):
    submit(teammate, answer, "perfect")
    submit(teammate, answer, "incorrect")
    assert stored() == [("grade", "", "perfect"), ("grade", "", "incorrect")]
    assert counted_votes(find_criterion(answer.project))[answer.pk][""].consensus == {"incorrect": 1}
    assert ConsensusLabel.objects.get().value == "incorrect"
    assert answer.project.queues.get().done == 1


def test_a_change_after_seeing_verdicts_counts_only_after_review(answer, owner):
    submit(owner, answer, "perfect")
    note_verdicts_seen(answer.project, owner)
    submit(owner, answer, "incorrect")
    votes = counted_votes(find_criterion(answer.project))[answer.pk][""]
    assert (votes.consensus, votes.after_review) == ({"perfect": 1}, {"incorrect": 1})


def test_an_unknown_value_is_refused_with_the_allowed_ones(answer, teammate):
    with pytest.raises(InputError, match=r"“prefect”.*perfect, acceptable, missing, incorrect"):
        submit(teammate, answer, "prefect")
    assert stored() == []


def test_a_full_answer_refuses_another_label(answer, teammate, reviewer, owner):
    change_project(answer.project, labels_wanted=2)
    submit(teammate, answer, "perfect")
    submit(reviewer, answer, "incorrect")
    with pytest.raises(ConflictError, match="full"):
        submit(owner, answer, "missing")
    assert len(stored()) == 2
    assert ConsensusLabel.objects.get().disputed


def test_an_answer_of_another_project_is_not_found(project, teammate):
    (foreign,) = add_answers(create_project("Other"), 1)
    with pytest.raises(NotFoundError):
        labelling.submit(annotator_of(project, teammate), foreign.pk, [Choice("perfect")])


def test_a_reservation_is_honoured_when_an_import_fills_the_answer_meanwhile(answer, teammate):
    next_slot(annotator_of(answer.project, teammate))
    add_label(answer, "a1", "perfect", source="import")
    planning.recount(answer.project)
    assert submit(teammate, answer, "missing")
    assert answer.project.queues.get().done == 1


def test_an_answer_stays_with_its_person_until_every_criterion_is_labelled(project, teammate):
    save_criteria(project, [FLUENCY])
    first, second = add_answers(project, 2)
    submit(teammate, first, "perfect")
    assert next_slot(annotator_of(project, teammate)).answer == first
    submit(teammate, first, ("5", "fluency"))
    assert next_slot(annotator_of(project, teammate)).answer == second


def test_parts_are_labelled_together_and_an_answer_without_any_is_filled_in(db):
    project = create_project("Cited", scales=PRESETS["citations"])
    user = add_user("teammate", project)
    cited = add_answer(project, "a", "Ice melts [1]. Steam is hot.", contexts=["Ice melts."])
    uncited = add_answer(project, "b", "Ice melts.")
    with pytest.raises(InputError, match="each of these parts: 1, 2"):
        submit(user, cited, ("supported", "citations", "1"))
    submit(
        user,
        cited,
        ("supported", "citations", "1"),
        ("unsupported", "citations", "2"),
        ("full", "citation-support", "1:1"),
    )
    submit(user, uncited, ("unsupported", "citations", "1"))
    assert stored()[3:] == [("citations", "1", "unsupported"), ("citation-support", "", "n/a")]
    assert next_slot(annotator_of(project, user)) is None


def test_a_statement_is_not_supported_by_citations_that_support_none_of_it(db):
    project = create_project("Cited", scales=PRESETS["citations"])
    user, answer = add_user("teammate", project), add_answer(project, "a", "Ice melts [1][2].", contexts=["A", "B"])
    supported, none = ("supported", "citations", "1"), [("none", "citation-support", f"1:{n}") for n in (1, 2)]
    with pytest.raises(InputError, match="Statement 1 cannot be “supported”"):
        submit(user, answer, supported, *none)
    submit(user, answer, supported, none[0], ("partial", "citation-support", "1:2"))
    with pytest.raises(InputError, match="Statement 1 cannot be “supported”"):
        submit(user, answer, *none)
    assert len(stored()) == 3


def test_a_skip_is_never_a_label_and_is_stored_once(answer, teammate):
    for _ in range(2):
        labelling.skip(annotator_of(answer.project, teammate), answer.pk, "not my\x00 field")
    assert list(Skip.objects.values_list("reason", flat=True)) == ["not my\ufffd field"]
    assert stored() == []


def test_flagging_twice_keeps_one_flag_and_its_note(answer, teammate):
    labelling.flag_reference(annotator_of(answer.project, teammate), answer.pk, "out of date")
    labelling.flag_reference(annotator_of(answer.project, teammate), answer.pk)
    assert Flag.objects.get().note == "out of date"
