"""A plan in sentences, for the command line, the page and the API alike."""

import hashlib
from collections import Counter
from dataclasses import dataclass

from django.core import signing
from django.utils.translation import gettext as _

from annotate.models import (
    Criterion,
    Flag,
    Gold,
    Label,
    Preference,
    Question,
    ReferenceEdit,
    Request,
    Skip,
    Submission,
    System,
    Tagging,
)
from judges.models import Cause, Judge, JudgeVersion, PairVerdict, Snapshot, Verdict
from kappadesk.site.data.removal.plan import Plan, Table, rows_among
from kappadesk.site.data.wording import counted

FRESH_SECONDS = 60
_COUNTED: dict[str, Table] = {
    "questions": Question,
    "answers": Submission,
    "requests": Request,
    "labels": Label,
    "skips": Skip,
    "verdicts": Verdict,
    "preferences": Preference,
    "pair_verdicts": PairVerdict,
    "gold": Gold,
    "flags": Flag,
    "taggings": Tagging,
    "reference_edits": ReferenceEdit,
    "causes": Cause,
    "judge_versions": JudgeVersion,
    "snapshots": Snapshot,
}


@dataclass
class Outline:
    title: str
    counts: dict[str, int]  # all that goes, by kind
    goes: list[str]
    work: list[str]  # what was done here on those rows, or imported later: it goes only with a manager's yes
    notes: list[str]
    out_of_reach: list[str]
    unfinished: str = ""

    @property
    def token(self) -> str:
        return signing.dumps(self._digest())

    def is_confirmed_by(self, token: str) -> bool:
        """A fresh token also covers what was added since, or a team that is labelling would block the removal."""
        try:
            signing.loads(token, max_age=FRESH_SECONDS)
        except signing.SignatureExpired:
            return bool(signing.loads(token) == self._digest())
        except signing.BadSignature:
            return False
        return True

    def _digest(self) -> str:
        return hashlib.sha256(repr((self.goes, self.work)).encode()).hexdigest()

    @property
    def result(self) -> str:
        if gone := counted(Counter(self.counts)):
            return _("Done. Removed: %(counts)s.") % {"counts": gone}
        return _("Done.")


def outline(plan: Plan) -> Outline:
    by_batch: dict[int | None, Counter[str]] = {}
    made_here = {}
    for kind, table in _COUNTED.items():
        owners, changes = plan.doomed[table], plan.changes[table]
        owners = owners | {pk: changes[pk].get("batch_id", owners[pk]) for pk in changes.keys() & owners.keys()}
        if table == Label:  # those that are derived from tags are nobody's work
            derived = (rows.filter(source=Label.Source.TAG) for rows in rows_among(Label, _made_here(owners)))
            owners = {pk: owners[pk] for pk in owners.keys() - {row.pk for rows in derived for row in rows.only("pk")}}
        made_here[kind] = _made_here(owners)
        for batch, count in Counter(owners.values()).items():
            by_batch.setdefault(batch, Counter())[kind] = count
    here = by_batch.get(None, Counter())
    here["verdicts"] -= _count(Verdict, made_here["verdicts"], status=Verdict.Status.PENDING)
    total = sum(by_batch.values(), Counter())
    work = _work_done_here(+here, made_here["labels"])
    for batch in sorted(batch for batch in by_batch if batch and plan.own_batch not in (None, batch)):
        message = _("From import %(number)s, which only points to these rows: %(counts)s.")
        work.append(message % {"number": batch, "counts": counted(by_batch[batch])})
    goes = [
        _("What goes: %(counts)s.") % {"counts": counted(total)}
        if total
        else _("No question, answer, label or verdict goes.")
    ]
    for table, message in (
        (System, _("Systems that go: %(names)s.")),
        (Judge, _("Judges that go: %(names)s.")),
        (Criterion, _("Criteria that go: %(names)s.")),
    ):
        if names := [name for rows in rows_among(table, plan.doomed[table]) for (name,) in rows.values_list("name")]:
            goes.append(message % {"names": _(", ").join(sorted(names))})
    return Outline(plan.title, dict(total), goes, work, plan.notes, plan.out_of_reach)


def _made_here(owners: dict[int, int | None]) -> list[int]:
    return [pk for pk, batch in owners.items() if batch is None]


def _work_done_here(counts: Counter[str], label_ids: list[int]) -> list[str]:
    lines, by_rater = [], dict[str, Counter[str]]()
    for rows in rows_among(Label, label_ids):
        for name, source, note in rows.values_list("rater__name", "source", "note"):
            kind = "settlements" if source == Label.Source.ADJUDICATION else "labels"
            by_rater.setdefault(name, Counter()).update({kind: 1, "notes": int(bool(note))})
    for name, own in sorted(by_rater.items()):
        lines.append(_("By %(name)s: %(counts)s.") % {"name": name, "counts": counted(own)})
    paid = Counter({kind: counts[kind] for kind in ("answers", "verdicts", "pair_verdicts") if counts[kind]})
    if others := Counter({kind: count for kind, count in counts.items() if kind not in (*paid, "labels")}):
        lines.append(_("By the team: %(counts)s.") % {"counts": counted(others)})
    if paid:
        lines.append(_("From runs, which may have cost money: %(counts)s.") % {"counts": counted(paid)})
    return lines


def _count(table: Table, ids: list[int], **which: object) -> int:
    return sum(rows.filter(**which).count() for rows in rows_among(table, ids))
