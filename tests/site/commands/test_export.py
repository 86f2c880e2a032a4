import json

import openpyxl

from tests.site.data.moving import row, store


def test_json_lines_go_to_standard_output(kappadesk, project):
    store(project, row(answer="東京"))
    status, out, err = kappadesk("export", "trial")
    assert (status, err, "東京" in out, json.loads(out)["project"]["seed"]) == (0, "", True, "fixed")


def test_the_extension_chooses_the_format_and_cut_text_is_reported(kappadesk, project, tmp_path):
    store(project, row(answer="x" * 200_000))
    status, _out, err = kappadesk("export", "trial", "-o", tmp_path / "all.xlsx")
    assert (status, openpyxl.load_workbook(tmp_path / "all.xlsx").active["A2"].value) == (0, "q1")
    assert "cut in 1 of its cells" in err


def test_a_failed_export_leaves_the_last_one_whole(kappadesk, project, tmp_path, monkeypatch):
    def fill_the_disk(rows):
        yield b"half"
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("kappadesk.site.data.exports.json_lines", fill_the_disk)
    (tmp_path / "all.jsonl").write_text("the last one")
    assert "No space left" in kappadesk("export", "trial", "-o", tmp_path / "all.jsonl")[2]
    assert [path.read_text() for path in tmp_path.iterdir()] == ["the last one"]


def test_an_unknown_project_or_folder_is_bad_input(kappadesk, project, tmp_path):
    assert kappadesk("export", "other")[0] == 2
    assert kappadesk("export", "trial", "-o", tmp_path / "absent" / "all.csv")[0] == 2
