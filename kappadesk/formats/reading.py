"""Files in, rows out. Nothing here knows the database; `annotate.data` takes it from there."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from kappadesk.errors import InputError
from kappadesk.formats import cells
from kappadesk.formats.advice import advice
from kappadesk.formats.containers.base import Container
from kappadesk.formats.fields import Field
from kappadesk.formats.mapping import chosen_fields
from kappadesk.formats.notices import Notices
from kappadesk.formats.options import ReadOptions, ValueMap
from kappadesk.formats.previews import Preview, preview
from kappadesk.formats.records import InvalidRow, Row
from kappadesk.formats.source import Source
from kappadesk.formats.tags import leave_unchecked
from kappadesk.text.language import gettext as _

__all__ = ["Preview", "ReadOptions", "Reading", "preview", "read_files"]


class Reading:
    """The rows of some files, read as they are asked for. Warnings and ignored columns are complete at the end."""

    def __init__(self, paths: Iterable[Path | str | Container], options: ReadOptions) -> None:
        self._options, self._notices = options, Notices()
        sources = [Source(Path(each) if isinstance(each, str) else each, options, self._notices.warn) for each in paths]
        self._sources = sorted(sources, key=lambda source: not source.has_questions)
        self._check_columns()
        for source in sources:
            source.check()
        _check_runs(sources)

    def _check_columns(self) -> None:
        headers = list(dict.fromkeys(header for source in self._sources for header in source.mapping.fields))
        taken: dict[str, Field] = {}
        for field, header in self._options.columns:
            chosen = chosen_fields(ReadOptions(columns=[(field, header)]), headers)
            for name, its in chosen.items():
                if taken.setdefault(name, its) != its:
                    raise InputError(
                        _("The column “%(name)s” cannot be both %(taken)s and %(its)s.")
                        % {"name": name, "taken": taken[name], "its": its}
                    )
            if headers and not chosen:
                names = ", ".join(source.name for source in self._sources)
                raise InputError(
                    _("There is no column “%(header)s” in %(names)s. There are: %(columns)s.")
                    % {"header": header, "names": names, "columns": ", ".join(headers[:40])}
                )

    def __iter__(self) -> Iterator[Row | InvalidRow]:
        values = ValueMap(self._options.values, self._notices.warn)
        tagged = [each for each in self._sources if len(self._sources) > 1 and each.can_carry_tags()]
        for number, source in enumerate(self._sources):
            lacks_tags, has_labels = bool(tagged) and source not in tagged, False
            for row in source.rows():
                if isinstance(row, Row):
                    row.file = number
                    if self._options.values:
                        values.apply(row)
                    if lacks_tags and row.labels:
                        leave_unchecked(row.labels)
                        has_labels = True
                yield row
            if has_labels:
                message = _("it has no column or key for failure tags, so its labels are unknown for every tag")
                self._notices.warn(source.name, message)

    @property
    def formats(self) -> dict[str, str]:
        """By file name, such as "TSV" or "Label Studio (JSON)"."""
        return {source.name: source.title for source in self._sources}

    @property
    def warnings(self) -> list[str]:
        return self._notices.sentences()

    @property
    def ignored_columns(self) -> list[str]:
        return list(dict.fromkeys(header for source in self._sources for header in source.ignored_columns))

    @property
    def share_read(self) -> float:
        """From 0 to 1, by bytes."""
        total = sum(source.file.size for source in self._sources)
        return sum(source.file.position for source in self._sources) / total if total else 1.0


def _check_runs(sources: list[Source]) -> None:
    """Two runs of one model, as with two retrievers, would be averaged as one system."""
    first: dict[tuple[str, ...], tuple[Source, str]] = {}
    for source in (source for source in sources if source.format.one_run):
        for row in source.sample:
            answer = cells.text([row.get("output", row.get("answer")), row.get("contexts")])
            about = tuple(cells.text(row.get(key)) for key in ("system", "model", "id", "question"))
            other, theirs = first.setdefault(about, (source, answer))
            if other is not source and theirs != answer and row.get("model"):
                way = advice(
                    command="Import them one at a time, each with its own --system NAME",
                    upload=_("Upload them one at a time, and give each its own system name"),
                )
                message = _("%(first)s and %(second)s are two runs of “%(model)s”, and would be one system. %(way)s.")
                raise InputError(
                    message % {"first": other.name, "second": source.name, "model": row["model"], "way": way}
                )


def read_files(paths: Iterable[Path | str | Container], options: ReadOptions | None = None) -> Reading:
    """Recognises each file by its content. Files that name their questions only by id are read last.

    A fault in one row is an InvalidRow. A fault in a whole file is an InputError: raised here if the file's start
    shows it, and otherwise while reading.
    """
    return Reading(paths, options or ReadOptions())
