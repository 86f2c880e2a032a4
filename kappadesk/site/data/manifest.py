"""A project's judges and their versions, as an export describes them and as an import meets them."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from annotate.data import portable
from annotate.data.review import add_once
from annotate.data.session import Session, check_names
from annotate.data.summary import RowError
from annotate.models import Criterion
from judges.models import AcceptanceRecord, Judge, JudgeVersion, SealedAccess, Snapshot
from judges.models.judges import RECORDED
from kappadesk.formats.merging import judge_on_another_criterion
from kappadesk.formats.records import VerdictRecord

# An endpoint belongs to an installation, and holds a key: it never travels.
VERSION, ACCEPTANCE = (
    tuple(field.name for field in model._meta.concrete_fields if not field.is_relation and not field.primary_key)
    for model in (JudgeVersion, AcceptanceRecord)
)
JUDGE = ("removed", "tuning_since", "errors_shown")
ACCESS = ("result", "time")
CAUSE = ("kind", "note", "time")
SNAPSHOT = ("name", "report", "created")
USAGE = {
    "input_tokens": None,
    "output_tokens": None,
    "cost": None,
    "latency_ms": None,
    "reported_model": "",
    "inputs_hash": "",
    "raw": "",
}
SAID = ("status", "value", "score", "confidence", "reason")
_DEFINITION = ("evaluator", "revision", "model", "prompt", "guidelines", "examples", "settings", "fitted")


class Manifest:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.judges = {judge.name: judge for judge in session.project.judges.select_related("current")}
        stored = JudgeVersion.objects.filter(judge__project=session.project)
        self.versions = {(version.judge_id, version.number): version for version in stored}
        self._identified: dict[tuple[str, str], tuple[str, Criterion]] = {}  # by a verdict's judge and criterion
        self.described: set[int] = set()  # versions that a header describes
        self._current_is_fixed = {judge.pk for judge in self.judges.values()}  # stored, or named by a header

    def identify(self, verdict: VerdictRecord) -> tuple[str, Criterion]:
        """The name and the criterion of the verdict's judge."""
        if known := self._identified.get((verdict.judge, verdict.criterion)):
            return known
        session, name = self.session, verdict.judge
        check_names(name)
        named = session.criterion(verdict.criterion) if verdict.criterion else None
        judge = self.judges.get(name)
        if judge and named and judge.criterion_id != named.pk:
            name = judge_on_another_criterion(name, named.name)
            judge = self.judges.get(name)
        if not judge:
            return name, named or session.criteria.get(name.casefold()) or session.criterion("")
        criterion = next(found for found in session.criteria.values() if found.pk == judge.criterion_id)
        return self._identified.setdefault((verdict.judge, verdict.criterion), (name, criterion))

    def find(self, name: str, number: int | None) -> JudgeVersion | None:
        judge = self.judges.get(name)
        if judge is None:
            return None
        return self.versions.get((judge.pk, number)) if number else judge.current

    def version_for(self, verdict: VerdictRecord) -> JudgeVersion:
        name, criterion = self.identify(verdict)
        if found := self.find(name, verdict.version):
            return found
        judge = self._judge(name, criterion)
        version = self._version(judge, {"number": verdict.version or 1, "evaluator": RECORDED})
        if judge.pk not in self._current_is_fixed and (judge.current is None or judge.current.number < version.number):
            self._make_current(judge, version)
        return version

    def _judge(self, name: str, criterion: Criterion, **fields: Any) -> Judge:
        if name not in self.judges:
            owners = {"project": self.session.project, "batch": self.session.batch, "criterion_id": criterion.pk}
            self.judges[name] = Judge.objects.create(name=name, **owners, **fields)
        return self.judges[name]

    def _version(self, judge: Judge, fields: dict[str, Any]) -> JudgeVersion:
        version = JudgeVersion.objects.create(judge=judge, batch=self.session.batch, **fields)
        self.versions[judge.pk, version.number] = version
        return version

    def _make_current(self, judge: Judge, version: JudgeVersion | None) -> None:
        judge.current = version
        Judge.including_hidden.filter(pk=judge.pk).update(current=version)

    def read_header(self, header: Mapping[str, Any]) -> None:
        for entry in portable.entries(header, "judges"):
            self._read_judge(entry)
        for entry in portable.entries(header, "snapshots"):
            fields = portable.typed(Snapshot, entry, SNAPSHOT)
            if fields.keys() != set(SNAPSHOT) or not isinstance(fields["report"], dict):
                raise RowError(_("a saved report needs a name, a report and a time"))
            add_once(self.session, Snapshot, {"report": fields.pop("report")}, project=self.session.project, **fields)

    def _read_judge(self, entry: dict[str, Any]) -> None:
        name = portable.name_in(entry, "name")
        check_names(name)
        criterion = self.session.criterion(str(entry.get("criterion") or ""))
        judge = self._judge(name, criterion, **portable.typed(Judge, entry, JUDGE))
        if judge.criterion_id != criterion.pk:
            raise _another_judge(name)
        for described in portable.entries(entry, "versions"):
            self._read_version(judge, described)
        if judge.pk not in self._current_is_fixed:
            self._current_is_fixed.add(judge.pk)
            self._make_current(judge, self.numbered(judge, entry.get("current")))
        for access in portable.entries(entry, "sealed_looks"):
            fields = portable.typed(SealedAccess, access, ACCESS)
            identity = {"judge": judge, "version": self.numbered(judge, access.get("version")), "answer": None}
            identity |= {"time": fields["time"]} if "time" in fields else {}
            add_once(self.session, SealedAccess, fields, project=self.session.project, **identity)

    def _read_version(self, judge: Judge, described: dict[str, Any]) -> None:
        fields = {"number": 1, "evaluator": RECORDED} | portable.typed(JudgeVersion, described, VERSION)
        version = self.numbered(judge, fields["number"])
        if version is None:
            version = self._version(judge, fields | {"parent": self.numbered(judge, described.get("parent"))})
        elif any(getattr(version, name) != fields[name] for name in _DEFINITION if name in fields):
            raise _another_judge(judge.name)
        for entry in portable.entries(described, "acceptances"):
            record = portable.typed(AcceptanceRecord, entry, ACCEPTANCE)
            if "time" not in record:
                raise RowError(_("a record of auto-accept needs a time"))
            add_once(self.session, AcceptanceRecord, record, version=version, time=record["time"])
        self.described.add(version.pk)
        self.session.provenance.uses(JudgeVersion, version.pk)

    def numbered(self, judge: Judge, number: Any) -> JudgeVersion | None:
        return self.versions.get((judge.pk, number)) if type(number) is int else None


def _another_judge(name: str) -> RowError:
    return RowError(_("the project already has a different judge named “%(name)s”. Use a new project") % {"name": name})
