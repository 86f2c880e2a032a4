import json

import pytest
from openpyxl import load_workbook

from annotate.models import AuditEntry
from tests.factories import add_label
from tests.judges.reports.cases import commonest


@pytest.fixture
def answers(project):
    return commonest(project, 20, 10)


def test_json_goes_to_standard_output_with_the_promised_keys(answers, kappadesk):
    status, out, err = kappadesk("report", "trial", "--criterion", "grade", "--judges", "lenient", "--format", "json")
    data = json.loads(out)
    assert (status, err, data["schema_version"]) == (0, "", 1)
    assert {"alpha", "pairs"} <= data["humans"].keys()
    assert {"name", "kappa", "spearman", "failed"} <= data["judges"][0].keys()
    assert {"name", "answers", "labelled", "uncorrected", "raw", "human", "corrected"} <= data["systems"][0].keys()
    unknown = {"value": None, "low": None, "high": None, "n": 10, "reason": "too_few_labels"}
    assert data["systems"][0]["corrected"] == unknown
    assert AuditEntry.objects.filter(action="report-exported", actor="").exists()


def test_the_file_s_extension_chooses_the_format(answers, kappadesk, tmp_path):
    for name in ("report.xlsx", "report.md", "report"):
        assert kappadesk("report", "trial", "-o", tmp_path / name)[:2] == (0, "")
    assert load_workbook(tmp_path / "report.xlsx").sheetnames[:3] == ["Summary", "Systems", "Judges"]
    assert (tmp_path / "report.md").read_text(encoding="utf-8").startswith("# Calibration report: Trial")
    assert (tmp_path / "report").read_text(encoding="utf-8").startswith("<!doctype html>")


def test_a_saved_snapshot_can_be_written_later(answers, kappadesk):
    then = kappadesk("report", "trial", "--format", "md", "--save-snapshot", "v1")[1]
    add_label(answers[10], "a1", "incorrect")
    assert kappadesk("report", "trial", "--format", "md", "--snapshot", "v1")[1] == then
    assert kappadesk("report", "trial", "--format", "md")[1] != then


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["other"], "no project “other”"),
        (["trial", "--judges", "lenient,nobody"], "no judge “nobody”"),
        (["trial", "--snapshot", "v1"], "no snapshot “v1”"),
        (["trial", "--snapshot", "v1", "--slice", "domain"], "as it was saved"),
        (["trial", "-o", "no/such/folder.html"], "Cannot write no/such/folder.html"),
    ],
)
def test_bad_input_gets_one_message(answers, kappadesk, arguments, cause):
    status, out, err = kappadesk("report", *arguments)
    assert (status, out) == (2, "")
    assert cause in err
