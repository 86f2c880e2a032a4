import shutil
import subprocess
import sys
import zipfile

import pytest

from kappadesk.documents import reading
from kappadesk.documents.reading import read_documents
from kappadesk.errors import InputError

ENGLISH = (
    "The office files its first official report in the fifth week, and staff who miss the deadline must ask the office "
    "for a waiver before the following Friday, in writing, with the signature of the head of their department."
)
CHINESE = (
    "长城博物馆的成人门票是四十五元，学生凭证件半价。每周一闭馆，法定节假日除外。参观者可以在西门存放行李，"
    "大件行李每件收费十元，贵重物品请随身携带。展厅内的文物不得拍照，也不得触摸。"
)
PAGE = (
    "<!doctype html><html><head><meta charset=utf-8><title>Visits &amp; reports</title></head><body>"
    f"<h1>Visits</h1><p>{ENGLISH}</p><p>{CHINESE}</p><table><tr><td>Locker</td><td>12 yuan</td></tr></table>"
)


needs_chinese_font = pytest.mark.skipif(
    not shutil.which("fc-list") or not subprocess.check_output(["fc-list", ":lang=zh"]), reason="no Chinese font"
)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def reasons(collection):
    return {each.name: each.reason for each in collection.unread}


def check_whole(documents, names):
    assert [each.name for each in documents] == names
    for document in documents:
        assert ENGLISH in document.text, document
        assert CHINESE in document.text, document
        assert "12 yuan" in document.text, document


@needs_chinese_font
def test_a_browsers_pdf_is_read_and_its_scan_is_named(tmp_path, browser):
    page = browser.new_page()
    page.set_content(PAGE)
    page.pdf(path=tmp_path / "printed.pdf")
    page.set_content("<div style='width: 5cm; height: 5cm; border: 1px solid'></div>")
    page.pdf(path=tmp_path / "scan.pdf")
    page.close()

    found = read_documents([tmp_path])

    check_whole(found.documents, ["printed.pdf"])
    assert "scan" in reasons(found)["scan.pdf"]


@needs_chinese_font
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffices_files_are_read(tmp_path):
    def convert(source, kind):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", kind, "--outdir", tmp_path / "out", source]
        subprocess.run(command, check=True, capture_output=True)

    convert(write(tmp_path, {"visits.html": PAGE}) / "visits.html", "docx:MS Word 2007 XML")
    for kind in ("pdf", "html"):
        convert(tmp_path / "out" / "visits.docx", kind)

    for name in ("visits.docx", "visits.html", "visits.pdf"):
        check_whole(read_documents([tmp_path / "out" / name]).documents, [name])


def test_a_word_file_keeps_its_heading_and_its_table_in_place(tmp_path):
    import docx

    made = docx.Document()
    made.add_heading("Lockers")
    for cell, text in zip(made.add_table(1, 2).rows[0].cells, ("Large", "12 yuan"), strict=True):
        cell.text = text
    made.add_paragraph("Pay at the gate.")
    made.save(tmp_path / "a.docx")

    [document] = read_documents([tmp_path]).documents

    assert (document.title, document.text) == ("Lockers", "# Lockers\n\nLarge | 12 yuan\n\nPay at the gate.")


def test_titles_and_texts_of_markdown_text_and_html(tmp_path):
    files = {
        "a.md": '---\ntitle: "Refunds"\nslug: r\n---\nWithin 30 days.',
        "b.MD": "\ufeff# Delivery\r\n\r\nTwo days.\r\n",
        "c/one line.txt": "Open at nine.",
        "d.html": "<title>A &amp; B</title><nav><p>Home</p></nav><p>One\nsentence.</p><script>x()</script><p>Two.",
        ".git/config.txt": "hidden",
        "~$lock.docx": "Word's lock",
    }
    found = read_documents([write(tmp_path, files)])

    assert {(each.name, each.title, each.text) for each in found.documents} == {
        ("a.md", "Refunds", "Within 30 days."),
        ("b.MD", "Delivery", "# Delivery\n\nTwo days."),
        ("c/one line.txt", "one line", "Open at nine."),
        ("d.html", "A & B", "One sentence.\n\nTwo."),
    }
    assert found.unread == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_a_text_reads_the_same_however_it_was_saved(tmp_path, encoding):
    write(tmp_path, {"a.txt": f"{CHINESE}\r\n完".encode(encoding)})
    assert read_documents([tmp_path]).documents[0].text == f"{CHINESE}\n完"


def test_each_file_that_cannot_be_read_is_named_and_the_rest_go_on(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "FILE_BYTES", 1000)
    files = {"a.md": "Text.", "copy.md": "Text.\n", "empty.md": " \n", "logo.png": b"\x89PNG", "long.txt": "x" * 1001}
    files |= {"cut.pdf": "%PDF-1.7", "cut.docx": "PK", "cut.zip": "PK", "binary.txt": bytes(range(9)) * 30}
    (write(tmp_path, files) / "link.md").symlink_to(tmp_path / "gone")

    found = read_documents([tmp_path])

    assert [each.name for each in found.documents] == ["a.md"]
    causes = {"copy.md": "a.md", "empty.md": "no text", "logo.png": "not Markdown", "long.txt": "limit"}
    causes |= dict.fromkeys(("cut.pdf", "cut.docx", "cut.zip"), "damaged") | {"binary.txt": "not a text file"}
    causes["link.md"] = "links to none"
    assert reasons(found).keys() == causes.keys()
    assert all(cause in reasons(found)[name] for name, cause in causes.items()), reasons(found)


def test_a_zip_file_reads_as_its_folder_and_writes_nothing_beside_it(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name, text in {"docs/b.md": "Two.", "docs\\a.md": "One.", "__MACOSX/._a.md": "x", "../c.md": "y"}.items():
            archive.writestr(name, text)

    found = read_documents([tmp_path / "all.zip"])

    assert {(each.name, each.text) for each in found.documents} == {("docs/a.md", "One."), ("docs/b.md", "Two.")}
    assert not (tmp_path.parent / "c.md").exists()


@pytest.mark.parametrize(("name", "encoding"), [("渡轮.md", "utf-8"), ("渡轮.md", "gbk"), ("Müller.md", "cp437")])
def test_a_zip_file_need_not_mark_the_encoding_of_its_names(tmp_path, name, encoding):
    path, blank = tmp_path / "all.zip", "#" * len(name.encode(encoding))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(blank, "One.")
    path.write_bytes(path.read_bytes().replace(blank.encode(), name.encode(encoding)))
    assert [each.name for each in read_documents([path]).documents] == [name]


def test_two_folders_with_one_name_keep_both_documents(tmp_path):
    write(tmp_path, {"en/index.md": "Hello.", "zh/index.md": "你好。"})
    assert len({each.name for each in read_documents([tmp_path / "en", tmp_path / "zh"]).documents}) == 2


@pytest.mark.parametrize(("limit", "value"), [("MOST_FILES", 2), ("ALL_BYTES", 14), ("ALL_CHARACTERS", 14)])
def test_beyond_a_limit_all_is_refused(tmp_path, monkeypatch, limit, value):
    write(tmp_path, {f"{number}.md": f"No. {number}" for number in range(3)})
    monkeypatch.setattr(reading, limit, value + 1)
    assert len(read_documents([tmp_path]).documents) == 3
    monkeypatch.setattr(reading, limit, value)
    with pytest.raises(InputError, match="more than the limit"):
        read_documents([tmp_path])


def test_with_nothing_to_read_it_says_why(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="no file there"):
        read_documents([tmp_path])
    with pytest.raises(InputError, match="no file or folder"):
        read_documents([tmp_path / "dcos"])
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(InputError, match=r"a\.pdf: .*kappadesk\[documents\]"):
        read_documents([write(tmp_path, {"a.pdf": "%PDF"})])
