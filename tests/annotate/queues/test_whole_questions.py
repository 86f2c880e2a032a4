"""The random queue keeps the answers to one question with one person."""

import random
from collections import Counter, defaultdict

import pytest

from annotate.labels import labelling
from annotate.labels.labelling import Choice
from annotate.models import Label, Slot
from annotate.projects.lifecycle import change_project
from annotate.queues import candidates, planning, reservations
from annotate.queues.reservations import next_slot, release_all
from tests.annotate.queues.test_comparisons import lapse
from tests.annotate.queues.test_reservations import ids, progress, take, work
from tests.factories import add_answers, add_user, annotator_of


def questions(project, count, systems=3):
    """Each question's answer ids, in the order of the queue."""
    answers = [add_answers(project, count, system=f"v{n}", text=f"{n}: {{}}") for n in range(systems)]
    return [ids(sorted(each, key=lambda answer: answer.position)) for each in zip(*answers, strict=True)]


def team(project, size):
    return [add_user(f"a{n}", project) for n in range(size)]


def raters_by_answer():
    raters = defaultdict(set)
    for answer_id, name in Label.objects.values_list("answer", "rater__name"):
        raters[answer_id].add(name)
    return raters


@pytest.mark.parametrize(("wanted", "size"), [(1, 3), (2, 4)])
def test_people_in_turns_get_whole_questions_in_order(project, wanted, size):
    asked, people = questions(project, 6), team(project, size)
    change_project(project, labels_wanted=wanted)
    served = defaultdict(list)
    for person in people * 6:
        served[person] += work(project, person, 1)
    at_once = size // wanted
    assert list(served.values()) == [asked[n // wanted] + asked[n // wanted + at_once] for n in range(size)]


def test_nobody_is_idle_while_an_answer_waits_but_a_screen_does_not_load_it_ahead(project, teammate, reviewer):
    ((first, second, third),) = questions(project, 1)
    assert take(project, teammate) == first
    assert take(project, reviewer) == second
    assert take(project, reviewer, besides=[second]) is None
    assert work(project, reviewer) == [second, third]


@pytest.mark.parametrize("ending", ["releases", "closes the screen", "lapses"])
def test_the_rest_of_an_abandoned_question_comes_next_and_together(project, ending):
    asked, (leaver, other, third) = questions(project, 4), team(project, 3)
    work(project, leaver, 1)
    slot = next_slot(annotator_of(project, leaver))
    assert work(project, other, 4) == asked[1] + asked[2][:1]
    if ending == "releases":
        release_all(annotator_of(project, leaver))
    elif ending == "lapses":
        Slot.objects.filter(rater__name=leaver.username).update(expires=slot.queue.created)
    else:
        reservations.give_back(annotator_of(project, leaver), {slot.answer_id: reservations.token_for(slot)})
    assert work(project, other, 3) == asked[2][1:] + asked[0][1:2]
    assert take(project, third) == asked[3][0]
    assert take(project, other) == asked[0][2]


@pytest.mark.parametrize("ending", ["releases", "lapses"])
def test_a_bookmark_does_not_pass_what_waits_for_somebody_who_holds_nothing(project, teammate, reviewer, ending):
    asked = questions(project, 3)
    work(project, teammate, 1)
    assert work(project, reviewer, 3) == asked[1]
    release_all(annotator_of(project, teammate)) if ending == "releases" else lapse()
    assert work(project, reviewer) == asked[0][1:] + asked[2]


def test_a_skipped_answer_does_not_wait_for_the_person_who_skipped_it(project, teammate, reviewer):
    (first, second), _ = questions(project, 2, systems=2)
    assert (take(project, teammate), take(project, teammate, besides=[first])) == (first, second)
    labelling.skip(annotator_of(project, teammate), first, "unsure")
    assert take(project, reviewer) == first


def test_whoever_loses_the_race_for_a_question_leaves_all_of_it(project, teammate, reviewer):
    asked, annotator = questions(project, 2), annotator_of(project, reviewer)
    found = candidates.candidates(annotator, annotator.queues, is_idle=True)
    assert next(found).answer_id == take(project, teammate) == asked[0][0]
    assert next(found).answer_id == asked[1][0]


def test_questions_that_share_a_rank_are_each_kept_whole(project):
    asked, people = questions(project, 8, systems=2), team(project, 2)
    for number, pair in enumerate(asked):  # as in one conversation, where the answers are shuffled together
        for side, pk in enumerate(pair):
            project.answers.filter(pk=pk).update(position=side * 8 + number)
    planning.recount(project)
    for person in people * 8:
        work(project, person, 1)
    raters = raters_by_answer()
    assert all(len(raters[first] | raters[second]) == 1 for first, second in asked)


@pytest.mark.parametrize("seed", range(4))
def test_whatever_people_do_every_answer_gets_exactly_its_labels(project, seed):
    asked, people, chance = questions(project, 12), team(project, 5), random.Random(seed)
    change_project(project, labels_wanted=2, overlap_share=0.5)
    for _ in range(60):
        person, action = chance.choice(people[1:]), chance.random()
        answer_id = take(project, person)
        if action < 0.6 and answer_id:
            labelling.submit(annotator_of(project, person), answer_id, [Choice("perfect")])
        elif action < 0.7 and answer_id and person in people[3:]:
            labelling.skip(annotator_of(project, person), answer_id, "")
        elif action < 0.85:
            take(project, person, besides=[answer_id])
        elif action < 0.95:
            release_all(annotator_of(project, person))
        else:
            lapse()
    lapse()
    for person in people:
        work(project, person)
    wanted = {answer.pk: project.wanted_at(answer.overlap_draw) for answer in project.answers.all()}
    assert Counter(Label.objects.values_list("answer", flat=True)) == wanted
    assert progress(project) == [(sum(wanted.values()),) * 2] and len(wanted) == 3 * len(asked)
