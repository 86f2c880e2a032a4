"""What an import says that it replaces, before and after."""

from dataclasses import replace

import pytest

from annotate.models import Label
from judges.models import Judge
from kappadesk.errors import ConflictError
from kappadesk.rubrics.scale import GRADE
from kappadesk.site.data.wording import sentences
from tests.annotate.data.conftest import any_chunks  # noqa: F401
from tests.site.data.moving import everything, label, row, store
from tests.site.data.test_versioning import judged, versions


def graded(key, **values):
    return row(key, labels=[label(name, value) for name, value in values.items()])


@pytest.mark.usefixtures("any_chunks")
def test_replaced_labels_are_counted_by_whose_they_were(project):
    store(project, *(graded(key, a1="perfect", a2="perfect") for key in ("q1", "q2", "q3")))
    rows = [
        graded("q1", a1="incorrect", a2="incorrect", a3="missing"),  # a3 had none
        graded("q2", a1="missing", a2="perfect"),
        graded("q2", a1="incorrect"),  # the same stored label, twice over
        graded("q3", a2="missing"),
        graded("q3", a2="perfect"),  # back to the stored value
        graded("q4", a1="perfect"),
        graded("q4", a1="missing"),  # replaces only the file's own
    ]
    before = everything()
    assert sentences(store(project, *rows, dry_run=True))[1] == "Would replace: 2 labels by a1, 1 label by a2."
    for allowed in ({}, {"a1": 3}, {"a1": 1, "a2": 1}):
        with pytest.raises(ConflictError, match="would replace 2 labels by a1, 1 label by a2"):
            store(project, *rows, may_replace=allowed)
    assert everything() == before
    summary = store(project, *rows, may_replace={"a1": 2, "a2": 1})
    assert sentences(summary)[1] == "Replaced: 2 labels by a1, 1 label by a2."


def test_a_final_label_is_replaced_in_the_name_of_whoever_gave_it(project):
    store(project, row(labels=[label("a1", "perfect", source="adjudication")]))
    assert store(project, row(labels=[label("a2", "missing", source="adjudication")])).replaced_labels == {"a1": 1}


def test_all_else_that_is_overwritten_is_named(project):
    store(project, row(labels=[label("a1", "perfect", note="Checked")], verdicts=[{"judge": "j", "status": "failed"}]))
    again = row(labels=[label("a1", "perfect", note="Unsure")], verdicts=[{"judge": "j", "value": "accurate"}], times=3)
    reworded = replace(GRADE, question="Good?")
    summary = store(project, again, overlap=5, rubric=[reworded], dry_run=True)
    assert sentences(summary)[1] == (
        "Would replace: 1 note on a label, 1 failed or stale verdict, 1 count of how often an answer was given, "
        "1 criterion of the rubric, 1 project setting."
    )
    assert Label.objects.get().note == "Checked"
    assert "Nothing would be replaced." in sentences(store(project, row("q2"), rubric=[GRADE], dry_run=True))


def test_a_new_version_says_what_differs_and_what_it_lacks(project):
    store(project, *judged("aaaa"))
    summary = store(project, *judged("iaf."), dry_run=True)
    assert (summary.changed_verdicts, summary.dropped_verdicts) == ({"j": 1}, {"j": 2})
    assert "2 answers that the earlier version judged have no verdict in the new one." in sentences(summary)


@pytest.mark.usefixtures("any_chunks")
def test_verdicts_with_no_conflict_become_the_next_version_on_request_and_only_once(project):
    store(project, *judged("aa.."))
    assert store(project, *judged(".aii"), new_version=True).new_versions == {"j": 2}
    assert versions() == (["aa..", ".aii"], 2)
    assert "No judge got a next version" in store(project, *judged(".aii"), new_version=True).warnings[0]
    store(project, *judged("aa.."), new_version=True)
    assert versions() == (["aa..", ".aii", "aa.."], 3)


def test_the_command_takes_the_flag_and_its_dry_run_names_the_version(kappadesk, project, tmp_path):
    store(project, *judged("a..."))
    (file := tmp_path / "new.csv").write_text("id,question,answer,judge,verdict\nq2,Why?,So,j,accurate\n")
    assert "would form its version 2" in kappadesk("import", "trial", file, "--new-version", "--dry-run")[1]
    assert Judge.objects.get().current.number == 1
    kappadesk("import", "trial", file, "--new-version")
    assert Judge.objects.get().current.number == 2
