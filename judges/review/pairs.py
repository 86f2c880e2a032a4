"""Disagreements about pairs of answers. A reviewer too sees them unnamed, and knows each only by a token."""

from dataclasses import dataclass
from functools import cached_property

from django.db import transaction
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from annotate.db.removals import require_staying
from annotate.labels import preferences
from annotate.models import Answer, Preference, Project, User
from annotate.queues.pairs import on_pair
from annotate.web.access import note_labels_seen, rater_for
from judges.models import PairVerdict, VerdictExposure
from judges.versions.exposure import note_quoted
from judges.versions.pair_judges import verdict_rows
from kappadesk.errors import ConflictError, InputError, NotFoundError
from kappadesk.rubrics.preferences import ADJUDICATION, Opinions, gather, turned

SIDES = {winner: side for side, winner in preferences.CHOICES.items()}


@dataclass(frozen=True)
class Said:
    who: str
    choice: str  # left, right, tie; or skip, which for a judge is a failure
    note: str


@dataclass(frozen=True)
class PairCase:
    project: Project
    user: User
    opinions: Opinions

    @cached_property
    def _draw(self) -> bytes:
        return salted_hmac("pair", f"{self.user.pk}:{self.opinions.first}:{self.opinions.second}").digest()

    @property
    def token(self) -> str:
        return self._draw[:12].hex()

    @property
    def swapped(self) -> bool:
        return self._draw[-1] % 2 == 1

    @cached_property
    def pair(self) -> preferences.BlindPair:
        return preferences.blind_pair(self.opinions.first, self.opinions.second, self.swapped)

    @property
    def settled(self) -> str:
        return SIDES[turned(self.opinions.settled, self.swapped)] if self.opinions.settled else ""

    def people(self) -> list[Said]:
        """Each one's choice and note. The reader is recorded as having seen them."""
        first, second, ratings = self.opinions.first, self.opinions.second, self.opinions.ratings
        rows = Preference.objects.filter(on_pair(first, second), blind=True).exclude(source=ADJUDICATION)
        notes = dict(rows.order_by("pk").values_list("rater__name", "note"))
        note_labels_seen(self.project, self.user, [(first, name) for name in ratings])
        return [Said(name, SIDES[turned(ratings[name], self.swapped)], notes[name]) for name in sorted(ratings)]

    def verdicts(self, judge: str) -> list[Said]:
        """One for each order, the one shown here first. The reader is recorded as having seen them."""
        first, second = self.opinions.first, self.opinions.second
        note_quoted(self.project, self.user, [first, second])
        found = {}
        for row in PairVerdict.objects.filter(on_pair(first, second), judge__name=judge, status="scored"):
            turn = (row.first_id != first) != self.swapped
            order = _("seeing the right one first") if row.swapped != turn else _("seeing the left one first")
            found[row.swapped != turn] = Said(f"{judge}, {order}", SIDES[turned(row.winner, turn)], row.reason)
        return [found[order] for order in sorted(found)]


def pair_cases(project: Project, user: User) -> list[PairCase]:
    """Every pair that has a consensus, in the order of their first preferences."""
    said = gather(preferences.preference_rows(project), verdict_rows(project))
    return [PairCase(project, user, opinions) for opinions in said.values() if opinions.consensus]


def against_judge(cases: list[PairCase], judge: str) -> list[PairCase]:
    """Open disputes are left out, so that they can still be settled without a verdict in mind."""
    judged = (each for each in cases if not each.opinions.disputed and each.opinions.verdict(judge))
    return [each for each in judged if each.opinions.verdict(judge) not in each.opinions.consensus]


@transaction.atomic
def settle(project: Project, user: User, token: str, choice: str, note: str = "") -> None:
    project.lock_row()
    case = next((each for each in pair_cases(project, user) if each.token == token), None)
    if case is None:
        raise NotFoundError(_("This pair is no longer in the project, or was not shown to you."))
    said, rater, winner = case.opinions, rater_for(project, user), preferences.winner_of(choice, case.swapped)
    if not winner or not (said.disputed or said.settled):
        raise InputError(_("Only a pair on which people differ can be settled, as left, right or tie."))
    if said.shown and VerdictExposure.objects.filter(rater=rater, answer__in=[said.first, said.second]).count() == 2:
        raise ConflictError(
            _("You have seen a judge's verdicts on these answers, so another reviewer must settle them.")
        )
    if rater.excluded:
        raise ConflictError(_("Your labels are excluded, so another reviewer must settle this pair."))
    require_staying(project, (Answer, said.first), (Answer, said.second))
    if winner != said.settled or note:
        systems = [project.systems.get(name=name) for name in next(iter(said.systems))]
        Preference.objects.create(
            first_id=said.first,
            second_id=said.second,
            first_system=systems[0],
            second_system=systems[1],
            rater=rater,
            winner=winner,
            note=preferences.checked_note(note),
            source=ADJUDICATION,
            guidelines_version=project.guidelines_version,
        )
