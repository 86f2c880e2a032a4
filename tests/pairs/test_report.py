import json

import pytest
from sklearn.metrics import cohen_kappa_score

from annotate.projects.lifecycle import find_project
from judges.reports.build import build_report
from kappadesk import calibrate
from kappadesk.report.formats import render_report
from kappadesk.report.sections.preferences import judge_sentences
from tests.pairs.builders import answer_rows, by, figures, judged, pair
from tests.site.data.moving import assert_same_report_elsewhere, store

PLACES = {"1": "first", "2": "second", "0": "tie", "Tie": "tie"}


def from_file(kappadesk, folder, rows):
    path = folder / "pairs.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    assert kappadesk("import", "public", path)[0] == 0
    return json.loads(render_report(build_report(find_project("public")), "json"))["preferences"]


@pytest.mark.parametrize(("name", "size", "same", "right"), [("natural", 100, 95, 93), ("manual", 46, 38, 33)])
def test_llmbar_gives_its_published_figures(shared, kappadesk, tmp_path, name, size, same, right):
    rows = [
        {
            "question": each["input"],
            "pair": [{"system": f"output {n}", "answer": each[f"output_{n}"]} for n in (1, 2)],
            "preferences": [
                by("people", PLACES[str(each["label"])]),
                *judged(*(PLACES[each["results"][0][f"swap = {swap}"]["winner"]] for swap in (False, True))),
            ],
        }
        for each in json.loads((shared / f"data/llmbar/{name}.json").read_text(encoding="utf-8"))
    ]
    (judge,) = from_file(kappadesk, tmp_path, rows)["judges"]
    assert (judge["agreement"]["n"], judge["swap_consistency"]["n"]) == (size, size)
    assert judge["swap_consistency"]["value"] == pytest.approx(same / size)
    assert judge["agreement"]["value"] == pytest.approx(right / size)


def test_pandalm_gives_its_published_figures(shared, kappadesk, tmp_path):
    pairs, verdicts = (
        json.loads((shared / f"data/pandalm/{prefix}testset-v1.json").read_text(encoding="utf-8"))
        for prefix in ("", "gpt-3.5-turbo-")
    )
    rows = [
        {
            "id": each["idx"],
            "question": f"{each['instruction']}\n{each['input']}",
            "pair": [
                {"system": s, "answer": each[f"response{n}"]} for n, s in enumerate(each["cmp_key"].split("_"), 1)
            ],
            "preferences": [
                *(by(f"annotator{n}", PLACES[str(each[f"annotator{n}"])]) for n in (1, 2, 3)),
                {"judge": "gpt-3.5", "winner": PLACES.get(said["gpt_result"], said["gpt_result"])},
            ],
        }
        for each, said in zip(pairs, verdicts, strict=True)
    ]
    found = from_file(kappadesk, tmp_path, rows)
    kappas = [(round(each["kappa"]["value"], 4), each["kappa"]["n"]) for each in found["humans"]["pairs"]]
    assert kappas == [(0.8520, 999), (0.8789, 999), (0.8617, 999)]
    (judge,) = found["judges"]
    assert (judge["scored"], judge["failed"], judge["swap_consistency"]["value"]) == (974, 25, None)
    assert len(found["systems"]) == 10


def worked_rows():
    """People: new wins 5, ties 1 and loses 2, and they split on one. Two more answers are identical."""
    people = ["first"] * 5 + ["tie", "second", "second"]
    orders = [("first", "first")] * 4 + [("first", "second"), ("tie", "tie"), ("second", "second"), ("first", "")]
    rows = [pair(n, by("a1", people[n]), by("a2", people[n]), *judged(*orders[n])) for n in range(8)]
    rows.append(pair(8, by("a1", "first"), *judged("second", "second")))
    rows.append(pair(8, by("a2", "first"), systems=("old", "new"), texts=("Worse answer 8", "Better 8")))
    return [*rows, *answer_rows([9, 10], identical=[9, 10])]


def test_a_worked_example_from_rows_to_every_format(project, tmp_path):
    store(project, *worked_rows())
    found = figures(project)
    (rate,), (judge,), (people,) = found.systems, found.judges, found.humans.pairs
    assert (rate.questions, rate.identical, rate.labelled, found.humans.disputed) == (11, 2, 9, 1)
    ours = rate.human if rate.a == "new" else rate.human.mapped(-1, 1)
    assert (ours.value, ours.width) == (pytest.approx((5 + 0.5 + 0.5 + 2 * 0.5) / 11), 0)
    assert people.kappa.value == pytest.approx(cohen_kappa_score([*"11111022", "1"], [*"11111022", "2"]))
    assert (judge.scored, judge.failed) == (8, 1)
    assert judge.swap_consistency.value == 7 / 8
    assert judge.agreement.value == 6.5 / 8
    assert judge.prefers_first.value == pytest.approx(8 / 14)
    assert (judge.prefers_longer.value, judge.people_prefer_longer.value) == (3 / 8, 2 / 8)
    assert judge.length_bias.value == pytest.approx(1 / 8)
    report = build_report(project)
    for kind in ("html", "md"):
        assert "Same after the swap" in render_report(report, kind).decode()
    assert render_report(report, "xlsx")
    assert_same_report_elsewhere(project, tmp_path)


def test_preferences_that_were_picked_give_no_win_rate_until_declared_a_sample():
    rows = [*answer_rows(range(80)), *(pair(n, by("a1", "first")) for n in range(40))]
    picked = calibrate(rows).figures.preferences
    assert (picked.random_sample, picked.systems[0].human.reason) == (False, "no_random_sample")
    table = calibrate(rows, random_sample=True).to_pandas("win_rates")
    assert (table.human[0], table.human_n[0]) == (1, 40)
    assert 0.9 < table.human_low[0] < 1


def test_a_sampled_pair_without_a_blind_choice_is_non_response():
    said = (pair(n, by("a1", "first") if n % 2 else by("a1", "second", blind=False)) for n in range(60))
    (rate,) = calibrate([*answer_rows(range(100)), *said], random_sample=True).figures.preferences.systems
    assert (rate.labelled, rate.skipped, rate.skips_as_losses.value, rate.real) == (30, 30, 0.5, False)


@pytest.mark.filterwarnings("ignore:.*counts as failed")
def test_a_judges_sentence_says_what_it_leaves_out_and_names_only_likings_of_its_own():
    """People always choose the shorter answer."""

    def sentence(*orders, seen=60):
        rows = [pair(n, by("a1", "first"), *judged(*orders) * (n < seen)) for n in range(60)]
        rows[0] = pair(0, by("a1", "first"), *judged("first", ""))
        return judge_sentences(calibrate(rows).figures.preferences)[0].text

    assert "leaves out 20 of 60 pairs" in sentence("first", "first", seen=41)
    assert "likes longer answers" in sentence("second", "second")
    by_place = sentence("first", "second")
    assert "shown first" in by_place and "likes" not in by_place


def test_a_judge_corrects_only_once_it_has_seen_every_pair():
    """New wins 60 of 100. The judge gives it all that it wins, and half of the others."""
    truth = ["first" if n % 5 < 3 else "second" for n in range(100)]
    said = ["second" if n % 5 == 4 else "first" for n in range(100)]
    rows = [pair(n, *judged(said[n], said[n]), *[by("a1", truth[n])] * (n < 50)) for n in range(100)]
    (rate,) = calibrate(rows, random_sample=True).figures.preferences.systems
    assert rate.uncorrected == {"big": 0.8}
    assert rate.corrected.value == pytest.approx(0.6) and rate.corrected.width < rate.human.width
    (rate,) = calibrate([*rows[:99], pair(99)], random_sample=True).figures.preferences.systems
    assert (rate.corrected.reason, rate.unjudged, rate.uncorrected) == ("judge_incomplete", {"big": 1}, {"big": None})
    for each in rows[50:]:
        del each["preferences"][1]
    (rate,) = calibrate(rows, random_sample=True).figures.preferences.systems
    assert rate.corrected.reason == "judge_uneven"


def test_the_gate_decides_on_the_interval_and_on_what_it_leaves_out(project, kappadesk):
    def gate(least, *flags, system="new", against="old"):
        status, out, err = kappadesk(
            "gate", "trial", "--system", system, "--against", against, "--min-win-rate", least, "--json", *flags
        )
        return err if status == 2 else json.loads(out)["outcome"]

    store(project, *answer_rows(range(100)))
    assert gate(0.5) == "undecided"
    store(project, *(pair(n, by("a1", "first" if n % 5 else "second")) for n in range(60)), random_sample=True)
    assert [gate(least) for least in (0.6, 0.8, 0.95)] == ["pass", "undecided", "fail"]
    assert gate(0.5, system="old", against="new") == "fail"
    assert "from 0 to 1" in gate(60) and "another system" in gate(0.5, against="new")
    store(project, *(each for each in answer_rows(range(100, 150)) if each["system"] == "old"))
    assert (gate(0.6), gate(0.6, "--answered-only")) == ("undecided", "pass")
    store(project, *(pair(n, {"annotator": "a1", "skipped": True}) for n in range(60, 90)), random_sample=True)
    assert gate(0.6, "--answered-only") == "undecided"
    store(project, *answer_rows(range(150, 300)))
    status, out, _err = kappadesk("gate", "trial", "--system", "new", "--against", "old", "--min-win-rate", 0.1)
    assert status == 1 and "Questions were added" in out
