"""`python -m tests.releases.keep` stores a small database and its export, as this version writes them.

Run it once for each release, and never change what an earlier one stored. The labels are the demo's: model-labelled.
"""

import gzip
import tempfile
from pathlib import Path

from kappadesk import __version__
from tests.installation import Installation
from tests.model_server import ModelServer

REVIEWING = """
from annotate import labelling
from annotate.labels.gold import set_gold
from annotate.models import Project, Standing, User
from annotate.queues.reservations import next_slot
from judges.review.causes import mark_cause
from judges.review.settling import settle
from tests.factories import desk_of

project, user = Project.objects.get(), User.objects.get()
criterion = project.criteria.get()
disputed = Standing.objects.filter(disputed=True).first().answer
settle(user, criterion, disputed, "acceptable", note="Settled by a script")
set_gold(disputed, criterion, "acceptable")
mark_cause(user, project.judges.get(name="crag"), disputed, "judge-wrong")
answer_id = next_slot(desk_of(project, user)).answer_id
labelling.flag_reference(desk_of(project, user), answer_id, "Flagged by a script")
labelling.skip(desk_of(project, user), answer_id, "Skipped by a script")
"""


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
        site.run("backup", Path(scratch) / "database.sqlite3")
        for name in ("report.json", "judge.json", "export.jsonl", "database.sqlite3"):
            (folder / f"{name}.gz").write_bytes(gzip.compress((Path(scratch) / name).read_bytes(), mtime=0))


if __name__ == "__main__":
    main()
