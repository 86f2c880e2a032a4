from collections import defaultdict
from datetime import timedelta

import pytest
from django.utils import timezone

from annotate.labels import labelling
from annotate.labels.criteria import find_criterion
from annotate.labels.labelling import Choice
from annotate.models import Label, Queue, Request, Slot, Submission
from annotate.projects.lifecycle import create_project
from annotate.queues import comparisons, planning, reservations
from annotate.queues.planning import set_closed
from annotate.queues.progress import progress_of, why_empty
from annotate.queues.reservations import next_slot, release_all
from kappadesk.errors import InputError
from tests.annotate.queues.test_reservations import ids, progress, source_of, take, work
from tests.factories import add_answer, add_answers, add_label, add_user, annotator_of

PAGE = "/p/trial/settings/queues/compare/"


def two_systems(project, count, labelled=True):
    """Pairs of answers in the order of the queue. a1 has labelled all of v1's, and a2 all of v2's."""
    old, new = add_answers(project, count, system="v1"), add_answers(project, count, system="v2", text="New {}")
    for name, answers in (("a1", old), ("a2", new)) if labelled else ():
        for answer in answers:
            add_label(answer, name, "perfect")
    planning.recount(project)
    return [ids(sorted(pair, key=lambda answer: answer.position)) for pair in zip(old, new, strict=True)]


def compare(project):
    first, second = project.systems.filter(name__in=["v1", "v2"])
    return planning.create_comparison(project, first, second, find_criterion(project))


def lapse():
    Slot.objects.update(expires=timezone.now() - timedelta(seconds=1))


def test_it_asks_only_where_the_answers_differ_and_nobody_has_labelled_both(project, teammate):
    differing, paired, settled = two_systems(project, 3)
    for pk in paired:
        add_label(project.answers.get(pk=pk), "a3", "perfect", source="import")
    for pk in settled:
        add_label(project.answers.get(pk=pk), "a3", "perfect", source="adjudication")
    add_answer(project, "same", "Alike", system="v1")
    others = [
        add_answer(project, "same", "Alike", system="v2"),
        add_answer(project, "alone", "Only one", system="v1"),
        add_answer(project, "q0", "A third system's", system="v3"),
    ]
    planning.recount(project)
    compare(project)
    served = work(project, teammate)
    assert (served[:4], set(served[4:])) == (differing + settled, set(ids(others)))
    assert ids(label.answer for label in Label.objects.filter(source="comparison", blind=True)) == served[:4]


def test_the_same_answers_in_other_proportions_differ(project):
    for system in ("v1", "v2"):
        often, _ = (add_answer(project, "q", text, system=system) for text in "AB")
    question = [list(project.systems.values_list("pk", flat=True)), find_criterion(project)]
    Submission.objects.filter(system__name="v1").update(times=3)
    assert comparisons.unpaired(*question) == []
    Request.objects.create(submission=often.submissions.last(), asked_at=timezone.now(), times=4)
    assert len(comparisons.unpaired(*question)) == 1


def test_whoever_labelled_one_side_gets_only_the_other(project):
    two_systems(project, 5)
    queue = compare(project)
    new = project.answers.filter(submissions__system__name="v2").order_by("position")
    assert work(project, add_user("a1", project)) == ids(new)
    assert progress(project) == [(10, 10), (10, 10)]
    assert comparisons.unpaired(queue.systems, find_criterion(project)) == []


def test_people_in_turns_get_whole_questions_and_advance_the_random_queue(project, teammate, reviewer, owner):
    pairs = two_systems(project, 6, labelled=False)
    compare(project)
    served = defaultdict(list)
    for person in [teammate, reviewer, owner] * 4:
        served[person] += work(project, person, 1)
    assert list(served.values()) == [pairs[turn] + pairs[turn + 3] for turn in range(3)]
    assert progress(project) == [(12, 12), (12, 12)]
    assert progress_of(annotator_of(project, owner)).own == 4


def test_it_comes_before_a_queue_of_chosen_answers(project, teammate):
    (pair,) = two_systems(project, 1)
    chosen = add_answer(project, "other", "Chosen", system="v1")
    planning.create_targeted(project, "doubts", [chosen.pk], criteria=["grade"])
    compare(project)
    assert work(project, teammate) == [*pair, chosen.pk]


@pytest.mark.parametrize("ending", ["leaves", "lapses", "skips"])
def test_a_half_labelled_question_goes_whole_to_the_next_person(project, teammate, reviewer, ending):
    (pair,) = two_systems(project, 1)
    compare(project)
    assert work(project, teammate, 1) == pair[:1]
    assert (take(project, reviewer), why_empty(annotator_of(project, reviewer))) == (None, "reserved")
    if ending == "leaves":
        release_all(annotator_of(project, teammate))
    elif ending == "lapses":
        lapse()
    else:
        labelling.skip(annotator_of(project, teammate), pair[1], "unsure")
        assert take(project, teammate) is None
    assert work(project, reviewer) == pair
    assert progress(project)[1] == (2, 2)


def test_closing_the_screen_frees_the_answers_that_it_had_not_loaded(project, teammate, reviewer):
    (pair,) = two_systems(project, 1)
    compare(project)
    slot = next_slot(annotator_of(project, teammate))
    reservations.give_back(annotator_of(project, teammate), {slot.answer_id: reservations.token_for(slot)})
    assert work(project, reviewer) == pair


def test_loading_the_next_answer_keeps_the_token_of_the_one_in_hand(project, teammate):
    (pair,) = two_systems(project, 1)
    compare(project)
    slot = next_slot(annotator_of(project, teammate))
    assert take(project, teammate, besides=pair[:1]) == pair[1]
    assert reservations.token_for(Slot.objects.get(pk=slot.pk)) == reservations.token_for(slot)


def test_late_labels_are_kept_and_finish_their_question(project, teammate, reviewer):
    (pair,) = two_systems(project, 1)
    compare(project)
    take(project, teammate)
    release_all(annotator_of(project, teammate))
    assert [source_of(project, teammate, pk) for pk in pair] == ["comparison"] * 2
    assert take(project, reviewer) is None
    assert progress(project)[1] == (2, 2)


def test_one_late_label_does_not_finish_a_question(project, teammate, reviewer):
    (pair,) = two_systems(project, 1)
    compare(project)
    take(project, teammate)
    lapse()
    assert take(project, reviewer) == pair[0]
    labelling.submit(annotator_of(project, teammate), pair[1], [Choice("perfect")])
    assert work(project, reviewer) == pair


def test_whoever_settled_one_side_is_not_asked_for_the_other(project, reviewer):
    (pair,) = two_systems(project, 1)
    add_label(project.answers.get(pk=pair[1]), "reviewer", "perfect", source="adjudication")
    compare(project)
    assert take(project, reviewer) is None


def test_it_takes_in_later_answers_and_can_be_closed_and_asked_for_again(project, teammate):
    two_systems(project, 1)
    queue = compare(project)
    work(project, teammate)
    late = [add_answer(project, "late", system, system=system) for system in ("v1", "v2")]
    planning.recount(project)
    assert progress(project)[1] == (2, 4)
    set_closed(project, queue.pk, True)
    assert next_slot(annotator_of(project, teammate)).queue.kind == "random"
    release_all(annotator_of(project, teammate))
    second, first = project.systems.all()
    assert planning.create_comparison(project, first, second, find_criterion(project)) == queue
    assert set(work(project, teammate)) == set(ids(late))
    assert Label.objects.filter(source="comparison").count() == 4


def test_a_large_comparison_asks_for_the_start_of_the_random_order(project, teammate, monkeypatch):
    pairs = two_systems(project, 4)
    monkeypatch.setattr(comparisons, "MAX_ANSWERS", 5)
    compare(project)
    assert work(project, teammate) == pairs[0] + pairs[1]


def test_what_cannot_be_compared_is_refused(project):
    (mine,) = {add_answer(project, "q", "Alike", system=system) for system in ("v1", "v2")}
    elsewhere = add_answer(create_project("Other"), "q", mine.text).submissions.get().system
    first, second = project.systems.all()
    for other, reason in ((first, "two different"), (elsewhere, "two different"), (second, "nothing to ask")):
        with pytest.raises(InputError, match=reason):
            planning.create_comparison(project, first, other, find_criterion(project))
    assert not Queue.objects.filter(kind="comparison").exists()


def test_the_page_counts_the_answers_and_opens_one_queue(project, owner, teammate, client_of):
    client = client_of(owner)
    assert "needs two systems" in client.get(PAGE).text
    two_systems(project, 3)
    add_answers(project, 1, system="v3", text="Third {}")
    chosen = {"a": "v1", "b": "v2", "criterion": "grade"}
    assert "up to 2 answers, to 1 question." in client.get(PAGE).text
    assert "up to 6 answers, to 3 questions." in client.get(PAGE, chosen).text
    assert "v9 is not one of" in client.get(PAGE, {"a": "v9"}).text
    assert client.post(PAGE, chosen | {"b": "v1"}).status_code == 400
    for _ in range(2):
        listing = client.post(PAGE, chosen, follow=True).text
    assert "Labels given: 0 of 6." in listing
    assert project.queues.filter(kind="comparison").count() == 1
    screen = client_of(teammate).get("/p/trial/label/").text
    assert not any(word in screen for word in (">v1", ">v2", "Comparison"))


def test_an_export_keeps_the_source(project, teammate, kappadesk, tmp_path):
    two_systems(project, 2)
    compare(project)
    work(project, teammate)
    (tmp_path / "all.jsonl").write_text(kappadesk("export", "trial")[1])
    assert kappadesk("import", "copy", tmp_path / "all.jsonl")[0] == 0
    assert Label.objects.filter(criterion__project__slug="copy", source="comparison", blind=True).count() == 4
