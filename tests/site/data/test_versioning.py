"""Verdicts that come again under a stored judge's name, and verdicts on corrected references."""

import pytest
from django.urls import reverse

from annotate.models import Answer, Question
from judges.models import Judge, JudgeVersion, Verdict
from judges.review.corrections import correct_reference
from judges.versions import thresholds
from judges.versions.open_half import TrainingExample
from kappadesk.errors import InputError
from kappadesk.formats.reading import read_files
from kappadesk.rubrics.scale import GRADE
from kappadesk.site.data.imports import import_rows
from kappadesk.site.data.wording import sentences
from tests.annotate.data.conftest import any_chunks  # noqa: F401
from tests.factories import add_judge
from tests.site.data.moving import everything, export, exported, label, row, store

pytestmark = pytest.mark.usefixtures("any_chunks")

SAID = {"a": {"value": "accurate"}, "i": {"value": "incorrect"}, "f": {"status": "failed"}}


def judged(letters, **fields):
    """A verdict for each question in turn: accurate, incorrect, failed, or a dot for no row."""
    said = ((n, SAID[letter]) for n, letter in enumerate(letters) if letter != ".")
    return [row(f"q{n}", verdicts=[{"judge": "j", **verdict}], **fields) for n, verdict in said]


def versions():
    """Each version's verdicts as letters, with s for stale, and the number of the one in use."""
    letters = []
    for version in JudgeVersion.including_hidden.order_by("number"):
        found = version.verdicts.values_list("answer__question__key", "status", "value")
        said = {key: (value if status == "scored" else status)[0] for key, status, value in found}
        letters.append("".join(said.get(f"q{n}", ".") for n in range(4)))
    return letters, Judge.objects.get().current.number


def test_changed_verdicts_become_the_next_version_though_the_conflict_comes_last(project):
    store(project, *judged("..aa"))
    summary = store(project, *judged("iiai"))
    assert versions() == (["..aa", "iiai"], 2)
    assert (summary.new_versions, summary.added["verdicts"], summary.present["verdicts"]) == ({"j": 2}, 4, 0)
    assert "its version 2" in sentences(summary)[1]
    before = everything()
    assert "those of its version 1" in store(project, *judged("..aa")).warnings[0]
    assert not store(project, *judged("iiai")).changed
    assert everything() == before
    store(project, *judged("a..."))
    assert versions() == (["..aa", "iiai", "a..."], 3)


def test_an_old_file_does_not_fill_the_gaps_of_the_new_version(project):
    for letters in ("aa..", "..aa", "ai..", "..aa"):
        store(project, *judged(letters))
    assert versions() == (["aaaa", "ai.."], 2)
    store(project, *judged("..ia"))
    assert versions() == (["aaaa", "aiia"], 2)


def test_more_verdicts_and_retried_failures_are_no_conflict(project):
    store(project, *judged("afi."))
    summary = store(project, *judged("aifa"))
    assert versions() == (["aiia"], 1)
    assert (summary.added["verdicts"], summary.present["verdicts"], summary.updated) == (1, 2, 1)


def test_repeated_verdicts_count_once_and_the_first_in_the_file_stands(project):
    store(project, *judged("aa"))
    summary = store(project, *judged("aa"), *judged("ai"))
    assert (versions(), summary.added["verdicts"], summary.present["verdicts"]) == ((["aa.."], 1), 0, 2)
    assert "already has another verdict" in summary.warnings[0]


def test_a_new_version_has_its_own_reasons_also_where_it_agrees(project):
    store(project, *judged("aa"))
    store(project, row("q0", verdicts=[{"judge": "j", "value": "accurate", "reason": "Anew"}]), *judged(".i"))
    assert versions() == (["aa..", "ai.."], 2)
    assert Verdict.objects.get(version__number=2, value="accurate").reason == "Anew"


def test_a_rounded_or_omitted_score_is_no_conflict(project):
    for said in ({"value": "accurate", "score": 1 / 3}, {"score": 0.333333333333333}, {"value": "accurate"}):
        store(project, row(verdicts=[{"judge": "j", **said}]))
    assert Verdict.objects.get().score == 1 / 3


def test_a_version_number_in_the_file_hides_no_conflict(project):
    store(project, *judged("a"))
    store(project, *(row(f"q{n}", verdicts=[{"judge": "j", "value": "incorrect", "version": 1}]) for n in (1, 0)))
    assert versions() == (["a...", "ii.."], 2)


def test_a_failed_import_or_a_dry_run_leaves_no_version(project):
    store(project, *judged("aa"))
    before = everything()
    with pytest.raises(InputError):
        store(project, *judged("iii"), {"question": ""})
    assert store(project, *judged("iii"), dry_run=True).new_versions == {"j": 2}
    assert everything() == before


@pytest.fixture
def correct(project, owner):
    """Two judged questions, of which the first has a label. Corrects the references of both."""
    store(project, *judged("ii", references=["Old"]), row("q0", labels=[label("a1", "perfect")]))

    def correct(text):
        for question in Question.objects.all():
            correct_reference(owner, question, [text])

    return correct


def before_review(**where):
    return list(
        Verdict.objects.filter(**where).order_by("answer__question__key").values_list("before_review", flat=True)
    )


BLIND = [{"status": "scored", "value": "incorrect", "score": None, "confidence": None}, None]


def test_a_correction_makes_imported_verdicts_stale_and_the_first_word_is_kept(project, correct):
    correct("New")
    assert (versions(), before_review()) == ((["ss.."], 1), BLIND)
    store(project, *judged("ai", references=["New"]))
    assert (versions(), before_review()) == ((["ai.."], 1), BLIND)
    assert not store(project, *judged("ii")).changed
    correct("Newer")
    assert (versions(), before_review()) == ((["ss.."], 1), BLIND)


def test_a_renewed_score_is_graded_by_the_versions_thresholds(project, correct):
    classes = ["incorrect", "accurate"] * 10
    lessons = [TrainingExample(n, "", str(n), name, name) for n, name in enumerate(classes)]
    fitted = thresholds.fit(GRADE, lessons, {n: (0.1, 0.9)[n % 2] for n in range(20)})
    JudgeVersion.objects.update(fitted=fitted)
    correct("New")
    store(project, row("q0", verdicts=[{"judge": "j", "score": 0.95}]))
    assert versions() == (["as.."], 1)


def test_verdicts_beside_the_old_references_renew_nothing(project, correct):
    correct("New")
    summary = store(project, *judged("ii", references=["Old"]))
    assert (versions(), summary.changed) == ((["ss.."], 1), False)
    assert "its verdicts are stale" in summary.warnings[1]


@pytest.mark.parametrize("file_format", ["jsonl", "csv", "xlsx"])
def test_the_first_word_survives_an_export(project, correct, tmp_path, file_format):
    correct("New")
    store(project, *judged("a"))
    (tmp_path / f"all.{file_format}").write_bytes(export(project, file_format))
    import_rows("copy", read_files([tmp_path / f"all.{file_format}"]))
    assert before_review(answer__project__slug="copy") == BLIND


def test_the_first_word_is_exported_while_the_answer_is_judged_again(project, correct):
    correct("New")
    Verdict.objects.update(status="pending", value="")
    store("copy", *exported(project))
    assert before_review(answer__project__slug="copy") == BLIND[:1]


def test_references_that_an_import_adds_keep_the_first_word_of_a_judge_that_runs_here(project):
    store(project, row(labels=[label("a1", "perfect")]))
    add_judge(project, "crag", {Answer.objects.get(): "incorrect"}, evaluator="crag")
    store(project, row(references=["Paris"]))
    assert (Verdict.objects.get().status, before_review()[0]["value"]) == ("stale", "incorrect")


def test_the_judges_page_says_how_to_renew_stale_verdicts(project, correct, owner, client):
    correct("New")
    client.force_login(owner)
    page = client.get(reverse("judge", args=[project.slug, Judge.objects.get().pk])).text
    assert "2 imported verdicts are stale" in page
