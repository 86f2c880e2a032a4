"""The same data gives the same numbers."""

import random

import pytest

from annotate.projects.lifecycle import create_project, find_project
from tests.factories import add_label
from tests.judges.reports.cases import TEN, VERDICT, data_of, load


def varied_rows(raters=("a1", "a2", "a3")):
    """Two systems, three raters with ties and skips, a judge with confidence and failures, and a metric."""
    chance, rows = random.Random(7), []
    for number in range(70):
        for system in ("old", "new"):
            grade = chance.choice(TEN)
            row = {"id": f"q{number}", "question": "Why?", "system": system, "meta": {"domain": f"d{number % 2}"}}
            row |= {"answer": system * chance.randint(1, 30), "latency_ms": chance.randint(50, 900)}
            said = {"value": VERDICT[chance.choice([grade] * 30 + TEN)], "confidence": chance.randint(5, 10) / 10}
            said = {"status": "failed"} if chance.random() < 0.03 else said
            row["verdicts"] = [{"judge": "model", **said}, {"judge": "metric", "score": round(chance.random(), 1)}]
            labels = [{"annotator": rater, "value": chance.choice([grade] * 15 + TEN)} for rater in raters]
            given = {"skips": [{"reason": "unclear"}]} if number == 5 else {"labels": labels}
            rows.append(row | given | {"sampled": True} if number < 45 else row)
    return rows


def flat(data, path=""):
    if not isinstance(data, dict | list):
        return {path: data}
    entries = data.items() if isinstance(data, dict) else enumerate(data)
    return {name: value for key, each in entries for name, value in flat(each, f"{path}/{key}").items()}


def changed(one, two):
    one, two = flat(one), flat(two)
    pairs = {path: (one.get(path), two.get(path)) for path in one | two if path != "/project"}
    return {path: pair for path, pair in pairs.items() if pair[0] != pair[1]}


def report_on(name, rows):
    return data_of(load(create_project(name, seed="fixed"), rows))


def test_the_order_of_rows_says_only_which_system_came_first(db):
    first, *rest = varied_rows()
    random.Random(1).shuffle(rest)
    report = report_on("one", varied_rows())
    assert changed(report, report_on("two", [first, *rest])) == {}
    pair = report["changes"]["system"], report["changes"]["previous"]
    assert pair == ("new", "old") == find_project("one").latest_pair


def test_the_names_of_raters_change_no_estimate(db):
    one, two = report_on("one", varied_rows()), report_on("two", varied_rows(("z", "y", "x")))
    for data in (one, two):
        del data["humans"]["raters"]
        data["humans"]["pairs"] = sorted(list(pair["kappa"].values()) for pair in data["humans"]["pairs"])
        contests = data["judges"][1]["alt_test"]["contests"]
        contests[:] = sorted((each["p_value"], each["judge_wins"]) for each in contests)
        assert len(contests) == 3
    assert changed(one, two) == {}


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_an_export_imported_again_gives_the_same_report(project, kappadesk, tmp_path, format):
    load(project, varied_rows())
    waiting = project.answers.filter(labels=None, skips=None).order_by("position")
    first, second, *_, last = waiting
    add_label(first, "a1", "perfect")
    add_label(second, "a1", "missing")
    add_label(second, "a2", "incorrect", source="adjudication", blind=False)
    add_label(last, "a1", "incorrect", source="queue")
    path = tmp_path / f"export.{format}"
    assert kappadesk("export", "trial", "--format", format, "-o", path)[0] == 0
    assert kappadesk("import", "copy", path)[0] == 0
    differences = changed(data_of(find_project("copy")), data_of(project))
    assert differences.keys() <= ({"/method/project_seed"} if format == "csv" else set())  # a table has no settings
