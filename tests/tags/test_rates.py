"""Who counts in a tag's rate, from labels and imported rows to the report."""

from dataclasses import astuple

import pytest
from statsmodels.stats.proportion import proportion_confint

from annotate.labels import labelling, tagging, tags
from annotate.projects.lifecycle import change_project
from annotate.queues.planning import create_targeted
from annotate.web.access import note_grades_seen
from judges.reports.build import build_report
from judges.reports.snapshots import report_of, save_snapshot
from kappadesk import calibrate
from kappadesk.errors import ConflictError
from kappadesk.report.formats import render_report
from tests.factories import annotator_of
from tests.site.data.moving import assert_same_report_elsewhere, label, row, store
from tests.stats.tag_simulations import TAGS
from tests.stats.test_coverage import shortfalls
from tests.tags.worlds import STALE, counts, is_stale, label_next, look_again, rate_of, rows, text, waiting


@pytest.mark.parametrize(("name", "n"), [*zip(TAGS, (50, 100, 300, 50, 100, 50, 100), strict=True)])
def test_the_intervals_cover(name, n):
    assert not shortfalls(TAGS[name], n, 60)


def test_a_file_gives_each_system_its_ranked_rates_in_every_format():
    old = rows(400, 100, system="old")
    new = [row(f"q{n}", f"New {n}", system="new", labels=[label("a1", "perfect")] * (n < 100)) for n in range(400)]
    new[0]["labels"] = [label("a1", "incorrect", tags="Stale  Source; =rude")]
    dates = {"old": "2026-01-01", "new": "2026-02-01"}
    found = calibrate(old + new, random_sample=True, dates=dates, target="questions-like-these")
    data = found.to_dict()
    ranked = [(STALE, "new", 0.01), (STALE, "old", 0.25), ("=rude", "new", 0.01), ("=rude", "old", 0)]
    assert [(each["name"], each["system"], each["rate"]["value"]) for each in data["tags"]] == ranked
    assert [each["system"] for each in data["tag_trend"]] == ["old", "new"] * 2
    rate = data["tags"][1]["rate"]
    assert (rate["low"], rate["high"]) == pytest.approx(proportion_confint(25, 100, method="wilson"), abs=0.01)
    assert data["tags"][3]["rate"]["high"] > 0.02  # none seen is not none
    assert len(data["tag_details"][0]["examples"]) == 3
    assert list(found.to_pandas("tags")["rate"]) == [0.01, 0.25, 0.01, 0]
    for shown in (found.to_html(), found.to_markdown()):
        assert "Kinds of failure" in shown and "as of 2019" in shown
    assert render_report(found.figures, "xlsx")


def test_an_answer_labelled_before_the_tag_is_unknown_until_someone_looks_again(project, teammate, reviewer, tmp_path):
    store(project, *rows(60))
    early = label_next(project, teammate, 15, lambda answer: [])
    (maker,) = label_next(project, teammate, 1, lambda answer: [STALE])
    assert counts(rate_of(project)) == (None, 0, 16)  # the label that made the tag was bound to have it
    late = label_next(project, teammate, 12)
    assert counts(rate_of(project)) == (sum(map(is_stale, late)), 12, 16)

    # Going back to add the tag, or picking answers in review, finds only the answers that have it.
    stale = [each for each in early if is_stale(each)]
    labelling.submit(annotator_of(project, teammate), early[0].pk, [labelling.Choice("perfect")], tags=[STALE])
    for answer in (*stale, *late):
        tagging.pick_tags(project, reviewer, answer.pk, [STALE.upper()])
    assert counts(rate_of(project)) == (sum(map(is_stale, late)), 12, 16)
    assert waiting(project) == [each.pk for each in (maker, *reversed(early))]
    with pytest.raises(ConflictError, match="not the next in turn"):
        tagging.recheck(project, reviewer, stale[0].pk, [STALE], [STALE])
    report = build_report(project)
    assert report.tag_details[0].uncounted == report.tag_details[0].answers - sum(map(is_stale, late))
    assert "They are unknown" in render_report(report, "md").decode()
    assert report_of(save_snapshot(project, report, "first", reviewer)) == report

    look_again(project, reviewer, 6)
    assert counts(rate_of(project)) == (sum(map(is_stale, [*early[10:], maker, *late])), 18, 10)
    assert_same_report_elsewhere(project, tmp_path)
    look_again(project, reviewer)
    assert counts(rate_of(project)) == (sum(map(is_stale, [*early, maker, *late])), 28, 0)


def test_changed_answers_alone_do_not_speak_for_a_release(project, teammate):
    store(project, *rows(40, system="v1"))
    label_next(project, teammate, 40, lambda answer: [])
    tags.add_tag(project, STALE)
    store(project, *(row(f"q{n}", f"New in 2019, {n}" if n % 2 else text(n), system="v2") for n in range(40)))
    label_next(project, teammate, 20)
    assert counts(rate_of(project, system="v2")) == (None, 0, 40)


def test_a_tie_counts_half_and_a_managers_second_opinion_not_at_all(project, teammate, reviewer, owner):
    change_project(project, labels_wanted=2)
    store(project, *rows(24))
    tags.add_tag(project, STALE)
    served = label_next(project, teammate, 24)
    label_next(project, reviewer, 24, lambda answer: [])
    create_targeted(project, "Stale?", [each.pk for each in served if is_stale(each)], criteria=["grade"])
    label_next(project, owner, 6)
    assert counts(rate_of(project)) == (3, 24, 0)
    assert build_report(project).tag_details[0].never_tagged == ("reviewer",)


def test_files_without_tags_and_files_of_picked_answers_add_nothing(project):
    store(project, *rows(200, 40, tagged=False), random_sample=True)
    store(project, *rows(40, 40, annotator="expert")[::4])
    assert counts(rate_of(project)) == (None, 0, 40)
    again = store(project, *rows(40, 40), random_sample=True)
    assert "count in no rate" in " ".join(again.warnings)
    assert counts(rate_of(project)) == (None, 0, 40)
    store(project, *rows(60, 60, start=40), random_sample=True)
    assert counts(rate_of(project)) == (15, 60, 40)
    later = rows(20, 20, start=100, tagged=False)
    later[0]["labels"][0]["tags"] = ["rude"]
    store(project, *later, random_sample=True)  # it has no stale answer, but its team knew that tag
    assert (counts(rate_of(project)), counts(rate_of(project, "rude"))) == ((15, 80, 40), (1, 20, 100))


def test_an_adjudicators_tags_do_not_turn_the_raters_silence_into_a_no(project):
    given = rows(40, 40, tagged=False)
    for each in given[::4]:
        each["labels"].append(label("lead", "incorrect", source="adjudication", tags=[STALE]))
    store(project, *given)
    assert counts(rate_of(project)) == counts(calibrate(given).figures.tags[0]) == (None, 0, 40)


def test_the_report_warns_where_failing_answers_went_untagged():
    old, new = rows(40, 40, tagged=False, system="old"), rows(40, 40, start=40, system="new")
    found = calibrate(old + new)
    assert [astuple(each) for each in found.figures.tag_coverage] == [("new", None, 10, 0), ("old", None, 10, 10)]
    assert "10 of 10 in" in found.to_markdown() and "0 of 10" not in found.to_markdown().replace("10 of 10", "")
    assert "got no tag" not in calibrate(new).to_markdown()


def test_picked_answers_stay_out_once_the_first_labels_are_excluded(project, kappadesk):
    store(project, *rows(80, 40, tagged=False), random_sample=True)
    store(project, *rows(40, 40, annotator="expert")[::4])
    assert kappadesk("exclude", "trial", "--annotator", "a1")[0] == 0
    assert rate_of(project).rate.value is None


def test_a_second_look_cannot_be_changed_after_seeing_verdicts(project, reviewer):
    store(project, *rows(2, 2, tagged=False))
    tags.add_tag(project, STALE)
    first, second = waiting(project)
    for said in ([], [STALE]):
        tagging.recheck(project, reviewer, first, [STALE], said)
    note_grades_seen(project, reviewer)
    tagging.recheck(project, reviewer, first, [STALE], [STALE])  # a repeat changes nothing
    with pytest.raises(ConflictError, match="would not be blind"):
        tagging.recheck(project, reviewer, first, [STALE], [])
    tagging.recheck(project, reviewer, second, [STALE], [])
    assert counts(rate_of(project)) == (1, 2, 0)


def test_what_was_stored_during_a_merge_says_nothing_of_the_separated_tag(project, reviewer):
    store(project, *rows(12, 12, tagged=False, system="looked at"))
    stale, rude = tags.add_tag(project, STALE), tags.add_tag(project, "rude")
    tags.merge_tag(stale, rude, synonym=False)
    for pk in waiting(project, "rude"):
        tagging.recheck(project, reviewer, pk, ["rude"], [])
    store(project, *rows(12, 12, start=12))
    assert counts(rate_of(project, "rude")) == (3, 12, 0)
    tags.separate_tag(stale)
    assert counts(rate_of(project, STALE)) == counts(rate_of(project, "rude")) == (None, 0, 12)
    assert counts(rate_of(project, STALE, "looked at")) == (None, 0, 12)
    assert counts(rate_of(project, "rude", "looked at")) == (0, 12, 0)


def test_separate_looks_for_two_tags_count_once_they_are_merged(project, reviewer, tmp_path):
    store(project, *rows(12, 12, tagged=False))
    stale, rude = tags.add_tag(project, STALE), tags.add_tag(project, "rude")
    look_again(project, reviewer)
    for pk in waiting(project, "rude")[:11]:
        tagging.recheck(project, reviewer, pk, ["rude"], ["rude"])
    tags.merge_tag(rude, stale, synonym=False)
    assert counts(rate_of(project)) == (11, 11, 1)
    assert_same_report_elsewhere(project, tmp_path)


def test_renaming_keeps_every_check_and_a_merged_tag_needs_one_for_each_meaning(project, teammate, tmp_path):
    store(project, *rows(60))
    stale = tags.add_tag(project, STALE)
    first = label_next(project, teammate, 20)
    old = tags.add_tag(project, "old price")
    second = label_next(
        project, teammate, 20, lambda answer: ["old price" if answer.pk % 2 else STALE] * is_stale(answer)
    )
    early, late = sum(map(is_stale, first)), sum(map(is_stale, second))
    before = counts(rate_of(project))
    tags.change_tag(stale, "outdated", "")
    assert counts(rate_of(project, "outdated")) == before
    with pytest.raises(ConflictError, match="Merge the two"):
        tags.change_tag(old, STALE, "")

    tags.merge_tag(old, stale, synonym=True)
    assert counts(rate_of(project, "outdated")) == (early + late, 40, 0)
    tags.separate_tag(old)
    assert counts(rate_of(project, "outdated")) == before
    tags.merge_tag(old, stale, synonym=False)
    assert counts(rate_of(project, "outdated")) == (late, 20, 20)
    last = sum(map(is_stale, label_next(project, teammate, 10)))  # by a page that still has the old name
    assert counts(rate_of(project, "outdated")) == (late + last, 30, 20)
    assert_same_report_elsewhere(project, tmp_path)
    tags.separate_tag(old)
    assert counts(rate_of(project, "old price")) == (None, 0, 50)  # nobody could give it meanwhile
