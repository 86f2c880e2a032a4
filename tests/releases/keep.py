"""`python -m tests.releases.keep` stores a small database and its export, as this version writes them.

Run it once for each release, and never change what an earlier one stored. The labels are the demo's: model-labelled.
"""

import gzip
import inspect
import os
import tempfile
from pathlib import Path

import django

import kappadesk
from kappadesk import __version__
from tests.installation import CHECKOUT, Installation
from tests.model_server import ModelServer
from tests.releases.test_names import arguments_of, find, lines
from tests.releases.test_releases import digest_of

RETURNED = ("Calibration", "GateResult", "Judge")  # how these are made is private
REVIEWING = """
from annotate.labels import labelling
from annotate.labels.gold import set_gold
from annotate.models import ConsensusLabel, Project, User
from annotate.queues.reservations import next_slot
from judges.review.causes import mark_cause
from judges.review.settling import settle
from tests.factories import annotator_of

project, user = Project.objects.get(slug="demo"), User.objects.get(username="script")
criterion = project.criteria.get(name="grade")
disputed = ConsensusLabel.objects.filter(criterion=criterion, disputed=True).first().answer
settle(user, criterion, disputed, "acceptable", note="Settled by a script")
set_gold(disputed, criterion, "acceptable")
mark_cause(user, project.judges.get(name="crag"), disputed, "judge-wrong")
answer_id = next_slot(annotator_of(project, user)).answer_id
labelling.flag_reference(annotator_of(project, user), answer_id, "Flagged by a script")
labelling.skip(annotator_of(project, user), answer_id, "Skipped by a script")
"""


def public_names():
    """Those of earlier releases, with today's arguments, and `kappadesk.__all__` with its classes' methods."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    names = [(module, name) for module, name, *_ in lines("names.txt")]
    for name in kappadesk.__all__:
        methods = inspect.getmembers(find("kappadesk", name), inspect.isfunction)
        names += [("kappadesk", name)] + [("kappadesk", f"{name}.{each}") for each, _ in methods if each[0] != "_"]
    for module, name in names:
        try:
            is_returned = module == "kappadesk" and name in RETURNED
            yield " ".join([module, name, *([] if is_returned else arguments_of(find(module, name)))])
        except (TypeError, ValueError):  # it cannot be called, or is an exception
            yield f"{module} {name}"


def main():
    folder = Path(__file__).with_name(__version__)
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch, Installation(Path(scratch) / "home", sqlite=True) as site:
        site.run("demo", "--no-serve")
        (folder / "token.txt").write_text(
            site.run("user", "add", "script", "--project", "demo", "--role", "manager", "--token").stdout
        )
        with ModelServer({"reason": "A scripted reply.", "verdict": "accurate"}) as server:
            site.run("judge", "demo", "crag", "--base-url", server.url, "--model", "scripted")
        site.run("judge", "demo", "learned")
        site.python(REVIEWING)
        site.run("report", "demo", "--save-snapshot", "first", "--format", "json", "-o", Path(scratch) / "report.json")
        site.run("tune", "demo", "learned", "--export", Path(scratch) / "judge.json")
        site.run("export", "demo", "-o", Path(scratch) / "export.jsonl")
        site.run(
            "questions",
            "drafted",
            "--from",
            CHECKOUT / "docs/judges.md",
            "--kinds",
            "continue",
            "--count",
            "3",
            "--accept",
        )
        for slug in ("demo-marks", "drafted"):
            site.run("export", slug, "-o", Path(scratch) / f"export-{slug}.jsonl")
        site.run("backup", Path(scratch) / "database.sqlite3")
        for file in filter(Path.is_file, Path(scratch).iterdir()):
            (folder / f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes(), mtime=0))
    digests = (f"{path.relative_to(CHECKOUT)} {digest_of(path)}\n" for path in CHECKOUT.glob("*/migrations/0*.py"))
    (folder / "migrations.txt").write_text("".join(sorted(digests)))
    (folder / "names.txt").write_text("".join(f"{line}\n" for line in sorted(set(public_names()))))


if __name__ == "__main__":
    main()
