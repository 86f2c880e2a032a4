"""One file, from its bytes to rows: container, then format, then the fields of its columns."""

from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path

from kappadesk.errors import InputError
from kappadesk.formats import cells
from kappadesk.formats.advice import advice
from kappadesk.formats.containers import open_container
from kappadesk.formats.containers.base import Container, Entry
from kappadesk.formats.containers.file import File
from kappadesk.formats.containers.json_document import JsonDocument
from kappadesk.formats.containers.json_lines import JsonLines
from kappadesk.formats.fields import IGNORE, LABELS, VERDICTS, WINNERS, Field, parse_field
from kappadesk.formats.filtered_exports import with_rubric
from kappadesk.formats.mapping import ColumnMapping
from kappadesk.formats.native import build_row
from kappadesk.formats.notices import Warn, ignore_warning, sentence
from kappadesk.formats.options import ReadOptions
from kappadesk.formats.records import InvalidRow, Row
from kappadesk.formats.scores import unknown_scale
from kappadesk.formats.tags import has_lost_tags, leave_unchecked
from kappadesk.formats.tools import find_format, find_parser
from kappadesk.formats.tools.base import Cells, Format
from kappadesk.formats.tools.parsed import Parsed, failures_of
from kappadesk.text.language import gettext as _

SAMPLE_ROWS = 200
SAMPLE_BYTES = 4 * 2**20


def _open(file: File, options: ReadOptions) -> Container:
    parser = find_parser(file, options.format)
    return Parsed(file, parser) if parser else open_container(file, options)


class Source:
    def __init__(self, path: Path | Container, options: ReadOptions, warn: Warn) -> None:
        self.container = path if isinstance(path, Container) else _open(File(path), options)
        self.file, self.warn, self.options = self.container.file, warn, options
        self.name = self.file.name
        self.entries, self.first_invalid = self._sample()
        parser = self.container.parser if isinstance(self.container, Parsed) else None
        self.format = parser or find_format(self.entries, options.format)
        with failures_of(self.format, self.name):
            adapter = self.format(self.entries, ignore_warning, options.criteria, options)
            adapted = [self._adapted(adapter, entry) for entry in self.entries]
        self.sample = [row for rows in adapted if isinstance(rows, list) for row in rows]
        self.first_invalid = self.first_invalid or next((row for row in adapted if isinstance(row, InvalidRow)), None)
        known = {header: parse_field(field) for header, field in adapter.fields.items()}
        self.mapping = ColumnMapping(self.name, self.sample, known, options, warn)
        self.file.position = 0

    def _sample(self) -> tuple[list[Entry], InvalidRow | None]:
        sample, invalid = [], None
        with closing(self.container.entries(ignore_warning)) as entries:
            for number, entry in enumerate(entries, 1):
                if isinstance(entry, InvalidRow):
                    invalid = invalid or entry
                else:
                    sample.append(entry)
                if number >= (SAMPLE_ROWS if sample else 50 * SAMPLE_ROWS):
                    break
                if sample and self.file.unpacked > SAMPLE_BYTES:
                    break
        return sample, invalid

    @property
    def title(self) -> str:
        return self.container.kind if self.format is Format else f"{self.format.title} ({self.container.kind})"

    @property
    def has_questions(self) -> bool:
        return any(field.kind == "question" for field in self.mapping.fields.values())

    @property
    def has_grades(self) -> bool:
        graded = (*LABELS, *VERDICTS, *WINNERS, "labels", "verdicts", "preferences")
        return any(field.kind in graded for field in self.mapping.fields.values())

    @property
    def ignored_columns(self) -> list[str]:
        return [header for header, field in self.mapping.fields.items() if field == IGNORE]

    @property
    def tag_columns(self) -> dict[str, Field]:
        return {header: field for header, field in self.mapping.fields.items() if field.kind == "tags"}

    def can_carry_tags(self) -> bool:
        """Whether it has a column or a key for failure tags. A key can first appear on any row, so this reads ahead."""
        has_keys = isinstance(self.container, JsonLines | JsonDocument)
        if self.tag_columns or not (has_keys or any(each.kind == "labels" for each in self.mapping.fields.values())):
            return bool(self.tag_columns)
        ahead = Source(self.container, self.options, ignore_warning)
        with closing(ahead.rows()) as rows:
            found = any(label.has_tags_key for row in rows if isinstance(row, Row) for label in row.labels)
        self.file.position = 0
        return found or bool(ahead.tag_columns)

    def check(self) -> None:
        """Raises InputError where the file cannot be read as meant without the user's help."""
        if not self.sample:
            invalid = self.first_invalid
            raise InputError(
                sentence(invalid.where, invalid.problem)
                if invalid
                else _("%(file)s has no rows.") % {"file": self.name}
            )
        self.mapping.check()

    def rows(self) -> Generator[Row | InvalidRow, None, None]:
        blanks = 0
        with closing(self._rows()) as rows:
            is_json = isinstance(self.container, JsonLines | JsonDocument)
            for row in with_rubric(rows, self.name, self.options.criteria, self.warn) if is_json else rows:
                if isinstance(row, InvalidRow):
                    if row.off_scale:
                        raise unknown_scale(row)
                elif row.answer is not None and not row.answer.strip():
                    self.mapping.options_that_matter.add("blank_unanswered")
                    blanks += row.wave is None or self.options.blank_unanswered  # an export means its blank answers
                    if self.options.blank_unanswered:
                        self._drop_answer(row)
                yield row
        if blanks:
            self.warn(self.name, self._about_blanks() % {"count": f"{blanks:,}"})
        for doubt in self.mapping.scale.doubts() if self.mapping.scale else ():
            self.warn(self.name, doubt)

    def _drop_answer(self, row: Row) -> None:
        if row.labels or any(verdict.status == "scored" for verdict in row.verdicts):
            self.warn(row.where, _("the answer is blank, so its labels and verdicts were left out with it"))
        row.answer, row.contexts, row.labels, row.verdicts, row.skips = None, [], [], [], []

    def _about_blanks(self) -> str:
        if self.options.blank_unanswered:
            return _("blank answers read as not answered: %(count)s")
        kept = _("blank answers kept as empty answers, which count in a score: %(count)s")
        way = advice(command="add --blank-unanswered", upload=_("say so in the preview"))
        return _("%(kept)s. If the system was not asked, %(way)s") % {"kept": kept, "way": way}

    def _rows(self) -> Generator[Row | InvalidRow, None, None]:
        encoding = self.container.encoding
        if encoding.example:
            way = advice(command="--encoding changes", upload=_("the file settings change"))
            self.warn(
                self.name,
                _("it was read as %(encoding)s, as in “%(example)s”; %(way)s that")
                % {"encoding": encoding.name, "example": encoding.example, "way": way},
            )
        adapter, mapped = self.format(self.entries, self.warn, self.options.criteria, self.options), self.mapping.rows
        plain = self.format is Format
        with closing(self.container.entries(self.warn)) as entries, failures_of(self.format, self.name):
            for entry in entries:
                if plain and type(entry) is Entry and entry.envelope is None and self.mapping.is_native(entry.cells):
                    yield build_row(
                        self.mapping.drop_unreadable_guesses(entry.where, entry.cells), entry.where, self.warn
                    )
                    continue
                rows = entry if isinstance(entry, InvalidRow) else self._adapted(adapter, entry)
                if isinstance(rows, InvalidRow):
                    yield rows
                    continue
                for row in rows:
                    built = mapped(entry.where, row)
                    self._check_tags(entry.where, row, built)
                    yield from built
        self.file.position = self.file.size

    def _check_tags(self, where: str, line: Cells, built: Sequence[Row | InvalidRow]) -> None:
        if columns := self.tag_columns:
            rows = [each for each in built if isinstance(each, Row)]
            for row in rows:  # a column can be about one system's labels, or one person's
                people = {each.name for each in columns.values() if each.system in ("", row.system)}
                leave_unchecked(label for label in row.labels if people.isdisjoint(("", label.annotator)))
            if len(rows) == len(built) and any(has_lost_tags(line.get(header), rows) for header in columns):
                self.warn(where, _("the row has failure tags but no label for them, so they were left out"))

    def _adapted(self, adapter: Format, entry: Entry) -> list[Cells] | InvalidRow:
        try:
            return list(adapter.rows(entry))
        except cells.CellError as error:
            return InvalidRow(entry.where, str(error))
        except KeyError as error:
            return InvalidRow(
                entry.where,
                _("the key %(error)s is missing, which %(title)s files have")
                % {"error": error, "title": adapter.title},
            )
        except (TypeError, AttributeError, IndexError, ValueError) as error:  # any value can stand anywhere in JSON
            return InvalidRow(
                entry.where,
                _("this does not have the shape that %(title)s files have (%(error)s)")
                % {"title": adapter.title, "error": error},
            )
