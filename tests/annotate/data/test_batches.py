import threading
from dataclasses import replace

import pytest
from django.db import connection

from annotate.data import batches
from annotate.labels.labelling import Choice, submit
from annotate.models import Answer, Batch, ConsensusLabel, Label, Project, Question
from annotate.queues import planning
from kappadesk.errors import ConflictError, InputError
from kappadesk.rubrics.presets import FLUENCY
from kappadesk.rubrics.scale import GRADE, Option
from kappadesk.site.data.imports import import_rows
from tests.factories import annotator_of
from tests.site.data.moving import everything, label, records, row, store

FULL = {"labels": [label("a1", "perfect")], "skips": [{}], "verdicts": [{"judge": "j", "value": "accurate"}]}
BAD = row("bad", labels=[label("a1", "prefect")])


@pytest.fixture(autouse=True)
def _row_by_row(monkeypatch):
    monkeypatch.setattr("kappadesk.site.data.chunks.CHUNK_RECORDS", 1)


def elsewhere(function):
    """Runs it on another connection, as another process would."""
    outcome = []

    def main():
        try:
            outcome.append(function())
        except InputError as error:
            outcome.append(error)
        finally:
            connection.close()

    thread = threading.Thread(target=main)
    thread.start()
    thread.join()
    return outcome[0]


def test_a_failed_import_leaves_the_project_as_it_was(project):
    store(project, row())
    before = everything(), list(Project.objects.values())
    with pytest.raises(InputError, match="row 3"):
        rows = row(references=["Paris"], model="m", **FULL), row("q2", system="b", **FULL), BAD
        store(project, *rows, random_sample=True, overlap=3, rubric=[replace(GRADE, question="Well?"), FLUENCY])
    assert (everything(), list(Project.objects.values())) == before
    assert "prefect" in Batch.objects.get(state="failed").error


def test_a_failed_import_does_not_leave_the_project_that_it_made(db):
    with pytest.raises(InputError):
        store("New", row(**FULL), BAD)
    assert not Project.objects.exists()
    assert not any(everything().values())


def test_a_dry_run_counts_the_same_and_keeps_nothing(project):
    before = everything()
    rehearsed = store(project, row(**FULL), row("q2"), dry_run=True, overlap=2)
    store("New", row(**FULL), dry_run=True)
    assert (everything(), Batch.objects.count(), Project.objects.get().labels_wanted) == (before, 0, 1)
    assert rehearsed.added == store(project, row(**FULL), row("q2")).added


@pytest.mark.parametrize("rows", [[], [BAD]])
def test_an_import_of_nothing_is_refused(db, rows):
    with pytest.raises(InputError, match=r"(?i)no row"):
        store("New", *rows, skip_invalid=True)
    assert not Project.objects.exists()


def test_nothing_shows_before_the_end(project):
    store(project, row())
    seen = []

    def look(rows, share):
        seen.append((Answer.objects.count(), Label.objects.count(), Question.objects.get().references))

    store(project, row(references=["Paris"], **FULL), row("q2", **FULL), progress=look)
    assert seen == [(1, 0, [])] * 2
    assert (Answer.objects.count(), Label.objects.count()) == (2, 2)


def test_a_project_counts_no_row_of_an_unfinished_import(project):
    store(project, row())
    store("Another", row("q8"), row("q9"))
    seen = []

    def recount(rows, share):
        planning.recount(project)
        seen.append((project.question_count, project.answer_count))

    store(project, row("q2"), row("q2", "Lyon", system="b"), progress=recount)
    project.refresh_from_db()
    assert (seen, project.question_count, project.answer_count) == ([(1, 1)] * 2, 2, 3)


def test_people_label_during_an_import_and_keep_their_labels_when_it_fails(transactional_db, project, teammate):
    store(project, row())
    answer = Answer.objects.get()

    def label_meanwhile(rows, share):
        elsewhere(lambda: submit(annotator_of(project, teammate), answer.pk, [Choice("missing")]))

    with pytest.raises(InputError):
        store(project, row("q2", labels=[label("teammate", "perfect")]), BAD, progress=label_meanwhile)
    assert list(Label.including_hidden.values_list("rater__name", "value")) == [("teammate", "missing")]


def test_a_running_import_is_neither_joined_nor_swept(transactional_db, project):
    outcomes = []

    def interfere(rows, share):
        elsewhere(batches.sweep)
        outcomes.append(elsewhere(lambda: store(project, row("q2"))))

    store(project, row(), progress=interfere)
    assert isinstance(outcomes[0], batches.BusyError)
    assert Question.objects.get().key == "q1"


def test_a_cancelled_import_stops_and_stores_nothing(project):
    with pytest.raises(ConflictError, match="cancelled"):
        store(project, row(), row("q2"), progress=lambda *_: batches.fail(Batch.objects.get(), "Cancelled"))
    assert not Question.including_hidden.exists()


def test_the_sweep_finishes_an_import_that_died_after_completing(project, monkeypatch):
    store(project, row())

    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("annotate.data.amendments.apply", die)
        store(project, row(references=["Paris"], **FULL))
    batches.sweep()
    assert (Question.objects.get().references, ConsensusLabel.objects.get().value) == (["Paris"], "perfect")


def test_the_number_of_queries_does_not_grow_with_the_rows(project, monkeypatch, django_assert_max_num_queries):
    monkeypatch.setattr("kappadesk.site.data.chunks.CHUNK_RECORDS", 1000)
    rows = [row(f"q{n}", **FULL) for n in range(400)]
    for _ in range(2):
        with django_assert_max_num_queries(125):  # one query a row would be over 400
            import_rows(project, records(rows))


def test_a_rubric_replaces_that_of_a_blank_project_and_adds_to_any_other(project):
    store(project, row(labels=[label("a1", "3")]), rubric=[FLUENCY], overlap=2)
    assert list(project.queues.values_list("criteria", "wanted")) == [(["fluency"], 2)]
    store(project, row(labels=[label("a1", "perfect", criterion="Grade")]), rubric=[GRADE])
    assert [criterion.name for criterion in project.criteria.all()] == ["fluency", "grade"]


def test_a_rubric_cannot_change_what_labels_mean(project):
    store(project, row(**FULL))
    with pytest.raises(ConflictError, match="already has labels"):
        store(project, row("q2"), rubric=[replace(GRADE, options=(Option("good", 1), Option("bad", 0)))])
