"""`calibrate` gives the figures that the site gives after importing the same rows, or says why it cannot."""

import html
import json
import random
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import kappadesk
from annotate.projects.lifecycle import create_project
from judges.reports.build import build_report
from judges.review.corrections import correct_reference
from judges.runs.driver import run_version
from judges.tuning.alignment import fit_thresholds
from judges.versions.editing import save_judge, use_version
from kappadesk import InputError, calibrate
from kappadesk.formats.reading import ReadOptions, read_files
from kappadesk.report.formats import render_report
from kappadesk.rubrics.files import parse_rubric
from kappadesk.site.data.exports import export_project
from kappadesk.site.data.imports import import_rows
from tests.factories import add_answers, add_judge, add_label
from tests.judges.reports.cases import VERDICT, load

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RUBRIC = {"criteria": [{"preset": "grade"}, {"preset": "fluency"}]}
AS_TRIAL = {"name": "Trial", "seed": "fixed"}


def on_the_site(project, criterion=""):
    return json.loads(render_report(build_report(project, criterion), "json"))


def awkward_rows(seed):
    """Repeats, traffic, conversations, histories, changed labels, skips, failures and two criteria."""
    draw, rows = random.Random(seed), [{"question": "Never answered?"}]
    for n in range(70):
        asked = {"question": f"Question {n % 60}?", "history": ["Hello", "Hi"] * (n // 60), "references": ["yes it is"]}
        asked |= {"conversation": f"c{n // 2}"} if n < 30 else {}
        for system in ("", "v2", "live"):
            value = draw.choice(list(VERDICT))
            text = f"{draw.choice(['yes it is', 'yes', 'no'])} {system}" if n % 5 else "shared"
            row = asked | {"system": system, "answer": text, "contexts": [system] * (n % 7 == 1), "latency_ms": n}
            row |= {"asked_at": f"2026-03-{1 + n % 9:02}T09:00:00Z"} if system == "live" else {}
            verdicts = [{"judge": "j", "value": VERDICT[value]}, {"judge": "j", "value": "missing", "repeat": 1}]
            rows.append(row | {"verdicts": [{"judge": "j", "status": "failed"}] if n % 4 == 0 else verdicts})
            rows.append(row | {"meta": {"topic": f"t{n % 2}"}, "verdicts": verdicts[: n % 3]})
            if n % 10 == 9:
                rows.append(row | {"skips": [{"annotator": "a1"}]})
            elif n < 56 and (n % 5 or system == "v2"):
                labels = [
                    {"annotator": "a1", "value": value.upper(), "time": "2026-02-02T00:00:00Z"},
                    {"annotator": "a1", "value": "missing", "time": "2026-02-01T00:00:00Z"},  # older, so left out
                    {"annotator": "a2", "value": "incorrect"},
                    {"annotator": "a2", "value": draw.choice([value, "perfect"]), "history": [{"value": "missing"}]},
                    {"annotator": "a3", "value": value, "source": "adjudication" if n % 6 == 0 else "import"},
                    {"annotator": "a1", "criterion": "Fluency", "value": f"{draw.randint(1, 5)}.0"},
                ]
                rows.append(row | {"labels": labels, "verdicts": [{"judge": "j", "criterion": "fluency", "value": 3}]})
    return rows


def test_awkward_rows_and_their_export_give_the_sites_figures(project, tmp_path):
    rows = awkward_rows(0)
    load(project, rows, random_sample=True, rubric=parse_rubric(RUBRIC))
    for criterion in ("grade", "fluency"):
        found = calibrate(rows, random_sample=True, rubric=RUBRIC, criterion=criterion, **AS_TRIAL).to_dict()
        assert found == on_the_site(project, criterion)
    assert [(each["name"], each["unit"]) for each in found["systems"]] == [
        ("default", "questions"),
        ("live", "requests"),
        ("v2", "questions"),
    ]
    assert [each["name"] for each in found["judges"]] == ["j (fluency)"]

    load(project, [{"question": f"Later {n}?", "answer": "no", "system": "v2"} for n in range(9)])
    run_version(overlap := save_judge(project, "token-f1"))
    use_version(fit_thresholds(overlap))
    (tmp_path / "export.jsonl").write_bytes(b"".join(export_project(project)))
    found = calibrate(tmp_path / "export.jsonl", name="Trial").to_dict()
    assert [(each["version"], each["tuned"]) for each in found["judges"]] == [(1, False), (2, True)]
    assert found == on_the_site(project)


@pytest.fixture(scope="module")
def frame():
    draw = np.random.default_rng(0)
    people = draw.integers(1, 6, 60).astype(float)
    frame = pd.DataFrame(
        {
            "id": np.arange(60),
            "Question": [f"Question {n}?" for n in range(60)],
            "Response": pd.array([f"<b>Answer</b> {n}" for n in range(60)], "string"),
            "contexts": [np.array(["One.", "Two."]) for _ in range(60)],
            "topic": pd.Categorical(["a", "b", None] * 20),
            "asked_at": pd.date_range("2026-03-01", periods=60, tz="UTC"),
            "Stars": np.where(np.arange(60) < 45, people, np.nan),
            "Model's": pd.array(np.clip(people + draw.integers(-1, 2, 60), 1, 5), "Int64"),
        }
    )
    frame.loc[59, "Model's"] = pd.NA
    return frame.set_index("id")


def test_a_dataframe_is_read_as_its_csv_is(db, frame, tmp_path):
    columns = {"label:a1": "Stars", "verdict:ours": "Model's", "meta": "topic"}
    report = calibrate(frame, random_sample=True, rubric="fluency", columns=columns, **AS_TRIAL)

    frame.to_csv(tmp_path / "table.csv")
    project, rubric = create_project("Trial", seed="fixed"), parse_rubric({"criteria": [{"preset": "fluency"}]})
    reading = read_files([tmp_path / "table.csv"], ReadOptions(list(columns.items())))
    import_rows(project, reading, random_sample=True, rubric=rubric)
    assert report.to_dict() == on_the_site(project)

    judge = report.to_pandas("judges").set_index("name").loc["ours"]
    assert judge.kappa == pytest.approx(cohen_kappa_score(frame.Stars[:45].astype(int), list(frame["Model's"][:45])))
    assert judge.kappa_low < judge.kappa < judge.kappa_high
    assert np.isnan(judge.usage_cost)
    assert report.to_pandas("systems").labelled.tolist() == [45]

    shown = re.fullmatch(r'<iframe [^<>]* sandbox [^<>]* srcdoc="([^<>"]*)"></iframe>', report._repr_html_())
    assert html.unescape(shown[1]) == report.to_html()
    assert "ours" in repr(report)


def test_values_are_mapped_and_warnings_are_passed_on():
    rows = [{"question": f"Q{n % 3}", "answer": "A", "human": n % 2 == 0} for n in range(4)]
    with pytest.warns(UserWarning, match="data, row 4: the annotator had already given another label"):
        report = calibrate(
            rows, rubric="pass-fail", columns={"label:a1": "human"}, values={True: "pass", False: "fail"}
        )
    assert report.to_pandas("systems").human.tolist() == [pytest.approx(1 / 3)]  # fail, fail and pass


ROW = {"question": "Q", "answer": "A"}


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([], {}, "data has no rows"),
        ({"question": ["Q"]}, {}, "a list of dicts or a path, not a dict"),
        ("absent.csv", {}, "absent.csv cannot be read"),
        (pd.DataFrame([["Q", "A"]], columns=["a", "a"]), {}, "two columns named “a”"),
        ([ROW, ROW | {"labels": {"a1": "fine"}}], {}, "row 2: “fine” is not a value of grade"),
        ([ROW, ROW | {"id": 1}], {}, "an id on some rows and none on others"),
        ([ROW | {"id": 1}, {"id": 1, "question": "Other"}], {}, "already belongs to another question"),
        ([ROW, ROW | {"answer": np.nan, "labels": {"a1": "missing"}}], {}, "row 2: the row has labels or verdicts"),
        ([ROW | {"project": {"format": 99}}], {}, "format version 99"),
        ([ROW], {"rubric": "citations"}, "about parts of answers"),
        ([ROW], {"rubric": "fluent"}, "no preset “fluent”"),
        ([ROW], {"criterion": "tone"}, "no criterion “tone”"),
        ([ROW], {"columns": {"label:a1": "Stars"}}, "no column “Stars”"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(data, options, message):
    with pytest.raises(InputError, match=message):
        calibrate(data, **options)


def test_answers_that_may_be_several_systems_get_a_warning():
    with pytest.warns(UserWarning, match="row 2: the row names no system"):
        calibrate([ROW, ROW | {"answer": "B"}])


def test_every_public_name_is_there():
    assert [getattr(kappadesk, name).__name__ for name in kappadesk.__all__] == kappadesk.__all__
    assert not hasattr(kappadesk, "calibrat")


@pytest.mark.parametrize(("mixed", "clean"), [({"value": "fail"}, {"score": 0}), ({"score": 0.1}, {"value": "fail"})])
def test_a_judge_that_mixes_grades_and_scores_is_measured_on_all_its_verdicts(mixed, clean):
    def report(rare):
        rows = []
        for n in range(40):
            usual = {"score": 0.3 + n / 60} if "score" in clean else {"value": "pass" if n > 15 else "fail"}
            said = {"labels": {"a1": "pass" if n > 20 or n == 3 else "fail"}}
            said["verdicts"] = [{"judge": "j"} | (rare if n < 10 else usual)]
            rows.append({"question": f"Q{n}", "answer": "A"} | said)
        return calibrate(rows, rubric="pass-fail", random_sample=True).to_dict()

    found, expected = report(mixed), report(clean)
    assert (found["judges"], found["systems"]) == (expected["judges"], expected["systems"])


def test_an_export_with_corrected_references_and_a_managers_labels_gives_the_sites_figures(project, owner, tmp_path):
    project.labels_wanted, project.overlap_share = 2, 0.6
    project.save()
    answers = add_answers(project, 40, references=["Answer"])
    for n, answer in enumerate(answers[:32]):
        add_label(answer, "a1", "perfect" if n % 3 else "incorrect")
        if n % 2 or n < 16:
            add_label(answer, "a2", "perfect" if n % 5 else "incorrect", source="queue" if n % 2 else "random")
    add_judge(project, "file", {answer: "accurate" if n % 4 else "incorrect" for n, answer in enumerate(answers)})
    run_version(early := save_judge(project, "contains"))
    for answer in answers[::3]:
        correct_reference(owner, answer.question, ["Other"])
    run_version(early)
    run_version(save_judge(project, "contains", name="late"))
    run_version(save_judge(project, "panel", settings={"members": "contains,late", "method": "vote"}))
    (tmp_path / "export.jsonl").write_bytes(b"".join(export_project(project)))
    assert calibrate(tmp_path / "export.jsonl", name="Trial").to_dict() == on_the_site(project)
