"""What a person needs to see before an import, to correct what was guessed."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from kappadesk.errors import InputError
from kappadesk.formats import cells
from kappadesk.formats.fields import Field, parse_field
from kappadesk.formats.notices import Notices, Warn, sentence
from kappadesk.formats.occurrences import Occurrences
from kappadesk.formats.options import ReadOptions, ValueMap
from kappadesk.formats.records import InvalidRow, Row
from kappadesk.formats.source import Source
from kappadesk.formats.tools.chat_log import ChatLog
from kappadesk.identity import answer_digest, question_digest

READ_BYTES = 32 * 2**20  # unless all rows are asked for, and labels or verdicts have turned up
SHOWN_ROWS = 5
SHOWN_CELLS = 3
SHOWN_CHARACTERS = 160
SHOWN_PROBLEMS = 10
SHOWN_VALUES = 50
SPECIAL_OPTIONS = ("scale", "bar_is_text", "blank_unanswered", "every_turn")


@dataclass
class Column:
    header: str
    field: str  # as `--column` spells it; "ignore" for a column that is left out
    samples: list[str]

    @property
    def meaning(self) -> Field:
        return parse_field(self.field)


@dataclass
class Value:
    value: str  # as the file spells it
    criterion: str  # empty: the project's first
    labels: int
    verdicts: int
    becomes: str  # after `ReadOptions.values`
    winner: bool = False  # it says which of two answers is better, in a way that needs a mapping


@dataclass
class FilePreview:
    name: str
    format: str = ""  # a key of FORMATS
    title: str = ""  # such as "TSV" or "Label Studio (JSON)"
    encoding: str = ""  # empty for workbooks and Parquet
    encoding_certain: bool = True  # Unicode, or named by the user
    delimiter: str = ""
    header_row: int | None = None
    sheet: str = ""
    sheets: list[str] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)  # the first few
    rows_read: int = 0
    rows_in_file: int = 0  # fewer, where a row of a table holds the answers of several systems
    complete: bool = False  # the counts cover the whole file
    invalid: list[InvalidRow] = field(default_factory=list)  # the first few
    invalid_count: int = 0
    error: str = ""  # why the file cannot be imported with these options


@dataclass
class Preview:
    files: list[FilePreview]
    values: list[Value]  # the most frequent first
    warnings: list[str]
    unit: str = ""  # these three as in an import's summary, for the rows that were read
    merged: int = 0
    requests: int = 0
    options_that_matter: set[str] = field(default_factory=set)  # those of SPECIAL_OPTIONS that are worth offering

    @property
    def problems(self) -> list[str]:
        errors = [file.error for file in self.files if file.error]
        return errors + [sentence(row.where, row.problem) for file in self.files for row in file.invalid]


def preview(paths: Iterable[Path | str], options: ReadOptions | None = None, most_rows: int | None = None) -> Preview:
    """Reads each file for its columns and label values. What is wrong with one is reported, not raised."""
    options, notices = options or ReadOptions(), Notices()
    mapped, labels, verdicts = ValueMap(options.values), Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    files, matter = [], {name for name in SPECIAL_OPTIONS if getattr(options, name)}
    winners = Counter[str]()
    with closing(Occurrences()) as occurrences:
        for number, path in enumerate(map(Path, paths)):
            files.append(file := FilePreview(path.name))
            for row in _valid_rows(file, path, options, notices.warn, most_rows, matter, winners):
                if row.answer is not None:
                    row.file = number
                    answer = question_digest(row.id, row.question, row.history), answer_digest(row.answer, row.contexts)
                    occurrences.add([(hash(answer), hash(row.system), row, True)])
                labels.update((label.criterion, label.value) for label in row.labels)
                verdicts.update((verdict.criterion, verdict.value) for verdict in row.verdicts if verdict.value)
                if len(file.rows) < SHOWN_ROWS:
                    file.rows.append(mapped.apply(row))
        repeats = list(occurrences.counts())
    requests = sum(sum(count.requests.values()) for count in repeats)
    has_answers = any(row.answer is not None for file in files for row in file.rows)
    unit = "requests" if requests else "questions" if has_answers else ""
    values = [
        Value(value, criterion, labels[criterion, value], verdicts[criterion, value], mapped.ours(value))
        for (criterion, value), _ in (labels + verdicts).most_common(SHOWN_VALUES)
    ]
    values += [Value(said, "", n, 0, mapped.ours(said), True) for said, n in winners.most_common(SHOWN_VALUES)]
    merged = sum(count.merged for count in repeats)
    return Preview(files, values, notices.sentences(), unit, merged, requests, matter)


def _valid_rows(
    result: FilePreview,
    path: Path,
    options: ReadOptions,
    warn: Warn,
    most_rows: int | None,
    matter: set[str],
    winners: Counter[str],
) -> Iterator[Row]:
    """Yields the valid rows of a file, and records its settings and problems in `result`."""
    source, last = None, None
    try:
        source = Source(path, options, warn)
        _describe(source, result)
        source.check()
        with closing(source.rows()) as rows:
            for row in rows:
                is_long = source.file.unpacked > READ_BYTES and (most_rows is not None or not source.has_grades)
                if result.rows_read == most_rows or (result.rows_read and is_long):
                    break
                result.rows_read += 1
                result.rows_in_file += row.where != last or not result.header_row
                last = row.where
                if isinstance(row, InvalidRow):
                    result.invalid_count += 1
                    result.invalid = [*result.invalid, row][:SHOWN_PROBLEMS]
                else:
                    if row.history and source.format is ChatLog:
                        matter.add("every_turn")
                    yield row
            else:
                result.complete = True
        result.columns = _columns(source)
    except InputError as error:
        result.error = str(error)
    matter.update(source.mapping.options_that_matter if source else ())
    winners.update(source.mapping.unusual_winners if source else ())


def _describe(source: Source, result: FilePreview) -> None:
    container = source.container
    result.format, result.title = source.format.key, source.title
    result.encoding, result.encoding_certain = container.encoding.name, not container.encoding.example
    result.delimiter, result.header_row = container.delimiter, container.header_row
    result.sheet, result.sheets = container.sheet, list(container.sheets)
    result.columns = _columns(source)


def _columns(source: Source) -> list[Column]:
    columns = []
    for header, chosen in source.mapping.fields.items():
        filled = (row[header] for row in source.mapping.sample if not cells.is_blank(row.get(header)))
        samples = dict.fromkeys(cells.shown(value, SHOWN_CHARACTERS)[1:-1] for value in filled if value != [])
        columns.append(Column(header, str(chosen), list(samples)[:SHOWN_CELLS]))
    return columns
