import hashlib
from importlib import import_module
from types import SimpleNamespace

from django.db import connection
from django.db.migrations.loader import MigrationLoader

from annotate.labels.criteria import find_criterion
from annotate.labels.sample import draw_sample
from annotate.models import Skip, Submission
from annotate.projects.lifecycle import change_project, create_project
from annotate.queues.votes import counted_votes
from kappadesk import identity
from kappadesk.rubrics.consensus import mean_score
from kappadesk.rubrics.presets import PRESETS
from kappadesk.rubrics.scale import GRADE
from tests.factories import add_answer, add_answers, add_label


def sampled(project, system=0):
    return [response.answer_ids[0] for response in draw_sample(find_criterion(project)).systems[system].labelled]


def label(answers, **options):
    for answer in answers:
        add_label(answer, "a1", "perfect", **options)
    return [answer.pk for answer in answers]


def votes_on(answer):
    return counted_votes(find_criterion(answer.project))[answer.pk][""]


def test_the_order_is_a_sha256_of_seed_and_id():
    digest = hashlib.sha256(b'["id", "q1"]').hexdigest()[:32]
    assert identity.question_digest("q1") == digest
    assert identity.rank("s", digest) == int(hashlib.sha256(f"s:order:{digest}".encode()).hexdigest(), 16) >> 209


def test_answers_are_the_same_after_nfc_and_trimming_but_case_and_contexts_matter():
    same = identity.answer_digest("café", ["a"])
    assert identity.answer_digest(" cafe\u0301\n", ["a "]) == same
    assert same not in (identity.answer_digest("Café", ["a"]), identity.answer_digest("café", []))


def test_the_sample_ends_before_the_first_unfinished_answer(project):
    answers = add_answers(project, 8)
    first = label(answers[:3])
    label(answers[4:6], source="queue")
    assert sampled(project) == first
    assert draw_sample(find_criterion(project)).systems[0].held_up_by == answers[3].pk


def test_a_skip_lets_the_sample_go_on_without_counting(project):
    answers = add_answers(project, 5)
    Skip.objects.create(answer=answers[1])
    assert label([answers[0], answers[2]]) == sampled(project)
    assert len(draw_sample(find_criterion(project)).systems[0].skipped) == 1


def test_a_new_system_leaves_the_others_samples_alone(project):
    first = label(add_answers(project, 6)[:4])
    add_answers(project, 6, system="system-b", text="Other {}")
    assert (sampled(project), sampled(project, 1)) == (first, [])


def test_imported_labels_count_when_they_cover_everything(project):
    answers = add_answers(project, 4)
    first = label(answers[:3], source="import")
    assert sampled(project) == []
    assert first + label(answers[3:], source="import") == sampled(project)


def test_a_declared_sample_comes_first_and_the_order_goes_on_after_it(project):
    answers = add_answers(project, 8)
    declared = label(answers[5:], source="import")
    Submission.objects.filter(answer__in=declared).update(sampled_in=0)
    assert declared + label(answers[:2]) == sampled(project)


def test_a_declared_question_stays_in_the_sample_when_it_is_also_labelled_on_screen(project):
    answers = add_answers(project, 8)
    add_label(answers[6], "a2", "perfect", source="queue")
    declared = label(answers[5:], source="import")
    add_label(answers[3], "a2", "perfect", source="queue")
    Submission.objects.update(sampled_in=0)
    assert sampled(project) == declared


def test_added_questions_wait_until_their_sample_has_caught_up(project):
    old = add_answers(project, 10)
    before = label(old[:6])
    new = [add_answer(project, f"new{n}", "Later") for n in range(10)]
    Submission.objects.filter(answer__in=new).update(wave=1)
    assert sampled(project) == before
    assert draw_sample(find_criterion(project)).systems[0].added_later == 10
    inside = label([answer for answer in new if answer.position < old[5].position])
    assert inside
    assert set(sampled(project)) == {*before, *inside}


def test_an_imported_answer_without_a_citation_does_not_hold_up_the_citations_sample(db):
    project = create_project("Cited", scales=PRESETS["citations"])
    cited, uncited = (
        add_answer(project, "a", "Ice melts [1].", contexts=["Ice."]),
        add_answer(project, "b", "It melts."),
    )
    for answer in (cited, uncited):
        add_label(answer, "a1", "unsupported", part="1", source="import")
    add_label(cited, "a1", "none", criterion="citation-support", part="1:1", source="import")
    assert draw_sample(find_criterion(project, "citation-support")).answer_ids == {cited.pk, uncited.pk}


def test_a_tie_is_split_and_scores_its_mean(project):
    (answer,) = add_answers(project, 1)
    add_label(answer, "a1", "perfect")
    add_label(answer, "a2", "incorrect")
    assert votes_on(answer).consensus == {"incorrect": 0.5, "perfect": 0.5}
    assert mean_score(votes_on(answer).consensus, GRADE) == 0


def test_only_a_blind_adjudication_moves_the_reference_and_none_is_a_rating(project):
    (answer,) = add_answers(project, 1)
    add_label(answer, "a1", "perfect")
    add_label(answer, "r1", "missing", source="adjudication", blind=False)
    assert (votes_on(answer).consensus, votes_on(answer).after_review) == ({"perfect": 1}, {"missing": 1})
    add_label(answer, "r1", "acceptable", source="adjudication")
    assert votes_on(answer).consensus == {"acceptable": 1}
    assert list(votes_on(answer).ratings.values()) == ["perfect"]


def test_a_second_opinion_that_a_manager_asked_for_waits_for_the_random_pass(project):
    first, second = add_answers(project, 2)
    label([first, second])
    add_label(first, "a2", "incorrect", source="queue")
    assert votes_on(first).consensus == {"perfect": 1}
    change_project(project, labels_wanted=2)
    assert votes_on(first).consensus == {"perfect": 1}
    add_label(second, "a2", "perfect")
    assert votes_on(first).consensus == {"perfect": 0.5, "incorrect": 0.5}


def test_settling_a_dispute_that_a_manager_asked_for_waits_with_its_label(project):
    first, second = add_answers(project, 2)
    change_project(project, labels_wanted=2)
    label([first, second])
    add_label(first, "a2", "incorrect", source="queue")
    add_label(first, "r1", "incorrect", source="adjudication")
    assert (votes_on(first).consensus, votes_on(first).after_review) == ({"perfect": 1}, {"incorrect": 1})
    add_label(second, "a2", "perfect")
    assert votes_on(first).consensus == {"incorrect": 1}


def test_labels_are_merged_before_the_majority_is_taken(project):
    (answer,) = add_answers(project, 1)
    for rater, value in enumerate(("perfect", "acceptable", "incorrect")):
        add_label(answer, f"a{rater}", value)
    assert votes_on(answer).by_class(GRADE) == {"perfect": 0.5, "acceptable": 0.5}
    assert list(answer.standings.values_list("value", "merged")) == [("", "accurate")]
    answer.standings.update(merged="")  # as an earlier release left it
    then = MigrationLoader(None).project_state(("annotate", "0004_merge_before_majority")).apps
    import_module("annotate.migrations.0004_merge_before_majority").merge_before_majority(
        then, SimpleNamespace(connection=connection)
    )
    assert answer.standings.get().merged == "accurate"


def test_a_conversation_that_is_half_labelled_is_not_in_the_sample(project):
    turns = [add_answer(project, f"q{n}", "So.", conversation=f"c{n // 2}", rank=n // 2) for n in range(4)]
    assert label(turns[:3])[:2] == sampled(project)
