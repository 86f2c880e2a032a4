"""Stores the preferences and pairwise verdicts that rows bring, and writes them out again."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any, TypeVar

from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext as _

from annotate.data import portable
from annotate.data.content import ChunkAnswer, Content
from annotate.data.export_rows import Contents, Data, Page
from annotate.data.session import Session, check_names
from annotate.data.writing import among
from annotate.models import Preference, Provenance, System
from annotate.models.pairs import AboutPair
from annotate.queues.pairs import with_exclusion
from judges.models import PairJudge, PairVerdict
from kappadesk.formats.pairs import PreferenceRecord
from kappadesk.formats.records import Row
from kappadesk.rubrics.preferences import ADJUDICATION, turned, unordered

JUDGE = ("name", "model", "prompt")
_PREFERENCE = ("note", "seconds", "source", "blind", "sampled", "time", "guidelines_version")
_VERDICT = ("swapped", "reason", "cost")

RowT = TypeVar("RowT", bound=AboutPair)
Sides = list[tuple[ChunkAnswer, int]]  # each answer, with its system's id


def read_judges(session: Session, header: Mapping[str, Any]) -> None:
    for entry in portable.entries(header, "pair_judges"):
        _judge_id(session, portable.name_in(entry, "name"), **portable.typed(PairJudge, entry, JUDGE[1:]))


def _judge_id(session: Session, name: str, **fields: Any) -> int:
    check_names(name)
    defaults = {"batch": session.batch, **fields}
    judge, _made = PairJudge.including_hidden.get_or_create(project=session.project, name=name, defaults=defaults)
    session.provenance.uses(PairJudge, judge.pk)
    return judge.pk


class Pairs:
    """Those of one chunk. What is stored already is not stored again, so a second import undoes no later change."""

    def __init__(self, session: Session, content: Content) -> None:
        self.session, self._content = session, content
        self._taken: list[tuple[Row, Sides]] = []
        self._judges: dict[str, int] = {}

    def add(self, row: Row, sides: Sides) -> None:
        self._taken.append((row, sides))
        self.session.met_labels |= any(each.annotator for each in row.preferences)

    def write(self) -> None:
        """Call once the answers have their ids."""
        if not self._taken:
            return
        preferences, verdicts = self._stored(Preference), self._stored(PairVerdict)
        for row, ((first, first_system), (second, second_system)) in self._taken:
            about = {"first_id": first.id, "second_id": second.id, "batch": self.session.batch}
            about |= {"first_system_id": first_system, "second_system_id": second_system}
            key = unordered(first.id, second.id)
            for record in row.preferences:
                if record.annotator:
                    self._add_preference(row.where, record, Preference(**about), preferences[key])
                else:
                    self._add_verdict(row.where, record, PairVerdict(**about), verdicts[key])
        Preference.including_hidden.bulk_create(each for own in preferences.values() for each in own if not each.pk)
        PairVerdict.including_hidden.bulk_create(each for own in verdicts.values() for each in own if not each.pk)

    def _stored(self, table: type[RowT]) -> dict[tuple[int, int], list[RowT]]:
        found = defaultdict(list)
        for row in table.including_hidden.filter(first_id__in=among(self._content.answers)).order_by("pk"):
            found[unordered(row.first_id, row.second_id)].append(row)
        return found

    def _add_preference(self, where: str, record: PreferenceRecord, new: Preference, known: list[Preference]) -> None:
        session = self.session
        vars(new).update({name: getattr(record, name) for name in ("winner", "excluded", *_PREFERENCE)})
        new.rater_id, new.time = session.rater_id(record.annotator), record.time or timezone.now()
        new.sampled = record.sampled or session.options.random_sample
        if record.guidelines_version not in session.guidelines_versions:
            new.guidelines_version = None
        own = [each for each in known if _voice(each) == _voice(new)]
        for each in own:
            same = _winner(each, new) == new.winner and _systems(each) == _systems(new) and each.sampled >= new.sampled
            if same and record.note in ("", each.note) and record.time in (None, each.time):
                if each.batch_id != new.batch_id:
                    return self._count_present("preferences", each, sampled=new.sampled)
                if each is own[-1]:
                    return None
        if own and _winner(own[-1], new) != new.winner:
            if own[-1].batch_id != new.batch_id:
                session.summary.count_replaced_label(record.annotator, 1)
            elif record.time is None:
                session.warn(where, _("the annotator had already given another label, which this one replaces"))
        known.append(new)
        session.summary.added["preferences"] += 1
        return None

    def _add_verdict(self, where: str, record: PreferenceRecord, new: PairVerdict, known: list[PairVerdict]) -> None:
        if record.judge not in self._judges:
            self._judges[record.judge] = _judge_id(self.session, record.judge)
        vars(new).update({name: getattr(record, name) for name in ("winner", *_VERDICT)})
        new.judge_id, new.status = self._judges[record.judge], "scored" if record.winner else "failed"
        for each in known:
            same_order = (each.swapped != (each.first_id != new.first_id)) == new.swapped
            if each.judge_id != new.judge_id or not same_order or each.status == "pending":
                continue
            if _winner(each, new) == new.winner and _systems(each) == _systems(new):
                return self._count_present("pair_verdicts", each) if each.batch_id != new.batch_id else None
            if each.winner and new.winner and _winner(each, new) != new.winner:
                message = _("“%(name)s” already has another verdict on this pair, which was kept. Use a new judge name")
                return self.session.warn(where, message % {"name": record.judge})
        known.append(new)
        self.session.summary.added["pair_verdicts"] += 1
        return None

    def _count_present(self, kind: str, row: AboutPair, **given: Any) -> None:
        self.session.count_present(kind, row.pk)
        self.session.provenance.note(Provenance.Kind.GIVEN, type(row), row.pk, given)


def _voice(preference: Preference) -> tuple[int, bool, bool]:
    """Preferences on one pair that have the same voice replace one another."""
    return preference.rater_id, preference.source == ADJUDICATION, preference.blind


def _winner(row: AboutPair, like: AboutPair) -> str:
    return turned(row.winner, row.first_id != like.first_id)


def _systems(row: AboutPair) -> set[int]:
    return {row.first_system_id, row.second_system_id}


class PairExport:
    """A row for each pair that has preferences or verdicts. They follow the rows of its answers."""

    def __init__(self, contents: Contents) -> None:
        self._contents, project = contents, contents.project
        self._systems = dict(contents.visible(System).filter(project=project).values_list("pk", "name"))
        self._judges = {judge.pk: judge for judge in contents.visible(PairJudge).filter(project=project)}

    def header(self) -> Data:
        return (
            {"pair_judges": [portable.plain(judge, JUDGE) for judge in self._judges.values()]} if self._judges else {}
        )

    def rows(self, page: Page) -> Iterator[Data]:
        contents, ids = self._contents, among(page.answers)
        preferences = with_exclusion(contents.visible(Preference), contents.project).filter(first_id__in=ids)
        verdicts = contents.visible(PairVerdict).filter(first_id__in=ids, judge__in=list(self._judges))
        said = defaultdict(list)
        for rows in (preferences, verdicts.exclude(status="pending")):
            for each in rows.annotate(question=F("first__question")).order_by("pk"):
                if each.second_id in page.answers and _systems(each) <= self._systems.keys():
                    said[each.question, *unordered(each.first_id, each.second_id)].append(each)
        for key in sorted(said):
            question = page.questions[key[0]]
            for sides, alike in groupby(said[key], _sides):
                row = {
                    name: question[name] for name in ("id", "question", "history", "rank", "half") if name in question
                }
                row["pair"] = [self._side(page.answers[answer], system) for answer, system in sides]
                yield row | {"preferences": list(map(self._record, alike))}

    def _side(self, answer: Data, system: int) -> Data:
        return {"system": self._systems[system], "answer": answer["answer"], "contexts": answer["contexts"]}

    def _record(self, row: Any) -> Data:
        if isinstance(row, PairVerdict):
            said = {"winner": row.winner} if row.winner else {"status": "failed"}
            return {"judge": self._judges[row.judge_id].name, **said, **portable.plain(row, _VERDICT)}
        data: Data = {"annotator": self._contents.annotator(row.rater_id)}
        data |= {"winner": row.winner} if row.winner else {"skipped": True}
        return data | portable.plain(row, _PREFERENCE) | ({"excluded": True} if row.is_excluded else {})


def _sides(row: AboutPair) -> tuple[tuple[int, int], ...]:
    return (row.first_id, row.first_system_id), (row.second_id, row.second_system_id)
