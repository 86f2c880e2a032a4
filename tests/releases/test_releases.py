"""What each release stored must open whole in every later one."""

import gzip
import hashlib
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from kappadesk import __version__
from tests.installation import CHECKOUT, Annotator, Installation
from tests.releases.test_names import lines

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/database.sqlite3.gz"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, tmp_path):
    """The release's files, unpacked."""
    for packed in request.param.glob("*.gz"):
        (tmp_path / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
    (tmp_path / "token.txt").write_text((request.param / "token.txt").read_text())
    return tmp_path


def assert_holds(new, old, path=""):
    """A later release may add keys, but may not drop or change one."""
    if isinstance(old, dict):
        for key, value in old.items():
            if f"{path}/{key}" != "/0/project/format":
                assert_holds(new[key], value, f"{path}/{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), path
        for index, value in enumerate(old):
            assert_holds(new[index], value, f"{path}/{index}")
    else:
        assert new == old, path


def exports(release):
    """By the project's slug."""
    return {path.stem.partition("-")[2] or "demo": path for path in release.glob("export*.jsonl")}


def assert_rows(site, release):
    for slug, path in exports(release).items():
        assert_holds(site.rows(slug), [json.loads(line) for line in path.read_bytes().splitlines()])


def assert_whole(site, release):
    assert_rows(site, release)
    saved = json.loads((release / "report.json").read_bytes())
    assert_holds(json.loads(site.run("report", "demo", "--snapshot", "first", "--format", "json").stdout), saved)
    fresh = json.loads(site.run("report", "demo", "--format", "json").stdout)
    for part, figure in (("systems", "corrected"), ("judges", "kappa")):
        values = [[each[figure]["value"] for each in report[part]] for report in (fresh, saved)]
        assert values[0] == pytest.approx(values[1])


def test_this_version_has_kept_its_files():
    assert __version__ in [folder.name for folder in RELEASES], "run: python -m tests.releases.keep"


def digest_of(path):
    return hashlib.sha256(path.read_text().encode()).hexdigest()


def test_no_released_migration_has_been_edited():
    released = lines("migrations.txt")
    assert released and [name for name, digest in released if digest_of(CHECKOUT / name) != digest] == []


def test_its_database_opens_and_its_people_carry_on(release):
    with Installation(release / "home", sqlite=True) as site:
        site.home.mkdir()
        (release / "database.sqlite3").rename(site.home / "kappadesk.sqlite3")
        assert_whole(site, release)
        assert Annotator("script", (release / "token.txt").read_text().strip(), "demo").label_one(site.serve())


def test_its_backup_is_restored(release, installation):
    installation.run("restore", release / "database.sqlite3")
    assert_rows(installation, release)


def test_its_export_and_its_judge_file_are_imported(release, installation):
    for slug, path in exports(release).items():
        installation.run("import", slug, path)
    assert_whole(installation, release)
    installation.run("tune", "demo", "brought", "--import", release / "judge.json")


@pytest.mark.parametrize("release", RELEASES[:1], indirect=True, ids=lambda folder: folder.name)
def test_a_restored_backup_gets_the_data_migrations_and_a_backup_changes_nothing(release, installation):
    with closing(sqlite3.connect(release / "database.sqlite3")) as old, old:
        old.execute("UPDATE annotate_batch SET created = '2020-01-01 00:00:00'")
        old.execute("DELETE FROM annotate_gold")
        old.execute(
            "INSERT INTO annotate_gold (answer_id, criterion_id, batch_id, value, explanation, practice) "
            "SELECT answer_id, criterion_id, batch_id, value, '', false FROM annotate_label WHERE batch_id LIMIT 1"
        )
    gold = "from annotate.models import Gold; "
    installation.run("restore", release / "database.sqlite3")
    assert installation.python(gold + "print(Gold.objects.get().time.year)").strip() == "2020"
    installation.python(gold + "Gold.objects.update(time='2021-06-01T00:00Z')")
    installation.run("backup", release / "again.sqlite3")
    assert installation.python(gold + "print(Gold.objects.get().time.year)").strip() == "2021"
