"""The report as one typed value. Its JSON has these names and this nesting; docs/report.md describes them."""

from dataclasses import KW_ONLY, dataclass, field
from enum import StrEnum
from typing import Literal

from kappadesk.report.change_values import ChangedQuestions
from kappadesk.report.drafted import Drafted
from kappadesk.report.exclusions import Excluded, Guidelines
from kappadesk.report.mistake_values import Mistakes
from kappadesk.report.preference_values import Preferences
from kappadesk.report.span_values import SpanAgreement
from kappadesk.report.tag_values import TagCoverage, TagDetail, TagRate
from kappadesk.report.trend_values import Change, Release, ReleaseErrors
from kappadesk.rubrics.scale import Scale
from kappadesk.stats.confidence import Reliability
from kappadesk.stats.consistency import Consistency
from kappadesk.stats.correction import Plan, Target
from kappadesk.stats.estimate import Estimate, Reason
from kappadesk.stats.ranking import RocPoint
from kappadesk.stats.trust import Trust

SCHEMA_VERSION = 1
METHOD_VERSION = 2  # raised when the same data would give other numbers

MANY_UNMEASURED = 0.05
NOT_APPLICABLE = Estimate.unknown(Reason.NOT_APPLICABLE)

Table = tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class Dominance:
    name: str
    share: float


@dataclass(frozen=True)
class RaterPair:
    a: str
    b: str
    kappa: Estimate
    weighted_kappa: Estimate
    agreement: Estimate
    constant: tuple[str, ...]  # whichever of the two always gave the same value
    spans: SpanAgreement | None = None  # on a criterion of marked words, whose kappas are over characters


@dataclass(frozen=True)
class Humans:
    raters: tuple[str, ...]
    alpha: Estimate
    alpha_ordinal: Estimate
    alpha_interval: Estimate
    fleiss: Estimate
    ac1: Estimate
    agreement: Estimate
    trust: Trust
    pairs: tuple[RaterPair, ...]
    pairs_left_out: int  # those who share the fewest answers, where there are very many
    coincidences: Table  # over the criterion's values
    dominant: Dominance | None
    ordinal: bool = False  # the scale is ordered, so the ordinal alpha leads

    @property
    def leading_alpha(self) -> Estimate:
        return self.alpha_ordinal if self.ordinal else self.alpha


class DoubtKind(StrEnum):
    SYSTEMS = "within_systems"  # the judge may only be telling the systems apart
    UNMEASURED = "unmeasured"  # sampled answers without a label or a blind verdict, counted as disagreements
    UNEVEN = "uneven"  # the labels are thinner on some answers, where it does worse
    MODEL = "model"  # one of several models behind the same version


@dataclass(frozen=True)
class Doubt:
    """Something that a judge's kappa leaves out, with the kappa that allows for it."""

    kind: DoubtKind
    kappa: Estimate
    model: str = ""
    causes: dict[str, int] = field(default_factory=dict)  # skipped, unsampled, failed, not_applicable, corrected

    @property
    def serious(self) -> bool:
        """A few unmeasured answers are usual, and the report's words pass over them. The gate never does."""
        return self.kind != DoubtKind.UNMEASURED or sum(self.causes.values()) > MANY_UNMEASURED * self.kappa.n


@dataclass(frozen=True)
class ClassRow:
    name: str
    support: float
    precision: Estimate
    recall: Estimate
    f1: Estimate


@dataclass(frozen=True)
class AfterReview:
    kappa: Estimate
    reviewed: int
    changed: int


@dataclass(frozen=True)
class Ceiling:
    judge: Estimate  # against one person
    people: Estimate  # one against another
    difference: Estimate


@dataclass(frozen=True)
class AltContest:
    rater: str
    n: int
    judge_wins: float
    rater_wins: float
    p_value: float
    beaten: bool


@dataclass(frozen=True)
class AltResult:
    passed: bool | None
    winning_rate: float | None
    advantage: float | None
    epsilon: float
    contests: tuple[AltContest, ...]
    reason: Reason | None


@dataclass(frozen=True)
class JudgeAgreement:
    """One version against the consensus label."""

    kappa: Estimate
    trust: Trust
    merged_kappa: Estimate  # on merged classes, where judges that speak in different classes can be compared
    merged_agreement: Estimate
    weighted_kappa: Estimate
    ac1: Estimate
    agreement: Estimate
    classes: tuple[str, ...]
    confusion: Table  # people's classes are the rows
    per_class: tuple[ClassRow, ...]
    lets_through: Estimate  # the share of the worst class that it puts in the best
    dominant: Dominance | None
    constant: tuple[str, ...]  # "people" or "judge": a side that always said the same
    after_review: AfterReview | None
    spearman: Estimate
    kendall: Estimate
    auc: Estimate
    roc: tuple[RocPoint, ...]
    # Defaults are what a snapshot of an earlier release has.
    _: KW_ONLY
    weighted: bool = False  # the scale is ordered, so the weighted kappa leads
    within_systems: Estimate = NOT_APPLICABLE
    doubts: tuple[Doubt, ...] = ()
    by_release: tuple[ReleaseErrors, ...] = ()  # in date order
    spans: SpanAgreement | None = None  # on a criterion of marked words, whose kappas are over characters

    @property
    def flagged(self) -> bool:
        """Its error rates changed on some release."""
        return any(each.flagged for each in self.by_release)

    @property
    def leading_kappa(self) -> Estimate:
        return self.weighted_kappa if self.weighted else self.kappa


@dataclass(frozen=True)
class ReportedModel:
    name: str
    verdicts: int
    measured: int  # how many of them were compared with labels


@dataclass(frozen=True)
class Usage:
    cost: float | None
    priced: int  # verdicts with a cost
    input_tokens: int | None
    output_tokens: int | None
    latency_ms: Estimate  # the median


@dataclass(frozen=True)
class JudgeReport(JudgeAgreement):
    name: str
    version: int
    evaluator: str
    model: str
    gives: Literal["value", "score", "parts"]
    scored: int
    failed: int
    not_applicable: int
    remaining: int
    tuned: bool  # then it is measured on the sealed half only
    tuned_on: int
    sealed_tests: int
    sealed_answers_seen: int
    reported_models: tuple[ReportedModel, ...]
    usage: Usage
    ceiling: Ceiling
    alt_test: AltResult
    reliability: Reliability
    recalibrated_brier: Estimate
    length_bias: Estimate
    self_preference: Estimate
    consistency: Consistency | None
    drift: Estimate | None  # between two repeats of a score
    latent_accuracy: float | None  # by Dawid and Skene's method
    passed_over: tuple[str, ...] = ()  # retired systems that it has not judged, and is not measured on


@dataclass(frozen=True)
class JudgeDifference:
    """a minus b, on the answers that both judged."""

    a: str
    b: str
    kappa: Estimate
    agreement: Estimate
    p_value: float | None  # of the difference in agreement
    p_holm: float | None
    real: bool


@dataclass(frozen=True)
class Figures:
    """One system on one measure."""

    uncorrected: dict[str, float | None]
    human: Estimate
    corrected: Estimate
    provisional: bool
    corrected_by: tuple[str, ...]

    @property
    def best(self) -> Estimate:
        """By a fixed rule, and never whichever is narrower."""
        return self.human if self.corrected.value is None else self.corrected


@dataclass(frozen=True)
class SkipRange:
    worst: Estimate
    best: Estimate


@dataclass(frozen=True)
class Severity:
    rater: str
    share: float  # of the system's sampled answers that they labelled
    gap: Estimate  # their score of an answer minus other people's
    shift: float  # about how far that moves the system's score


@dataclass(frozen=True)
class Unsampled:
    """The questions that no label speaks for. The interval takes in any score that they might have."""

    questions: int
    share: float  # of the score's weight
    others: Estimate  # the score without them


@dataclass(frozen=True)
class SystemReport(Figures):
    name: str
    model: str
    questions: int
    answers: int
    labelled: int  # questions in the random sample
    skipped: int
    unscored: int  # labelled, with nothing in them that has a score
    added_later: int
    held_up_by: str | None  # the question whose answer would extend the sample
    raw: dict[str, float | None]
    unjudged: dict[str, int]
    rates: dict[str, Figures]  # by class or value
    citations: dict[str, Figures]  # "recall" and "precision"
    skips: SkipRange | None
    plan: Plan | None  # for the project's target margin
    label_multiplier: float | None
    labels_saved: int | None
    latency_ms: Estimate  # the median
    latency_p95_ms: float | None
    unit: Literal["questions", "requests"] = "questions"  # what counts once in its score
    rows: int | None = None  # how often it gave its answers in all
    partly_labelled: int = 0  # sampled questions with labels on only some of their answers
    conversations: int | None = None
    failed: int = 0  # questions on which it was asked and failed
    unanswered: int = 0  # those, and others of the project's questions that it has no answer to
    with_unanswered: Estimate | None = None  # its score with them counted as missing
    unsampled: Unsampled | None = None
    severity: Severity | None = None
    without_verdict: dict[str, int] = field(default_factory=dict)  # failed or not applicable, by judge
    date: str | None = None  # of its release
    retired: bool = False
    forecast: Estimate = NOT_APPLICABLE  # rests on the judge's past, and is no corrected score
    forecast_by: str | None = None

    @property
    def fully_labelled(self) -> bool:
        return 0 < self.labelled == self.questions and not self.partly_labelled


@dataclass(frozen=True)
class SystemDifference:
    """a minus b, on the questions that both answered. Where they share few, on all of each one's."""

    a: str
    b: str
    questions: int
    human: Estimate
    corrected: Estimate
    provisional: bool
    p_value: float | None
    p_holm: float | None
    real: bool
    rests_on_skips: bool = False  # the lead is gone if every skipped answer goes against it, so it is not real
    different_raters: bool = False  # so it rests only on the questions where one person labelled both answers
    with_unanswered: Estimate | None = None  # with the questions that only the one behind answered as missing
    rests_on_unanswered: bool = False  # the lead is not shown with those counted, so it is not real
    paired: bool = True  # otherwise each side is estimated from its own sample

    @property
    def best(self) -> Estimate:
        return self.human if self.corrected.value is None else self.corrected


@dataclass(frozen=True)
class Reversal:
    """The judge, believed as it is, puts `prefers` above `over`. People's labels put them the other way round."""

    judge: str
    prefers: str
    over: str
    real: bool


@dataclass(frozen=True)
class SliceScore:
    system: str
    questions: int
    labelled: int
    human: Estimate
    corrected: Estimate


@dataclass(frozen=True)
class SliceAgreement:
    judge: str
    statistic: Literal["kappa", "spearman"]
    estimate: Estimate
    weak: bool  # below the judge's figure on all slices, allowing for the number of slices


@dataclass(frozen=True)
class Slice:
    value: str | None  # None: questions without the field
    questions: int
    labelled: int
    thin: bool
    systems: tuple[SliceScore, ...]
    judges: tuple[SliceAgreement, ...]


@dataclass(frozen=True)
class Slicing:
    field: str
    slices: tuple[Slice, ...]
    left_out: int  # the rarest values, where there are very many


@dataclass(frozen=True)
class Method:
    version: int
    project_seed: str
    bootstrap_seed: int
    bootstrap_draws: int
    good_kappa: float
    poor_kappa: float
    target_margin: float
    rubric_version: int
    questions: int
    answers: int
    submissions: int
    labels_given: int
    labels_used: int
    labels_outside_sample: int
    labels_not_blind: int  # or asked for by a manager, as a second opinion
    labels_on_older_rubric: int
    answers_used: int
    submissions_covered: int  # by those answers: the difference is what sharing saved
    ties: int
    adjudicated: int
    skipped: int
    labelled_after_verdicts: dict[str, int]  # by rater
    excluded: Excluded = field(default_factory=Excluded)
    guidelines: Guidelines = field(default_factory=Guidelines)
    drafted: Drafted = field(default_factory=Drafted)


@dataclass(frozen=True)
class Links:
    """The database's ids, for the live page. They are no part of the JSON."""

    judges: dict[str, int] = field(default_factory=dict)
    held_up_by: dict[str, int] = field(default_factory=dict)  # answers, by system


@dataclass(frozen=True)
class Report:
    schema_version: int
    project: str
    description: str
    date: str
    criterion: Scale
    target: Target
    random_sample: bool  # otherwise agreement describes these labels only, and there are no scores
    humans: Humans
    judges: tuple[JudgeReport, ...]
    judge_differences: tuple[JudgeDifference, ...]
    systems: tuple[SystemReport, ...]
    system_differences: tuple[SystemDifference, ...]
    reversals: tuple[Reversal, ...]
    slice_fields: tuple[str, ...]
    slices: tuple[Slicing, ...]
    method: Method
    links: Links = field(default_factory=Links, compare=False)
    summary: tuple[dict[str, str], ...] = field(default=(), compare=False)  # a snapshot's opening, as it was saved
    period: str = "week"  # what traffic is divided into
    releases: tuple[Release, ...] = ()  # in date order; none unless there are two
    releases_left_out: int = 0  # the earliest, where there are very many
    trend: tuple[Change, ...] = ()  # each release against the one before
    since_first: Change | None = None  # the latest release with a score against the first, to catch a slow slide
    changes: ChangedQuestions | None = None  # the latest system against the one before
    mistakes: Mistakes = field(default_factory=Mistakes)  # a few real answers
    tags: tuple[TagRate, ...] = ()  # for each failure tag and system, the most frequent tag first
    tag_trend: tuple[TagRate, ...] = ()  # the same for each release, in date order
    tag_details: tuple[TagDetail, ...] = ()
    preferences: Preferences = field(default_factory=Preferences)  # between answers side by side
    tag_coverage: tuple[TagCoverage, ...] = ()  # for each system, and each period of its traffic
