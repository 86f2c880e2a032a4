"""A whole project as a file, made while it is sent. Commands, pages and the API all come through here."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from django.utils.translation import gettext as _

from annotate.accounts import audit
from annotate.data.export_rows import Contents, Data, Page, add_review
from annotate.data.portable import plain
from annotate.data.writing import among
from annotate.db.background import give_way
from annotate.db.project_lock import require_whole
from annotate.models import Project, User
from annotate.web.access import note_verdicts_seen
from judges.models import AcceptanceRecord, Cause, Judge, JudgeVersion, SealedAccess, Verdict, VerdictExposure
from kappadesk.errors import InputError
from kappadesk.formats.writers.parquet import check_parquet, parquet_file
from kappadesk.formats.writers.splits import SPLITS
from kappadesk.formats.writers.table import COLUMNS, Cell, table
from kappadesk.formats.writers.text import csv_file, json_lines
from kappadesk.site.data.analysis import AnalysisTable
from kappadesk.site.data.manifest import ACCEPTANCE, ACCESS, CAUSE, JUDGE, SNAPSHOT, USAGE, VERSION
from kappadesk.site.data.pairs import PairExport

CONTENT_TYPES = {
    "jsonl": "application/x-ndjson; charset=utf-8",
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",  # only the table for analysis
}
SHEET_COLUMNS = 16_384  # Excel's limit
_SAID = ("value", "score", "confidence", "reason", "detail", "before_review")


class Export(ABC):
    """Iterate over it for the file's bytes."""

    def __init__(self, names: list[str], file_format: str) -> None:
        self.name = f"{'-'.join(filter(None, names))}.{file_format}"
        self.content_type = CONTENT_TYPES[file_format]
        self.cut_cells = 0  # too long for a workbook; known at the end
        self._format = file_format

    @abstractmethod
    def __iter__(self) -> Iterator[bytes]: ...

    def _spreadsheet(self, lines: Iterable[list[Cell]], columns: Collection[str]) -> Iterator[bytes]:
        if self._format == "csv":
            return csv_file(lines, columns)
        from kappadesk.formats.writers.workbook import workbook_file  # openpyxl would slow the server's start

        return workbook_file(lines, self._count_cut, columns)

    def _count_cut(self) -> None:
        self.cut_cells += 1


class _AnalysisExport(Export):
    def __init__(self, project: Project, file_format: str, split: str) -> None:
        super().__init__([project.slug, split, "analysis"], file_format)
        self._table = AnalysisTable(project, split)
        if file_format == "xlsx" and len(self._table.types) > SHEET_COLUMNS:
            raise InputError(_("The table has more columns than a workbook can hold. Choose CSV or Parquet."))

    def __iter__(self) -> Iterator[bytes]:
        if self._format == "jsonl":
            return json_lines(self._table)
        if self._format == "parquet":
            return parquet_file(self._table.lines(), self._table.types)
        return self._spreadsheet(self._table.lines(), self._table.types)


class _WholeExport(Export):
    def __init__(self, project: Project, file_format: str, split: str) -> None:
        super().__init__([project.slug, split], file_format)
        self._contents = contents = Contents(project, split)
        self._pairs = PairExport(contents)
        judges = contents.visible(Judge).filter(project=project, criterion__in=list(contents.criteria))
        self._judges = {judge.pk: judge for judge in judges}
        versions = contents.visible(JudgeVersion).filter(judge__in=list(self._judges))
        self._versions = {version.pk: version for version in versions}

    def __iter__(self) -> Iterator[bytes]:
        if self._format == "jsonl":
            return json_lines(self._rows(whole=True))
        current = {judge.name: self._number(judge.current_id) for judge in self._judges.values()}
        return self._spreadsheet(table(self._rows(whole=False), current), COLUMNS)

    def _rows(self, *, whole: bool) -> Iterator[Data]:
        header = self._header() if whole else None
        for page in self._contents.pages():
            if self._judges:
                self._add_verdicts(page)
                self._add_findings(page)
            for row in chain(self._contents.rows(page, with_passages=whole), self._pairs.rows(page)):
                give_way()
                yield row | {"project": header} if header else row
                header = None

    def _header(self) -> Data:
        """Saved reports and a judge's examples tell of other questions, so a split goes without them."""
        contents = self._contents
        snapshots = [] if contents.split else contents.project.snapshots.order_by("id")
        return contents.header() | {
            **self._pairs.header(),
            "judges": [self._describe(judge) for judge in self._judges.values()],
            "snapshots": [plain(snapshot, SNAPSHOT) for snapshot in snapshots],
        }

    def _describe(self, judge: Judge) -> Data:
        withheld: Data = {"examples": []} if self._contents.split else {}
        accesses = self._contents.visible(SealedAccess).filter(judge=judge, answer=None).order_by("id")
        return {
            "name": judge.name,
            "criterion": self._contents.criteria[judge.criterion_id].name,
            **plain(judge, JUDGE),
            "current": self._number(judge.current_id),
            "versions": [
                plain(version, VERSION)
                | {"parent": self._number(version.parent_id)}
                | withheld
                | self._acceptances(version)
                for version in self._versions.values()
                if version.judge_id == judge.pk
            ],
            "sealed_looks": [
                {"version": self._number(access.version_id)} | plain(access, ACCESS) for access in accesses
            ],
        }

    def _acceptances(self, version: JudgeVersion) -> Data:
        records = [] if self._contents.split else self._contents.visible(AcceptanceRecord).filter(version=version)
        described = [plain(record, ACCEPTANCE) for record in sorted(records, key=lambda record: record.time)]
        return {"acceptances": described} if described else {}

    def _number(self, version_id: int | None) -> int | None:
        return self._versions[version_id].number if version_id in self._versions else None

    def _add_verdicts(self, page: Page) -> None:
        stored = self._contents.visible(Verdict).filter(answer_id__in=among(page.answers))
        fields = ("version", "repeat", "answer", "status", *_SAID, *USAGE)
        found = [row for row in stored.values(*fields) if row["version"] in self._versions]
        order = {pk: (version.judge_id, version.number) for pk, version in self._versions.items()}
        for row in sorted(found, key=lambda row: (order[row["version"]], row["repeat"])):
            status, version = row["status"], self._versions[row["version"]]
            if status == Verdict.Status.PENDING:
                if not row["before_review"]:
                    continue
                status = Verdict.Status.STALE  # it is being judged again, and what it said before must not be lost
            judge = self._judges[version.judge_id]
            marks = self._contents.criteria[judge.criterion_id].unit == "span" and "spans" in row["detail"]
            spans = {"spans": row["detail"].pop("spans")} if marks else {}
            data: Data = {"judge": judge.name, "status": status, **_filled(row, _SAID), **spans}
            data |= {"criterion": self._contents.criteria[judge.criterion_id].name}
            data |= {"version": version.number, "repeat": row["repeat"]}
            if usage := _filled(row, USAGE):
                data["usage"] = usage
            page.answers[row["answer"]]["verdicts"].append(data)

    def _add_findings(self, page: Page) -> None:
        contents, ids = self._contents, among(page.answers)
        for cause in contents.visible(Cause).filter(answer_id__in=ids).order_by("judge_id"):
            if judge := self._judges.get(cause.judge_id):
                names = {"judge": judge.name, "annotator": contents.annotator(cause.rater_id)}
                add_review(page.answers[cause.answer_id], "causes", names | plain(cause, CAUSE))
        for access in contents.visible(SealedAccess).filter(answer_id__in=ids).order_by("judge_id"):
            if (judge := self._judges.get(access.judge_id)) and access.answer_id:
                about = {"judge": judge.name, "version": self._number(access.version_id)}
                add_review(page.answers[access.answer_id], "sealed_looks", about | plain(access, ACCESS))
        seen = contents.visible(VerdictExposure).filter(answer_id__in=ids).order_by("rater_id")
        for answer_id, rater_id in seen.values_list("answer", "rater"):
            add_review(page.answers[answer_id], "verdicts_seen", {"annotator": contents.annotator(rater_id)})


def _filled(row: Data, names: Iterable[str]) -> Data:
    return {name: row[name] for name in names if row[name] or row[name] == 0}


def export_project(
    project: Project, file_format: str = "jsonl", *, split: str = "", analysis: bool = False, user: User | None = None
) -> Export:
    """Checks the request and records it in the audit log. The rows are read as the result is iterated.

    `analysis` asks for the table with a row for each answer of a system, which is also what Parquet holds.
    """
    if file_format not in CONTENT_TYPES:
        raise InputError(_("The format must be one of: %(formats)s.") % {"formats": ", ".join(CONTENT_TYPES)})
    if file_format == "parquet":
        check_parquet()
        analysis = True
    _begin(project, user, file_format, split, analysis=analysis)
    return (_AnalysisExport if analysis else _WholeExport)(project, file_format, split)


def analysis_rows(project: Project, *, split: str = "", user: User | None = None) -> Iterator[dict[str, Cell]]:
    """The table for analysis as rows, each with every column. It is recorded as an export."""
    _begin(project, user, "rows", split, analysis=True)
    return iter(AnalysisTable(project, split))


def _begin(project: Project, user: User | None, file_format: str, split: str, *, analysis: bool) -> None:
    if split and split not in SPLITS:
        raise InputError(_("The split must be one of: %(splits)s.") % {"splits": ", ".join(SPLITS)})
    details = {name: value for name, value in (("split", split), ("analysis", analysis)) if value}
    require_whole(project)
    with audit.if_there_is_room(f"an export of {project.slug} by {user or 'the command line'}"):
        audit.record(user, project, "exported", format=file_format, **details)
        if user and (project.judges.exists() or project.pair_judges.exists()):
            note_verdicts_seen(project, user)
