"""The verdicts in native rows, by judge and version, with what an export's header says of those judges."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from kappadesk.formats import cells
from kappadesk.formats.merging import checked_value, replaces_failure
from kappadesk.formats.records import VerdictRecord
from kappadesk.functions import inputs
from kappadesk.report.dataset import NUMBERS, RECORDED, JudgeData, changed_answers
from kappadesk.rubrics.scale import Scale


@dataclass
class RowJudge:
    name: str
    scale: Scale
    described: Mapping[str, Any] = field(default_factory=dict)  # in an export's header
    said: dict[int, dict[tuple[int, int], VerdictRecord]] = field(default_factory=lambda: defaultdict(dict))
    sealed_answers_seen: set[int] = field(default_factory=set)

    @property
    def current(self) -> int | None:
        """The version in use: the one that the header names, or else the latest."""
        return cells.whole(self.described.get("current")) if self.described else max(self.said, default=None)

    @property
    def in_use(self) -> bool:
        return bool(self.current) and not self.described.get("removed")

    def add(self, answer_id: int, verdict: VerdictRecord) -> bool:
        """False if the judge already has another verdict on the answer, which stands."""
        said, key = self.said[verdict.version or self.current or 1], (answer_id, verdict.repeat)
        if key not in said or replaces_failure(said[key].status, verdict.status):
            said[key] = verdict
        return verdict.status != "scored" or (said[key].value, said[key].score) == (verdict.value, verdict.score)

    def data(self, corrections: Sequence[tuple[int, datetime]], judges: Mapping[str, "RowJudge"]) -> JudgeData | None:
        """None for a judge that is out of reports.

        `corrections` are the ids of the questions whose reference was corrected after a label, and when it was.
        """
        if not (self.in_use and (number := self.current)):
            return None
        version = self._version(number)
        evaluator, said = version.get("evaluator") or RECORDED, self.said[number]
        first = {pk: each for (pk, repeat), each in said.items() if not repeat}
        scored = [(*key, each.value, each.score) for key, each in said.items() if each.status == "scored"]
        again = {pk for pk, repeat, _value, _score in scored if repeat}
        if evaluator == RECORDED:
            made = cells.moment(version.get("created"))
            corrected = {pk for pk, time in corrections if made is None or time < made}
        else:
            corrected = {pk for pk, _time in corrections} if self._reads_references(number, judges) else set()
        return JudgeData(
            self.name,
            [_fields(pk, each) for pk, each in first.items() if each.status != "stale"],
            number,
            evaluator,
            version.get("model") or "",
            repeats=[row for row in scored if row[0] in again],
            before_review={pk: self._before_review(each) for pk, each in first.items() if each.before_review},
            corrected_questions=corrected,
            changed=changed_answers(self._values(number - 1), self._values(number)) if evaluator == RECORDED else (),
            tuned=bool(version.get("tuned")),
            tuned_on=cells.texts(version.get("tuned_on")),
            sealed_tests=len(cells.objects(self.described.get("sealed_looks"))),
            sealed_answers_seen=len(self.sealed_answers_seen),
            reasons=lambda ids: {pk: first[pk].reason for pk in ids},
            spans={pk: each.spans for pk, each in first.items() if each.spans},
        )

    def _version(self, number: Any) -> Mapping[str, Any]:
        return next(
            (each for each in cells.objects(self.described.get("versions")) if each.get("number") == number), {}
        )

    def _reads_references(self, number: Any, judges: Mapping[str, "RowJudge"]) -> bool:
        """Itself, or through a member. A member's own members are other judges still."""
        version = self._version(number)
        settings, others = cells.mapping(version.get("settings")), {k: v for k, v in judges.items() if v is not self}
        if inputs.reads_references(cells.text(version.get("evaluator")), settings, cells.text(version.get("prompt"))):
            return True
        pinned = {cells.text(each.get("judge")): each.get("version") for each in cells.objects(settings.get("members"))}
        return any(others[name]._reads_references(pinned[name], others) for name in pinned if name in others)

    def _before_review(self, verdict: VerdictRecord) -> dict[str, Any]:
        said = verdict.before_review
        value = cells.text(said.get("value"))
        return {
            "status": said.get("status") or "scored",
            "value": value and checked_value(self.scale, value, merged=True),
            **{name: cells.number(said.get(name)) for name in ("score", "confidence")},
            "spans": said.get("spans"),
        }

    def _values(self, number: int) -> dict[int, str]:
        said = self.said.get(number, {})
        return {pk: each.value for (pk, repeat), each in said.items() if not repeat and each.status == "scored"}


def _fields(answer_id: int, verdict: VerdictRecord) -> tuple[Any, ...]:
    numbers = verdict.usage | {"score": verdict.score, "confidence": verdict.confidence}
    model = cells.text(verdict.usage.get("reported_model"))
    return answer_id, verdict.status, verdict.value, model, *(cells.number(numbers.get(name)) for name in NUMBERS)
