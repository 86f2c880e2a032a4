"""A criterion's options as plain values, for code that should not need the database."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from kappadesk.text.language import gettext_noop as _

Unit = Literal["answer", "statement", "citation", "passage", "span"]

# The label of an answer that has no statement, citation or passage to label.
NO_PARTS = "n/a"
# The two values of a criterion of unit `span`, whose own options are the kinds of mark.
UNMARKED, MARKED = _("unmarked"), _("marked")


@dataclass(frozen=True)
class Option:
    value: str
    score: float | None  # None leaves the part out of scores, as "not worth verifying" does
    description: str = ""
    merges_into: str = ""  # the coarser class that judges may speak in


_SPAN_CHOICES = (Option(UNMARKED, 1, _("Nothing to mark")), Option(MARKED, 0, _("Some words are marked")))


@dataclass(frozen=True)
class Scale:
    name: str
    options: tuple[Option, ...]
    unit: Unit = "answer"
    question: str = ""  # what the person or the judge is asked

    @property
    def whole(self) -> bool:
        """Whether a label is about the whole answer, and not one of its parts."""
        return self.unit in ("answer", "span")

    @property
    def choices(self) -> tuple[Option, ...]:
        """What a label can say."""
        return _SPAN_CHOICES if self.unit == "span" else self.options

    @cached_property
    def values(self) -> tuple[str, ...]:
        return tuple(option.value for option in self.choices)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """The values after merging: accurate, missing and incorrect for `grade`."""
        return tuple(dict.fromkeys(self.merge(value) for value in self.values))

    @cached_property
    def scores(self) -> dict[str, float]:
        """The score of each value and merged class. A merged class scores as its best member."""
        scores = {option.value: option.score for option in self.choices if option.score is not None}
        for option in self.choices:
            if option.merges_into and option.merges_into not in self.values and option.score is not None:
                scores[option.merges_into] = max(option.score, scores.get(option.merges_into, option.score))
        return scores

    @cached_property
    def ordered(self) -> bool:
        """Whether it is a rating scale, such as 1 to 5, on which a near miss is better than a far one."""
        steps = len({option.score for option in self.choices} - {None})
        numbered = all(value.lstrip("-+").replace(".", "", 1).isdecimal() for value in self.values)
        return self.classes == self.values and steps == len(self.choices) and steps >= (3 if numbered else 4)

    @property
    def bounds(self) -> tuple[float, float]:
        return min(self.scores.values()), max(self.scores.values())

    @property
    def missing_score(self) -> float:
        """What it scores to give no answer: the option `missing` if there is one, and otherwise the worst."""
        return self.scores.get("missing", self.bounds[0])

    @cached_property
    def top_class(self) -> str:
        return self.merge(max(self.scores, key=self.scores.__getitem__))

    @cached_property
    def bottom_class(self) -> str:
        return self.merge(min(self.scores, key=self.scores.__getitem__))

    def merge(self, value: str) -> str:
        return next((option.merges_into or value for option in self.choices if option.value == value), value)

    def share(self, score: float) -> float:
        """A score of this scale from 0 to 1, as a judge's number is."""
        low, high = self.bounds
        return (score - low) / (high - low)

    def distance(self, one: str, other: str) -> float:
        """How much a disagreement counts in kappa: 1, or on an ordered scale the squared share of it that lies between.

        What is no option, such as a failed verdict's empty value, is a whole scale away.
        """
        if not (self.ordered and one in self.scores and other in self.scores):
            return float(one != other)
        return (self.share(self.scores[one]) - self.share(self.scores[other])) ** 2

    def tone(self, value: str) -> str:
        """Names the colour of a value, which is the same on every page and chart."""
        if value not in self.scores:
            return "neutral"
        share = self.share(self.scores[value])
        if share in (0, 1):
            return "best" if share else "worst"
        return "good" if share > 0.6 else "poor" if share < 0.4 else "neutral"

    def find(self, text: str, *, merged: bool = False) -> str | None:
        """The value that `text` names, after trimming and folding case. `merged` also accepts merged classes."""
        wanted = text.strip().casefold()
        candidates = self.values + self.classes if merged else self.values
        return next((value for value in candidates if value.casefold() == wanted), None)


GRADE = Scale(
    _("grade"),
    (
        Option(_("perfect"), 1, _("Answers the question correctly, with nothing made up"), _("accurate")),
        Option(_("acceptable"), 0.5, _("Useful, with small errors that do not harm its use"), _("accurate")),
        Option(_("missing"), 0, _("“I don't know”, an empty or failed reply, or a request to clarify")),
        Option(_("incorrect"), -1, _("Wrong or irrelevant")),
    ),
    question=_("How good is the answer?"),
)

# Citation labelling is these two together. Their parts are named "2" (statement 2) and "2:3" (its citation [3]).
CITATIONS = Scale(
    _("citations"),
    (
        Option(_("supported"), 1, _("Its citations together support all of it")),
        Option(_("unsupported"), 0, _("It has no citation, or they leave some of it unsupported")),
        Option(_("not-worth-verifying"), None, _("It claims nothing about the world")),
    ),
    unit="statement",
    question=_("Do its citations support the statement?"),
)
CITATION_SUPPORT = Scale(
    _("citation-support"),
    (
        Option(_("full"), 1, _("This passage alone supports all of the statement")),
        Option(_("partial"), 0.5, _("It supports some of the statement")),
        Option(_("none"), 0, _("It supports none of it, or cannot be read")),
    ),
    unit="citation",
    question=_("Does this passage support the statement?"),
)
CITATION_SCALES = {scale.name: scale for scale in (CITATIONS, CITATION_SUPPORT)}
