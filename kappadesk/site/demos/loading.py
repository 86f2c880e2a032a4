"""Makes the demo projects. Loading one again leaves it as its visitors left it."""

from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from annotate.models import Project
from annotate.projects.lifecycle import create_project
from judges.runs.driver import run_version
from judges.versions.editing import save_judge
from kappadesk import identity
from kappadesk.errors import ConflictError
from kappadesk.formats.native import row_from_dict
from kappadesk.formats.records import InvalidRow, Row
from kappadesk.rubrics.presets import MADE_UP
from kappadesk.site.data.imports import import_rows
from kappadesk.site.data.systems import find_system, set_date
from kappadesk.site.demos import builtin, marks, nq301, pairs

SEED = "demo"  # fixed, so that everyone sees the same figures
LABELLED_IN_BUILTIN = 70
LABELLED_IN_SAMPLE = 100
_SAMPLE_NOTE = (
    f"Only the first {LABELLED_IN_SAMPLE} questions in this project's order have their labels, and no dispute is "
    "settled. Label and review, and compare the corrected scores with the true ones in the project nq301."
)


def load_builtin() -> list[Project]:
    labelled = _first_in_order(builtin.question_ids(), LABELLED_IN_BUILTIN)
    texts: dict[str, Any] = {"description": builtin.DESCRIPTION, "guidelines": builtin.GUIDELINES}
    judges = ("contains", "token-f1", "rouge-l")
    rows = pairs.with_pairs(builtin.rows(labelled))
    grades = _load(builtin.NAME, "Help pages demo", rows, judges, builtin.RELEASED, **texts)
    about = {"description": marks.DESCRIPTION, "guidelines": marks.GUIDELINES, "scales": [MADE_UP]}
    marked = _load(marks.NAME, "Marked words demo", marks.rows(labelled), (), builtin.RELEASED, 1, **about)
    # Projects are listed newest first, and a visitor should begin with the grades.
    marked.created = grades.created - timedelta(seconds=1)
    marked.save(update_fields=["created"])
    return [grades, marked]


def load_nq301(folder: Path) -> list[Project]:
    rows = nq301.rows(folder)
    sample = nq301.sample_rows(rows, _first_in_order({row["id"] for row in rows}, LABELLED_IN_SAMPLE))
    judges = ("exact-match", "contains", "token-f1")
    return [
        _load(slug, name, (row_from_dict(row, "NQ301") for row in chosen), judges, {}, description=description)
        for slug, name, chosen, description in (
            ("nq301", "NQ301", rows, nq301.CREDIT),
            ("nq301-sample", "NQ301 sample", sample, f"{_SAMPLE_NOTE}\n\n{nq301.CREDIT}"),
        )
    ]


def _first_in_order(ids: Iterable[str], count: int) -> list[str]:
    return sorted(ids, key=lambda key: identity.rank(SEED, identity.question_digest(key)))[:count]


def _load(
    slug: str,
    name: str,
    rows: Iterable[Row | InvalidRow],
    judges: Iterable[str],
    dates: Mapping[str, date],
    labels_wanted: int = 2,
    **texts: Any,
) -> Project:
    project = Project.objects.filter(slug=slug).first()
    if project is None:
        project = create_project(name, slug=slug, seed=SEED, labels_wanted=labels_wanted, **texts)
    elif project.seed != SEED:
        raise ConflictError(
            f"You have a project “{slug}” of your own. Set KAPPADESK_HOME to another folder for the demo."
        )
    if not project.answers.exists():
        import_rows(project, rows)
        for system, day in dates.items():
            set_date(find_system(project, system), day)
    for judge in judges:
        if not project.judges.filter(name=judge).exists():
            run_version(save_judge(project, judge))
    return project
