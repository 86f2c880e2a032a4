"""Failure tags: their names, and who has checked which answer for which of them.

A tag that is absent says "no" only where someone checked for it. Everywhere else the answer is unknown.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from math import prod
from typing import NamedTuple

from kappadesk.errors import InputError
from kappadesk.rubrics.consensus import CHOSEN_BY_A_MANAGER
from kappadesk.rubrics.scale import Option, Scale
from kappadesk.text.language import gettext as _
from kappadesk.text.storable import storable

LONGEST_NAME, MOST_TAGS = 80, 200
YES, NO = "yes", "no"
DERIVED = "tag"  # the source of a label that is worked out from tags, on the criterion of a tag's judge
RECHECK, PICKED = "recheck", "picked"  # how a reviewer came to an answer: in the random order, or by choice
OPTIONS = Option(NO, 1, "It does not have this failure"), Option(YES, 0, "It has this failure")
FAIR_NUMBER = 5  # of bad grades, before someone's never giving a tag says anything
BY_CHANCE = 0.01

Names = frozenset[str]


def clean_names(names: Iterable[str]) -> list[str]:
    """Each on one line, without blanks and repeats. Case tells no tags apart."""
    found: dict[str, str] = {}
    for name in filter(None, (" ".join(storable(each).split()) for each in names)):
        if len(name) > LONGEST_NAME:
            message = _("The tag “%(name)s…” is longer than %(most)s characters.")
            raise InputError(message % {"name": name[:30], "most": LONGEST_NAME})
        found.setdefault(name.casefold(), name)
    return list(found.values())


def tag_scale(criterion: str, name: str, description: str) -> Scale:
    """The yes-or-no criterion of a tag's judge. As on any other, the higher score is the better one."""
    return Scale(criterion, OPTIONS, question=f"Does the answer have the failure “{name}”? {description}".strip())


def bad_grades(scale: Scale) -> set[str]:
    """The values below the middle of a scale of whole answers."""
    return {value for value, score in scale.scores.items() if scale.whole and 2 * score < sum(scale.bounds)}


@dataclass(frozen=True)
class TagEntry:
    name: str
    description: str = ""
    former_names: Sequence[str] = ()
    criterion: str = ""  # of its judge
    since: datetime | None = None  # labels made here from then on are checked for it
    merged_into: str = ""
    synonym: bool = False  # it meant the same as the tag that it is merged into


class Vocabulary:
    """Labels keep the names that they were given. This reads them as the tags are now, after renaming and merging."""

    def __init__(self, entries: Iterable[TagEntry]) -> None:
        self.entries = {entry.name: entry for entry in entries}
        self.current = [entry for entry in self.entries.values() if not entry.merged_into]
        self._members: dict[str, list[TagEntry]] = defaultdict(list)
        for entry in self.entries.values():
            self._members[entry.merged_into].append(entry)
        self._meant = {name.casefold(): entry.name for entry in self.current for name in self.family(entry.name)}
        self._checked: dict[tuple[str, ...], Names] = {}

    def family(self, name: str) -> list[str]:
        """Every name that stands for this tag, its own first."""
        merged = (each for member in self._members[name] for each in self.family(member.name))
        return [name, *self.entries[name].former_names, *merged]

    def find(self, name: str) -> str | None:
        return self._meant.get(name.casefold())

    def meant(self, names: Iterable[str] | None) -> Names:
        return frozenset(filter(None, map(self.find, names or ())))

    def existing_at(self, time: datetime) -> list[str]:
        return [entry.name for entry in self.entries.values() if entry.since and entry.since <= time]

    def checked(self, names: Iterable[str]) -> Names:
        """The tags that a check for these names settles. A merged tag needs a check for each of its meanings."""

        def covered(entry: TagEntry) -> bool:
            members = self._members[entry.name]
            named = any(name.casefold() in keys for name in (entry.name, *entry.former_names))
            own = named or any(covered(each) for each in members if each.synonym)
            return own and all(covered(each) for each in members if not each.synonym)

        if (given := tuple(names)) not in self._checked:
            keys = {name.casefold() for name in given}
            self._checked[given] = frozenset(entry.name for entry in self.current if covered(entry))
        return self._checked[given]


class TagRow(NamedTuple):
    """What one label, or one visit of a reviewer, says about tags."""

    answer_id: int
    rater_id: int
    tags: Names
    checked: Names
    source: str  # a label's, or RECHECK or PICKED
    is_rating: bool = False  # a blind label
    about: tuple[object, ...] = ()  # a label's criterion and part
    is_bad: bool = False  # a label with one of `bad_grades`


@dataclass
class TagVotes:
    """By tag, and then by answer id."""

    ratings: dict[str, dict[int, dict[int, bool]]] = field(default_factory=lambda: defaultdict(dict))  # by rater id
    given: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))  # by anyone, counted or not
    set_aside: set[tuple[int, int]] = field(default_factory=set)  # by answer and rater: labels of those who never tag
    in_part: bool = False  # which answers of one import are checked went by their file or their rater, not by chance

    def shares(self, name: str) -> dict[int, float]:
        """The majority, as 1 or 0. A tie counts half, so a second rater does not raise a rate."""
        leads = {pk: 2 * sum(said.values()) - len(said) for pk, said in self.ratings[name].items()}
        return {pk: 0.5 if lead == 0 else float(lead > 0) for pk, lead in leads.items()}


def gather_tags(rows: Sequence[TagRow], *, in_part: bool = False) -> TagVotes:
    """Labels come first, oldest first, and then the reviewers' visits.

    Only a person's first label on an answer says what they checked for. People go back to add a tag and never to
    confirm its absence, so a later label would bring only the answers that have it into the rate.
    """
    checked: dict[int, dict[int, Names]] = defaultdict(dict)
    latest: dict[tuple[int, int, bool], dict[object, Names]] = defaultdict(dict)
    rechecks: dict[tuple[int, int], dict[str, bool]] = defaultdict(dict)
    for row in rows:
        if row.source == RECHECK:
            rechecks[row.answer_id, row.rater_id] |= {name: name in row.tags for name in row.checked}
            latest[row.answer_id, row.rater_id, False][RECHECK] = row.tags - row.checked  # after a merge
        elif row.source != "practice":
            latest[row.answer_id, row.rater_id, row.is_rating][row.about] = row.tags
        if row.is_rating:
            raters = checked[row.answer_id]
            is_extra = raters and row.source in CHOSEN_BY_A_MANAGER  # a verdict may be why it was asked for
            raters.setdefault(row.rater_id, frozenset() if is_extra else row.checked)
    beside, alone = _not_checking([row for row in rows if row.is_rating], checked)
    votes = TagVotes(set_aside=beside | alone, in_part=in_part or bool(alone))
    for (answer_id, rater_id, is_rating), by_label in latest.items():
        tags = frozenset[str]().union(*by_label.values())
        for name in tags:
            if not (is_rating and name in rechecks.get((answer_id, rater_id), ())):
                votes.given[name].add(answer_id)
        counts = is_rating and (answer_id, rater_id) not in votes.set_aside
        for name in checked[answer_id][rater_id] if counts else ():
            votes.ratings[name].setdefault(answer_id, {})[rater_id] = name in tags
    for (answer_id, rater_id), said in rechecks.items():
        for name, has_it in said.items():
            votes.ratings[name].setdefault(answer_id, {})[rater_id] = has_it
            if has_it:
                votes.given[name].add(answer_id)
    return votes


def _not_checking(
    ratings: Sequence[TagRow], checked: dict[int, dict[int, Names]]
) -> tuple[set[tuple[int, int]], set[tuple[int, int]]]:
    """The labels, by answer and rater, of those who have given a fair number of bad grades and never a tag.

    First come those beside a check by someone who does tag, which can always stand in for them. Then the others, but
    only where chance cannot explain the silence: leaving out whoever met no rare failure would raise its rate.
    """
    tagging = {row.rater_id for row in ratings if row.tags}
    tagged = {(row.answer_id, row.rater_id) for row in ratings if row.tags}
    checks = {(pk, rater_id) for pk, raters in checked.items() for rater_id, names in raters.items() if names}
    bad = checks & {(row.answer_id, row.rater_id) for row in ratings if row.is_bad}
    counts = Counter(rater_id for _pk, rater_id in bad)
    silent = {rater_id: n for rater_id, n in counts.items() if n >= FAIR_NUMBER and rater_id not in tagging}
    theirs, found = sum(counts[each] for each in tagging), len(bad & tagged)
    # Fisher's exact test: that every tagged bad grade falls to the others.
    sure = {pk for pk, n in silent.items() if prod((theirs - i) / (theirs + n - i) for i in range(found)) < BY_CHANCE}
    covered = {pk for pk, rater_id in checks if rater_id in tagging}
    beside = {(pk, rater_id) for pk, rater_id in checks if rater_id in silent and pk in covered}
    return beside, {(pk, rater_id) for pk, rater_id in checks if rater_id in sure and pk not in covered}
