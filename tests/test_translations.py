"""The Chinese catalogue keeps up with the source. `make messages` collects new text, and compiles it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import polib
import pytest
from django.urls import reverse
from django.utils import translation

from judges.versions.editing import KINDS
from tests.factories import add_answers
from tests.formats.files import problems_of

ROOT = Path(__file__).parent.parent
CATALOGUE = Path("kappadesk/locale/zh_Hans/LC_MESSAGES/django.po")
PLACEHOLDER = re.compile(r"%\(\w+\)\w|%%|%s|\{\w*\}|</?\w+>")
CHINESE = re.compile(r"[\u4e00-\u9fff]")


def key(entry):
    return entry.msgctxt or "", entry.msgid, entry.msgid_plural


def chinese(entry):
    return entry.msgstr_plural[0] if entry.msgid_plural else entry.msgstr


@pytest.fixture(scope="module")
def catalogue():
    return polib.pofile(ROOT / CATALOGUE)


def test_the_catalogue_has_exactly_the_messages_of_the_source(catalogue, tmp_path):
    if not shutil.which("xgettext"):
        assert not os.environ.get("CI"), "GNU gettext is not installed"
        pytest.skip("needs GNU gettext")
    # makemessages writes beside the source, so it is given a copy.
    for folder in ("annotate", "judges", "kappadesk", "templates"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__", "locale"))
    (tmp_path / "locale").mkdir()
    plain = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
    subprocess.run(
        [sys.executable, "-m", "django", "makemessages", "-l", "zh_Hans"], cwd=tmp_path, env=plain, check=True
    )
    collected = polib.pofile(tmp_path / CATALOGUE.relative_to("kappadesk"))
    assert set(map(key, collected)) == set(map(key, catalogue))


def test_every_message_is_translated_and_none_is_a_guess(catalogue):
    assert [entry.msgid for entry in catalogue if entry.fuzzy or not chinese(entry)] == []


def test_translations_keep_the_placeholders(catalogue):
    def differs(entry):
        return set(PLACEHOLDER.findall(entry.msgid_plural or entry.msgid)) != set(PLACEHOLDER.findall(chinese(entry)))

    assert [entry.msgid for entry in catalogue if differs(entry)] == []


def test_chinese_is_followed_by_full_width_punctuation(catalogue):
    assert [chinese(entry) for entry in catalogue if re.search(CHINESE.pattern + "[,.:;?!(]", chinese(entry))] == []


def test_the_compiled_catalogue_is_up_to_date(catalogue):
    compiled = polib.mofile(str((ROOT / CATALOGUE).with_suffix(".mo")))
    assert {key(entry): chinese(entry) for entry in compiled} == {key(entry): chinese(entry) for entry in catalogue}


def test_evaluators_are_described_in_chinese():
    wording = [kind.summary for kind in KINDS.values()]
    wording += [text for kind in KINDS.values() for each in kind.settings for text in (each.label, each.help)]
    with translation.override("zh-hans"):
        assert [text for text in wording if not CHINESE.search(translation.gettext(text))] == []


def test_a_chinese_browser_is_asked_in_chinese(project, owner, client_of):
    add_answers(project, 1)
    with translation.override("en"):  # a request leaves its language active
        page = client_of(owner).get(reverse("label", args=[project.slug]), headers={"Accept-Language": "zh-CN"})
    assert 'lang="zh-hans"' in page.text
    assert "这条回答的质量如何？" in page.text
    assert "How good is the answer?" not in page.text


def test_a_bad_row_is_explained_in_the_readers_language(tmp_path):
    file = tmp_path / "answers.csv"
    file.write_text("question,answer,latency_ms\nWhy?,So.,5\n,No.,5\n")
    with translation.override("zh-hans"):
        assert problems_of(file) == ["answers.csv 第 3 行: 问题为空"]
    with translation.override("en"):
        assert problems_of(file) == ["answers.csv, line 3: the question is empty"]
