"""Turns the cells of a file's rows into native rows, by the field of each column."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from kappadesk.errors import InputError
from kappadesk.formats import cells, limits
from kappadesk.formats.advice import advice
from kappadesk.formats.cells import Cells
from kappadesk.formats.fields import (
    IGNORE,
    JOINED,
    LABEL_DETAILS,
    LABELS,
    LISTS,
    VERDICT_DETAILS,
    VERDICTS,
    WINNERS,
    Field,
    parse_field,
)
from kappadesk.formats.guessing import Guess
from kappadesk.formats.headers import names_a_person, same_name, squeezed
from kappadesk.formats.native import ROW_KEYS, TRAFFIC_READERS, build_row, listed_records
from kappadesk.formats.notices import Warn
from kappadesk.formats.options import ReadOptions
from kappadesk.formats.pair_tables import PairTable
from kappadesk.formats.records import InvalidRow, LabelRecord, Row
from kappadesk.formats.scores import ScoreScale
from kappadesk.text.language import gettext as _

UNNAMED_ANNOTATOR = "imported"
ADJUDICATOR = "adjudication"
NOT_A_LABEL = {"nan", "#n/a"}  # how pandas and spreadsheets spell a gap
ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d")  # how a spreadsheet saves a long number
POINTED = re.compile(r"[1-9]\d{0,2}\.\d{3}")


def chosen_fields(options: ReadOptions, headers: Sequence[str]) -> dict[str, Field]:
    """The user's choices for these headers. Several columns of one kind are told apart by their headers."""
    chosen = {}
    for spelling, wanted in options.columns:
        field = parse_field(spelling)
        if field.system and (whole := f"{field.criterion}@{field.system}") in options.criteria:  # such as recall@5
            field = field._replace(criterion=whole, system="")
        if header := wanted if wanted in headers else same_name(wanted, headers):
            chosen[header] = field
    counts = Counter(chosen.values())
    for header, field in chosen.items():
        if counts[field] > 1 and field == Field("answer"):
            chosen[header] = field._replace(system=header)
        elif counts[field] > 1 and not field.name and field.kind in ("label", *VERDICTS, *WINNERS):
            chosen[header] = field._replace(name=header)
    return chosen


def _with_system(field: Field, systems: Sequence[str]) -> Field:
    """`label:v2` is about the system v2, where a column has its answers."""
    if field.name and field.name in systems and not field.system and field.kind not in ("meta", *WINNERS):
        return field._replace(name="", system=field.name)
    return field


class ColumnMapping:
    def __init__(
        self, name: str, sample: Sequence[Cells], known: dict[str, Field], options: ReadOptions, warn: Warn
    ) -> None:
        """`known` holds an adapter's fields, which give way to the user's."""
        self.name, self.sample, self.known, self.options, self.warn = name, list(sample), known, options, warn
        self.fields: dict[str, Field] = {}
        self.scale = ScoreScale(*options.scale) if options.scale else None
        self.options_that_matter: set[str] = set()  # names in ReadOptions, as far as the file has been read
        self.unusual_winners = Counter[str]()  # likewise
        self._plan()

    def _plan(self) -> None:
        headers = list(dict.fromkeys(header for row in self.sample for header in row))
        if len(headers) > limits.COLUMNS:
            raise InputError(
                _("%(file)s has more columns than the limit of %(limit)s.")
                % {"file": self.name, "limit": f"{limits.COLUMNS:,}"}
            )
        chosen = chosen_fields(self.options, headers)
        single = {field for field in chosen.values() if field.kind not in LISTS} - {IGNORE}
        known = {header: field for header, field in self.known.items() if header in headers and field not in single}
        guess = Guess(self.sample, known | chosen | self.fields, self.options)
        for remark in guess.remarks:
            self.warn(self.name, remark)
        answering = [field.system for field in guess.fields.values() if field.kind == "answer"]
        self.fields = {header: _with_system(field, answering) for header, field in guess.fields.items()}
        if any(field.kind in (*VERDICTS, "verdicts") for field in self.fields.values()):
            self.options_that_matter.add("scale")
        self._check_ids()
        self._check_points()
        used = [(header, field) for header, field in self.fields.items() if field != IGNORE]
        self._native = {header for header, field in used if header in ROW_KEYS and field == Field(header)}
        # In a table, these two may hold plain text, which `_Layout` makes sense of.
        self._native -= {key for key in ("references", "meta") for row in self.sample if type(row.get(key)) is str}
        self._guessed = [
            (header, field.kind) for header, field in used if field.kind in TRAFFIC_READERS and header not in chosen
        ]
        self.systems = list(dict.fromkeys(answering or (field.system for _, field in used if field.system)))
        self._pairs = PairTable(self.fields, chosen, self.sample, self.options, self.warn, self.unusual_winners)
        self._layouts = {system: _Layout(self, used, system) for system in self.systems or [""]}

    def _check_ids(self) -> None:
        """Ids that number the rows would part the answers to one question, and make intervals too narrow."""
        headers = {field.kind: header for header, field in self.fields.items()}
        if "id" in headers and any(ROUNDED.fullmatch(cells.text(row.get(headers["id"]))) for row in self.sample):
            self.warn(
                self.name,
                _("a spreadsheet seems to have rounded ids in “%(header)s”; format it as text")
                % {"header": headers["id"]},
            )
        if "id" not in headers or "question" not in headers or "history" in headers:
            return
        pairs = {(cells.text(row.get(headers["id"])), cells.text(row.get(headers["question"]))) for row in self.sample}
        asked = [question for _, question in pairs if question]
        if len(set(asked)) < (1 if "asked_at" in headers else 0.75) * len(asked):
            way = advice(command=f"add --column ignore={headers['id']}", upload=_("leave it out"))
            self.warn(
                self.name,
                _(
                    "the same question has several ids, and counts as several questions; if “%(header)s” only "
                    "numbers the rows, %(way)s"
                )
                % {"header": headers["id"], "way": way},
            )

    def _check_points(self) -> None:
        """12.000 is twelve thousand where people write decimal commas."""
        columns = {
            header: [cell.strip() for row in self.sample if type(cell := row.get(header)) is str]
            for header, field in self.fields.items()
            if field.kind in ("latency_ms", "seconds", "score", "confidence")
        }
        commas = any("," in cell for column in columns.values() for cell in column)
        for header, column in columns.items():
            doubtful = [cell for cell in column if POINTED.fullmatch(cell)]
            beside_whole = len(doubtful) == sum("." in cell for cell in column) and any(map(str.isdigit, column))
            if doubtful and (commas or beside_whole):
                message = _(
                    "the point in “%(first)s” under “%(header)s” was read as a decimal point, not as thousands"
                ) % {"first": doubtful[0], "header": header}
                self.warn(self.name, message)

    def check(self) -> None:
        """Raises InputError where no row could be read as meant."""
        kinds = {field.kind for field in self.fields.values()}
        if "question" not in kinds and not ("id" in kinds and kinds & {"answer", "pair", *LABELS, *VERDICTS, *LISTS}):
            found = ", ".join(cells.shown(header, 30) for header in list(self.fields)[:20]) or "none"
            way = advice(command="Name the right one with --column question=HEADER", upload=_("Choose the right one"))
            raise InputError(
                _("%(file)s has no column of questions. Its columns are %(found)s. %(way)s.")
                % {"file": self.name, "found": found, "way": way}
            )
        for header, field in self.fields.items():
            if field.system and field.system not in self.systems:
                message = _(
                    "%(file)s: “%(header)s” is about the system “%(system)s”, but no column is named as its answers."
                )
                raise InputError(message % {"file": self.name, "header": header, "system": field.system})
            graded = field.kind in (*LABELS, *VERDICTS, *LISTS, "tags")
            if len(self.systems) > 1 and graded and not field.system and (field.name or "" not in self.systems):
                way = advice(
                    command=f'Say so with --column "{field._replace(system="SYSTEM")}={header}", '
                    "or leave it out with --column ignore=HEADER",
                    upload=_("Choose its system, or leave it out"),
                )
                raise InputError(
                    _(
                        "%(file)s has answers of several systems, so it is unclear which one “%(header)s” is "
                        "about. %(way)s."
                    )
                    % {"file": self.name, "header": header, "way": way}
                )
        for field, count in Counter(self.fields.values()).items():
            headers = [header for header, theirs in self.fields.items() if theirs == field]
            single = count > 1 and field.kind not in (*JOINED, *LISTS, "label", "meta", "ignore")
            if single and any(sum(header in row for header in headers) > 1 for row in self.sample):
                raise InputError(
                    _("%(file)s: only one of “%(first)s” and “%(second)s” can be the %(field)s.")
                    % {"file": self.name, "first": headers[0], "second": headers[1], "field": field}
                )
        self._pairs.check(self.name, self.systems)
        for layout in self._layouts.values():
            self._check_annotators(layout.labels)

    def _check_annotators(self, columns: list[tuple[str, Field]]) -> None:
        """Two columns under one name would be one person's label and its correction, and the first would be lost."""
        first_criterion = self.options.criteria[0] if self.options.criteria else ""
        taken: dict[tuple[str, str, str], str] = {}
        for header, field in columns:
            annotator = field.name or self.options.annotator or UNNAMED_ANNOTATOR
            other = taken.setdefault((field.kind, annotator, (field.criterion or first_criterion).casefold()), header)
            if other != header and any(header in row and other in row for row in self.sample):
                way = advice(
                    command="Name each annotator, as in --column label:NAME=HEADER",
                    upload=_("Give each its own annotator"),
                )
                message = _("%(file)s: “%(first)s” and “%(second)s” would be one person's labels. %(way)s.")
                raise InputError(message % {"file": self.name, "first": other, "second": header, "way": way})

    def is_native(self, row: Cells) -> bool:
        """The row needs no mapping, which is the fast way."""
        return self._native.issuperset(row) and row.get("system") != "" and not self.scale

    def drop_unreadable_guesses(self, where: str, row: Cells) -> Cells:
        """Leaves out the cells that do not fit a guessed conversation, time or count: a guess must not refuse a row.

        The exception is a date under `asked_at` that has two readings, since the row is plainly meant as a request.
        """
        for header, kind in self._guessed:
            try:
                TRAFFIC_READERS[kind](row.get(header))
            except cells.CellError:
                if squeezed(header) != "askedat" or not cells.is_year_last(row[header]):
                    message = _("the cell under “%(header)s” cannot be read as %(kind)s, and was ignored")
                    self.warn(where, message % {"header": header, "kind": kind})
                    row = row | {header: None}
        return row

    def rows(self, where: str, row: Cells) -> Sequence[Row | InvalidRow]:
        if not row.keys() <= self.fields.keys():
            self.sample.append(row)
            self._plan()
            self.check()
        row = self.drop_unreadable_guesses(where, row)
        try:
            if self._pairs:
                layouts = list(self._layouts.values())
                answers = [each.native(row) for each in layouts]
                found = self._pairs.rows(where, row, answers, layouts[0].default_annotator)
                return [build_row(each, where, self.warn) for each in found]
            return [layout.build(where, row) for layout in self._layouts.values()]
        except cells.CellError as error:
            return (InvalidRow(where, str(error)),)


def _bar_separated(header: str, kind: str) -> bool:
    """Under a plural header, a bar may stand between references."""
    return kind == "references" and squeezed(header).endswith("s")


class _Layout:
    """Where one system's row finds its values."""

    def __init__(self, mapping: ColumnMapping, used: list[tuple[str, Field]], system: str) -> None:
        self.system, self.name, self.warn, self.scale = system, mapping.name, mapping.warn, mapping.scale
        self.annotator, self.bar_is_text = mapping.options.annotator, mapping.options.bar_is_text
        self.options_that_matter = mapping.options_that_matter
        # What is said of one system comes last, and so overrules what is said of all.
        used = [each for own in dict.fromkeys(("", system)) for each in used if each[1].system == own]
        content = [(header, field) for header, field in used if field.kind in ROW_KEYS]
        counts = Counter(field.kind for _, field in content)
        # Most columns only need the native row's name for them, which is the fast way.
        self.renamed = {
            header: field.kind
            for header, field in content
            if counts[field.kind] == 1 and field.kind not in (*LISTS, "meta") and not _bar_separated(header, field.kind)
        }
        self.content = [(header, field) for header, field in content if header not in self.renamed]
        self.labels = [(header, field) for header, field in used if field.kind in LABELS]
        self.details: dict[str, list[tuple[str, str]]] = {}
        for header, field in used:
            if field.kind in (*LABEL_DETAILS, *VERDICT_DETAILS):
                self.details.setdefault(field.name, []).append((header, field.kind))
        self.judge_column = any(kind == "judge" for _, kind in self.details.get("", []))
        self.judges: dict[tuple[str, str], list[tuple[str, str]]] = {}
        for header, field in used:
            if field.kind in VERDICTS:
                key = "value" if field.kind == "verdict" else "score"
                self.judges.setdefault((field.name, field.criterion), []).append((header, key))

    def build(self, where: str, row: Cells) -> Row | InvalidRow:
        built = build_row(self.native(row), where, self.warn)
        if self.labels and isinstance(built, Row) and not built.labels:
            about = self._about(row, "", ("annotator", "criterion", "part"))
            if about:  # a line of a long table, whose label is missing
                who = {kind: cells.text(value) for kind, value in about.items()}
                built.blank_labels = (
                    LabelRecord(who.get("annotator", ""), "", who.get("criterion", ""), who.get("part", "")),
                )
        return built

    def native(self, row: Cells) -> Cells:
        data = {kind: value for header, kind in self.renamed.items() if (value := row.get(header)) is not None}
        for header, field in self.content:
            if row.get(header) is not None:
                self._put(data, header, field, row[header])
        if self.system:
            data["system"] = self.system
        if self.labels:
            data["labels"] = data.get("labels", []) + self._labels(row)
        if self.judges:
            for verdict in self._verdicts(row):
                kind, record = self._label_or_verdict(verdict)
                data[kind] = [*data.get(kind, []), record]
        if self.scale and "verdicts" in data:
            data["verdicts"] = [self.scale.applied(verdict) for verdict in data["verdicts"]]
        if data.get("answer") == "" and data.get("system") == "" and not (data.get("labels") or data.get("verdicts")):
            del data["answer"]  # a question that no system has answered
        return data

    def _put(self, data: Cells, header: str, field: Field, value: Any) -> None:
        kind = field.kind
        if kind == "references":
            data[kind] = data.get(kind, []) + self._references(header, value)
        elif kind in JOINED:
            data[kind] = data.get(kind, []) + cells.passage_items(value)
        elif kind in LISTS:
            found = listed_records(value, kind)
            about = {"criterion": field.criterion} if field.criterion else {}
            data[kind] = data.get(kind, []) + [record | about for record in found]
        elif kind != "meta":
            data[kind] = value
        elif not cells.is_blank(value) and value != []:
            found = value if field.name else cells.decoded(value)
            whole = type(found) is dict and not field.name
            data[kind] = data.get(kind, {}) | (found if whole else {field.name or header: value})

    def _references(self, header: str, value: Any) -> list[str]:
        found = cells.texts(value)
        if self.bar_is_text or found != [value]:
            return found
        if " | " in value and "\n" not in value and _bar_separated(header, "references"):
            self.options_that_matter.add("bar_is_text")
            way = advice(command="add --bar-is-text", upload=_("say so in the preview"))
            message = _("“ | ” in “%(header)s” was read as the mark between two references; if it is text, %(way)s")
            self.warn(self.name, message % {"header": header, "way": way})
            return cells.texts(value.split(" | "))
        return found

    def _about(self, row: Cells, name: str, kinds: tuple[str, ...]) -> Cells:
        columns = self.details.get("", []) + self.details.get(name, []) if name else self.details.get("", [])
        return {kind: row[header] for header, kind in columns if kind in kinds and not cells.is_blank(row.get(header))}

    def _labels(self, row: Cells) -> list[Cells]:
        labels = []
        for header, field in self.labels:
            value = row.get(header)
            if cells.is_blank(value) or (type(value) is str and value.strip().casefold() in NOT_A_LABEL):
                continue
            label = self._about(row, field.name, LABEL_DETAILS) | {"value": value}
            if field.criterion:
                label["criterion"] = field.criterion
            if field.kind == "adjudication":
                label |= {"annotator": field.name or ADJUDICATOR, "source": "adjudication"}
            elif field.name:
                label["annotator"] = field.name
            elif "annotator" not in label:
                label["annotator"] = self.annotator or self.default_annotator()
            labels.append(label)
        return labels

    def default_annotator(self) -> str:
        if any(kind == "annotator" for _, kind in self.details.get("", [])):
            return ""  # a gap in that column is an invalid row
        self.warn(
            self.name,
            _("no column names the annotator, so the labels are credited to “%(name)s”") % {"name": UNNAMED_ANNOTATOR},
        )
        return UNNAMED_ANNOTATOR

    def _label_or_verdict(self, verdict: Cells) -> tuple[str, Cells]:
        """A column of judges may name people too. An export's verdicts, which have versions, are what they say."""
        judge = cells.text(verdict.get("judge"))
        if not (self.judge_column and names_a_person(judge) and "value" in verdict and "version" not in verdict):
            return "verdicts", verdict
        self.warn(self.name, _("the verdicts of “%(name)s” were read as a person's labels") % {"name": judge[:80]})
        about = {"criterion": verdict.get("criterion"), "note": verdict.get("reason")}
        return "labels", {"annotator": judge, "value": verdict["value"]} | about

    def _verdicts(self, row: Cells) -> list[Cells]:
        verdicts = []
        for (name, criterion), columns in self.judges.items():
            verdict = self._about(row, name, VERDICT_DETAILS)
            given = {key: row[header] for header, key in columns if not cells.is_blank(row.get(header))}
            if not given and (name or "judge" not in verdict):
                continue
            if name or not self.judge_column:
                verdict["judge"] = name or "imported-judge"
            if "value" not in given and cells.number(given.get("score")) is None:
                verdict.setdefault("status", "failed")
            verdicts.append(verdict | given | ({"criterion": criterion} if criterion else {}))
        return verdicts
