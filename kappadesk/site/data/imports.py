"""Stores rows in a project. Commands, pages and demos all come through here."""

from collections.abc import Iterable, Sequence

from annotate.data.importing import Progress, run_import
from annotate.data.summary import StoreOptions, Summary
from annotate.db.background import give_way
from annotate.models import Batch, Project, User
from kappadesk.formats.records import InvalidRow, Row
from kappadesk.rubrics.scale import Scale
from kappadesk.site.data.verdicts import VerdictLayer

__all__ = ["Summary", "import_rows"]


def import_rows(
    project: Project | str,
    rows: Iterable[Row | InvalidRow],
    *,
    system: str = "",
    random_sample: bool = False,
    skip_invalid: bool = False,
    dry_run: bool = False,
    rubric: Sequence[Scale] = (),
    overlap: int | None = None,
    user: User | None = None,
    batch: Batch | None = None,
    progress: Progress | None = None,
) -> Summary:
    """Stores all of the rows, or raises InputError and stores nothing.

    A project given by name is made if it is new. `rows` from `read_files` also give the summary their warnings and
    ignored columns. `batch` is an upload that is waiting. Call it outside a transaction, so that others can write.
    """
    options = StoreOptions(system.strip(), random_sample, skip_invalid, dry_run, rubric, overlap, give_way)
    return run_import(project, rows, options, VerdictLayer, user=user, batch=batch, progress=progress)
