from importlib.metadata import EntryPoint
from xml.etree import ElementTree

import pytest

from kappadesk.formats.tools import all_formats
from kappadesk.formats.tools.base import Format
from tests.formats.files import pairs, refusal, rows_of, write


class Faq(Format):
    key, title = "faq", "FAQ"

    @classmethod
    def opens(cls, name, start):
        return b"<faq>" in start

    @classmethod
    def parse(cls, stream):
        return (item.attrib for item in ElementTree.parse(stream).getroot())


class Broken(Format):
    key = "broken"

    @classmethod
    def recognises(cls, entry):
        raise RuntimeError("no luck")

    def rows(self, entry):
        raise RuntimeError("no luck")


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    points = [EntryPoint(name, f"{__name__}:{name}", "kappadesk.formats") for name in ("Absent", "Broken", "Faq")]
    monkeypatch.setattr("kappadesk.plugins.entry_points", lambda group: points)
    all_formats.cache_clear()
    yield
    all_formats.cache_clear()


def test_a_plug_in_reads_a_kind_of_file_of_its_own(tmp_path):
    text = '<?xml version="1.0"?><faq><item query="Q" response="A"/></faq>'
    assert pairs(rows_of(write(tmp_path, text))) == [("Q", "A")]
    assert "The format plug-in “faq” failed on answers.csv: ParseError" in refusal(write(tmp_path, text[:-3]))


def test_broken_plug_ins_are_named_and_stop_nothing_else(tmp_path, caplog):
    path = write(tmp_path, "question,answer\nQ,A\n")
    assert pairs(rows_of(path)) == [("Q", "A")]
    assert "The plug-in Absent" in caplog.text and "plug-in broken failed" in caplog.text
    assert "“broken” failed on answers.csv: RuntimeError('no luck')" in refusal(path, format="broken")
