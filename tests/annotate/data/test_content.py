from collections import Counter

import pytest

from annotate.models import Answer, Question, Submission
from kappadesk import identity
from kappadesk.errors import InputError
from tests.site.data.moving import everything, label, row, store

pytestmark = pytest.mark.usefixtures("any_chunks")


def test_identical_answers_are_stored_once(project):
    summary = store(
        project,
        row(answer="Café", system="a"),
        row(answer=" Cafe\u0301\n", system="b"),
        row(answer="café", system="c"),
        row(answer="Café", system="d", contexts=["A passage"]),
    )
    assert (summary.added["questions"], summary.added["answers"], summary.added["submissions"]) == (1, 3, 4)
    assert (project.question_count, project.answer_count, project.queues.get().wanted) == (1, 3, 3)


def test_a_question_takes_its_seeded_place(project):
    store(project, row())
    answer, digest = Answer.objects.get(), identity.question_digest("q1")
    assert answer.question.rank == identity.rank("fixed", digest) == answer.position >> 16
    assert answer.question.sealed == identity.is_sealed("fixed", digest)
    assert answer.overlap_draw == identity.overlap_draw("fixed", digest)


def test_without_an_id_a_question_is_known_by_its_text_and_history(project):
    history = [{"role": "user", "content": "About France"}]
    store(project, {"question": "Why?"}, {"question": " Why? "}, {"question": "Why?", "history": history})
    assert (project.question_count, project.answer_count) == (2, 0)


def test_an_empty_answer_is_an_answer(project):
    store(project, row(answer=""))
    assert list(Submission.objects.values_list("system__name", "answer__text")) == [("default", "")]


def test_the_same_rows_again_change_nothing(project):
    rows = [row(labels=[label("a1", "perfect")], skips=[{"annotator": "a2"}]), row(system="b"), row("q2")]
    store(project, *rows, random_sample=True)
    before = everything()
    summary = store(project, *rows, random_sample=True)
    assert everything() == before
    assert not summary.changed
    assert +Counter(summary.present) == {"questions": 2, "answers": 2, "submissions": 3, "labels": 1, "skips": 1}


def test_a_system_may_answer_twice_within_one_import_but_not_in_a_later_one(project):
    store(project, row(answer="Paris"), row(answer="Lyon"), system="v1")
    assert Submission.objects.count() == 2
    with pytest.raises(InputError, match=r"row 2: the system “v1” already has another answer.*--system v1-2"):
        store(project, row("q2"), row(answer="Nice"), system="v1")
    assert Question.including_hidden.count() == 1


def test_an_id_cannot_name_two_questions(project):
    with pytest.raises(InputError, match="row 2: the id “q1” already belongs to another question"):
        store(project, row(), row(question="Something else?"))


def test_a_wave_counts_the_earlier_imports_that_gave_that_system_answers(project):
    store(project, row(system="a"))
    store(project, row(system="a", labels=[label("a1", "perfect")]))
    store(project, row("q2", system="a"), row("q3", system="a"), row("q2", system="b"))
    waves = Submission.objects.order_by("system", "question").values_list("system__name", "wave")
    assert list(waves) == [("a", 0), ("a", 1), ("a", 1), ("b", 0)]


def test_a_question_gains_what_it_lacked_and_keeps_what_it_had(project):
    store(project, row(meta={"topic": "places"}))
    later = row(references=["Paris"], passages=["A page"], meta={"topic": "food", "year": 2020})
    summary = store(project, later, row(references=["Lyon"], meta={"hard": True}))
    question = Question.objects.get()
    assert (question.references, question.passages) == (["Paris"], ["A page"])
    assert question.meta == {"topic": "places", "year": 2020, "hard": True}
    assert summary.changed
    assert "another value of “topic”" in summary.warnings[0]


def test_other_references_are_not_taken_silently(project):
    store(project, row(references=["Paris"]))
    summary = store(project, row(references=["Lyon"]))
    assert Question.objects.get().references == ["Paris"]
    assert summary.warnings == ["row 1: the question already has other references, which were kept."]


def test_a_skipped_row_leaves_no_trace(project):
    bad = row("q2", system="other", labels=[label("a9", "perfect"), label("a8", "prefect")])
    summary = store(project, row(), bad, {"answer": "No question"}, skip_invalid=True)
    assert [problem[:6] for problem in summary.invalid] == ["row 2:", "row 3:"]
    assert (project.question_count, project.systems.count(), project.raters.count()) == (1, 1, 0)


def test_a_whole_answer_in_the_system_column_is_refused(project):
    with pytest.raises(InputError, match="Is it in the right column"):
        store(project, row(system="word " * 2000))
