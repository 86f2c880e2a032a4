"""`calibrate`: the whole report from a DataFrame, rows or files, with no server or database."""

import html
import json
import math
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

from kappadesk.errors import InputError
from kappadesk.evaluators.results import read_bounds
from kappadesk.formats import cells
from kappadesk.formats.memory import Memory, paths_in, spelled
from kappadesk.formats.notices import Notices
from kappadesk.formats.reading import ReadOptions, read_files
from kappadesk.report.build import find_target, make_report
from kappadesk.report.dataset import Settings
from kappadesk.report.formats import as_data, render_report
from kappadesk.report.rows import evidence_from_rows
from kappadesk.report.values import Report
from kappadesk.rubrics.files import Rubric, given_rubric

if TYPE_CHECKING:
    from pandas import DataFrame

Data: TypeAlias = "DataFrame | Iterable[Mapping[str, Any]] | str | PathLike[str] | Sequence[str | PathLike[str]]"

# Each table's key in the report's JSON, or the path to it.
TABLES = {
    "judges": ("judges",),
    "systems": ("systems",),
    "judge_differences": ("judge_differences",),
    "system_differences": ("system_differences",),
    "humans": ("humans", "pairs"),
    "releases": ("releases",),
    "trend": ("trend",),
    "win_rates": ("preferences", "systems"),
    "pairwise_judges": ("preferences", "judges"),
    "tags": ("tags",),
}
_ESTIMATE = {"value", "low", "high", "n", "reason"}


@dataclass(frozen=True, repr=False)
class Calibration:
    """A calibration report. In a notebook it shows itself."""

    figures: Report  # typed, with the names and nesting of the JSON

    def to_dict(self) -> dict[str, Any]:
        """The report's JSON, as `kappadesk report --format json` writes it."""
        return json.loads(render_report(self.figures, "json"))

    def to_html(self) -> str:
        """One page that needs no other file."""
        return render_report(self.figures, "html").decode()

    def to_markdown(self) -> str:
        return render_report(self.figures, "md").decode()

    def to_pandas(self, table: str = "judges") -> "DataFrame":
        """One of TABLES. An estimate such as `kappa` is that column, and `kappa_low`, `_high`, `_n` and `_reason`."""
        if table not in TABLES:
            raise InputError(f"There is no table “{table}”. The tables are: {', '.join(TABLES)}.")
        pandas = require_pandas()
        rows: Any = self.to_dict()
        for key in TABLES[table]:
            rows = rows[key]
        return pandas.DataFrame([dict(_columns(row)) for row in rows])

    def __repr__(self) -> str:
        return "\n".join(sentence["text"] for sentence in as_data(self.figures)["summary"])

    def _repr_html_(self) -> str:
        """In a frame, so that the report's styles and the notebook's stay apart."""
        style = "width: 100%; height: 45rem; border: 0; resize: vertical"
        page = html.escape(self.to_html())
        return f'<iframe title="Calibration report" sandbox style="{style}" srcdoc="{page}"></iframe>'


def calibrate(
    data: Data,
    *,
    random_sample: bool = False,
    rubric: Rubric | None = None,
    criterion: str = "",
    system: str = "",
    columns: Mapping[str, str] | Iterable[tuple[str, str]] = (),
    values: Mapping[Any, Any] | None = None,
    scale: tuple[float, float] | str = "",
    slices: Sequence[str] | None = None,
    target: str = "",
    dates: Mapping[str, date | str] | None = None,
    period: str = "",
    name: str = "data",
    seed: str = Settings.seed,
    **read_options: Any,
) -> Calibration:
    """Compares the judges' verdicts in the rows with people's labels, and estimates each system's score.

    The rows are read as `kappadesk import` reads them, and what it would warn of is a `UserWarning`. `columns` maps
    fields to headers, and `values` your labels to the rubric's. `read_options` are its other flags, such as
    `annotator` and `sheet`. `dates` gives systems their release dates, and `period` divides traffic by "day", "week"
    (the default) or "month". Raises InputError for a row that cannot be read.
    """
    aim, scales, notices = find_target(target), given_rubric(rubric) if rubric else [], Notices()
    options = ReadOptions(
        columns=list(columns.items() if isinstance(columns, Mapping) else columns),
        values={spelled(theirs): spelled(ours) for theirs, ours in (values or {}).items()},
        criteria=[scale.name for scale in scales] or ["grade"],
        system=system.strip(),
        scale=read_bounds(scale),
        **read_options,
    )
    try:
        reading = read_files(paths_in(data) or [Memory(data)], options)
        found = evidence_from_rows(
            reading,
            scales,
            Settings(name, seed=seed),
            criterion=criterion,
            system=options.system,
            random_sample=random_sample,
            dates={name: _day(name, when) for name, when in (dates or {}).items()},
            period=period,
            warn=notices.warn,
        )
    except InputError as error:
        if " --" in str(error):
            error.add_note("Flags are arguments here: columns={FIELD: HEADER}, values={THEIRS: OURS}, rubric=...")
        raise
    ignored = [f"These columns were not read: {', '.join(reading.ignored_columns)}."] if reading.ignored_columns else []
    for message in (*reading.warnings, *notices.sentences(), *ignored):
        warnings.warn(message, stacklevel=2)
    return Calibration(make_report(*found, slices, aim))


def require_pandas() -> Any:
    try:
        import pandas
    except ImportError:
        raise InputError("A DataFrame needs pandas. Run: pip install pandas") from None
    return pandas


def _day(system: str, when: date | str) -> date:
    with suppress(cells.CellError):
        if moment := cells.moment(str(when)):
            return moment.date()
    raise InputError(f"The date of “{system}” must be like 2026-03-02, not “{when}”.")


def _columns(data: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested values become columns such as `usage_cost`, and lists are left out. Unknown is NaN."""
    for key, value in data.items():
        name = prefix if key == "value" and data.keys() == _ESTIMATE else f"{prefix}_{key}".removeprefix("_")
        if isinstance(value, dict):
            yield from _columns(value, name)
        elif not isinstance(value, list):
            yield name, math.nan if value is None else value
