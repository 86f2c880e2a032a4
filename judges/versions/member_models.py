"""The `reported_model` of a panel's or a learned judge's verdict, by which the gate sees that a model has changed."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from django.db.models import Min

from judges.models import JudgeVersion, Verdict


class MemberModels:
    """Names each member's model, as in "big: gpt-4o, small: qwen3".

    A member that decided by rule has reported no model. It is given the one that it was using at the time, since
    leaving it out would read as another set of models.
    """

    def __init__(self, members: Sequence[JudgeVersion]) -> None:
        self._members = {member.pk: member for member in sorted(members, key=lambda member: member.judge.name)}
        self._verdicts = Verdict.objects.filter(version__in=members, repeat=0, status__in=Verdict.ATTEMPTED)
        self._first_uses: dict[int, list[tuple[str, int]]] = defaultdict(list)  # each model, with its first verdict
        uses = self._verdicts.exclude(reported_model="").values_list("version", "reported_model")
        for member_id, model, first in uses.annotate(first=Min("pk")).order_by("first"):
            self._first_uses[member_id].append((model, first))

    def on(self, answer_ids: Collection[int]) -> dict[int, str]:
        """By answer. It is left out where no member asked a model, or where a member's model is not known yet."""
        named: dict[int, dict[int, str]] = defaultdict(dict)
        asked = set()
        rows = self._verdicts.filter(answer__in=answer_ids).values_list("pk", "answer", "version", "reported_model")
        for pk, answer_id, member_id, model in rows:
            if model:
                asked.add(answer_id)
            named[answer_id][member_id] = model or self._in_use(member_id, pk)
        with_model = {pk: each for pk, each in self._members.items() if each.model or self._first_uses.get(pk)}
        return {
            answer_id: ", ".join(f"{member.judge.name}: {named[answer_id][pk]}" for pk, member in with_model.items())
            for answer_id in asked
            if all(map(named[answer_id].get, with_model))
        }

    def _in_use(self, member_id: int, verdict_id: int) -> str:
        uses = self._first_uses.get(member_id, [("", 0)])
        return next((model for model, first in reversed(uses) if first < verdict_id), uses[0][0])
