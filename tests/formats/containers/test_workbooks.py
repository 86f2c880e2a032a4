import zipfile
from datetime import date
from decimal import Decimal

import openpyxl
import pytest

from tests.formats.files import labels, pairs, reading, refusal, rows_of, warnings_of, write


def workbook(folder, sheets, change=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if change:
        change(book.worksheets[0])
    book.save(folder / "upload")
    return folder / "upload"


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (42, "General", "42"),
        (0.1 + 0.2, "General", "0.3"),
        (7, "000", "007"),
        (3.1, "0.00", "3.10"),
        (3.14159, "0.00", "3.14159"),
        (0.45, "0%", "45%"),
        (-1250, '"$"#,##0.00', "-$1,250.00"),
        (True, "General", "TRUE"),
        (date(1932, 3, 19), "yyyy-mm-dd", "1932-03-19"),
        ("=1+1", "General", "=1+1"),
        ("a_x000D_\nb", "General", "a\r\nb"),
        (None, "General", ""),
    ],
)
def test_a_cell_is_read_as_it_is_shown(tmp_path, value, number_format, shown):
    def change(sheet):
        sheet["B2"].number_format = number_format

    path = workbook(tmp_path, {"Sheet": [("question", "answer"), ("Q", value)]}, change)
    assert pairs(rows_of(path)) == [("Q", shown)]


def test_a_formula_that_was_worked_out_gives_its_result(tmp_path):
    path = workbook(tmp_path, {"Sheet": [("question", "answer"), ("P", "A"), ("Q", "=1+1")]})
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "saved.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<v></v>", b"<v>2</v>").replace(b"<v />", b"<v>2</v>"))
    assert pairs(rows_of(tmp_path / "saved.xlsx")) == [("P", "A"), ("Q", "2")]
    assert "saved.xlsx, row 3: a formula was read as the result" in warnings_of(tmp_path / "saved.xlsx")


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    rows = [("question", "answer", "system"), ("Q", "A", "v1"), ("R", "B"), ("S", "C")]
    path = workbook(tmp_path, {"Sheet": rows}, lambda sheet: sheet.merge_cells("C2:C3"))
    assert [row.system for row in rows_of(path)] == ["v1", "v1", ""]


def test_the_sheet_with_the_table_is_found_and_the_others_are_named(tmp_path):
    sheets = {
        "Notes": [("Read me",)],
        "March": [("Results",), (), (None, "Question", "Answer"), (None, "Q", "A")],
        "April": [("question", "answer"), ("R", "B")],
    }
    path = workbook(tmp_path, sheets)
    assert [(row.where, row.answer) for row in rows_of(path)] == [("upload, row 4", "A")]
    assert "only the sheet “March” was read, not Notes, April" in warnings_of(path)
    assert pairs(rows_of(path, sheet="April")) == [("R", "B")]
    assert "has no sheet “May”" in refusal(path, sheet="May")


def test_a_number_too_long_for_a_spreadsheet_is_pointed_out(tmp_path):
    assert "store ids as text" in warnings_of(workbook(tmp_path, {"Sheet": [("id", "question"), (2**53, "Q")]}))


def test_a_damaged_workbook_is_refused(tmp_path):
    path = workbook(tmp_path, {"Sheet": [("question",), ("Q",)]})
    assert refusal(write(tmp_path, path.read_bytes()[:900], "cut.xlsx")) == "cut.xlsx is damaged or cut short."
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "bad.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name)[:-40] if "sheet1" in name else old.read(name))
    assert refusal(tmp_path / "bad.xlsx").startswith("bad.xlsx is not a readable workbook")


def test_parquet_keeps_lists_records_and_long_ids(tmp_path):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    row = {"id": 2**53 + 1, "question": "Q", "answer": Decimal("3.10"), "contexts": ["C"], "reference": float("nan")}
    row["labels"] = [{"annotator": "a1", "value": "perfect"}]
    parquet.write_table(pyarrow.Table.from_pylist([row]), tmp_path / "upload")
    read = reading(tmp_path / "upload")
    (found,) = read
    assert (found.id, found.answer, found.contexts, found.references) == ("9007199254740993", "3.10", ["C"], [])
    assert (labels(found), read.formats) == ([("a1", "perfect")], {"upload": "Parquet"})
    assert "not readable Parquet" in refusal(write(tmp_path, (tmp_path / "upload").read_bytes()[:-20]))
