"""What a check of the gate decides, and the rule that all share: the whole interval must clear the limit."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum

from kappadesk.errors import InputError
from kappadesk.report import wording
from kappadesk.report.blocks import Link
from kappadesk.report.limits import Limit
from kappadesk.report.markdown import escaped
from kappadesk.stats.estimate import Estimate


class Outcome(StrEnum):
    """From best to worst."""

    PASS = "pass"
    UNDECIDED = "undecided"
    FAIL = "fail"


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    why: str
    forecast: bool = False  # it rests on the judge's past, and not on the system's own labels
    link: str = ""  # while it is undecided: the page that serves the labels that it asks for

    @property
    def passed(self) -> bool:
        return self.outcome == Outcome.PASS

    def noting(self, sentence: str) -> "Decision":
        return replace(self, why=wording.joined(self.why, sentence))

    def settled_at(self, link: Link | None) -> "Decision":
        return replace(self, link=link.url) if link and self.outcome == Outcome.UNDECIDED else self

    def despite(self, counted: str, worst: Estimate, limit: Limit, advice: str, *, certain: bool = False) -> "Decision":
        """A pass must also hold for `worst`, which can make it a failure only if `certain` and not a mere bound."""
        if not self.passed:
            return self
        worst = limit.seen(worst)
        found = f"{self.why} {counted}, it is {wording.stated(worst) if worst.value is not None else 'unknown'}"
        outcome = _outcome(worst, limit)
        if outcome == Outcome.PASS:
            return Decision(outcome, f"{found}.")
        return Decision(outcome if certain else Outcome.UNDECIDED, f"{found}, which is not enough. {advice}")


@dataclass(frozen=True)
class GateResult:
    checks: tuple[Decision, ...]

    @property
    def outcome(self) -> Outcome:
        return max((check.outcome for check in self.checks), key=list(Outcome).index)

    @property
    def passed(self) -> bool:
        return self.outcome == Outcome.PASS

    @property
    def reason(self) -> str:
        """Each check's outcome and its grounds, the worst first."""
        return "\n".join(f"{check.outcome.upper()}: {check.why}" for check in self._worst_first())

    def to_markdown(self) -> str:
        """For a comment on a pull request."""
        lines = [f"### Kappadesk gate: {self.outcome.upper()}", ""]
        for check in self._worst_first():
            link = f"[Label these first](<{check.link}>)" if "://" in check.link else f"Label them at `{check.link}`"
            lines.append(f"- **{check.outcome.title()}.** {escaped(check.why)}" + (f" {link}" if check.link else ""))
        return "\n".join(lines) + "\n"

    def _worst_first(self) -> list[Decision]:
        return sorted(self.checks, key=lambda check: -list(Outcome).index(check.outcome))

    def __bool__(self) -> bool:
        """So that `assert result` cannot pass a failure."""
        return self.passed

    def to_dict(self) -> dict[str, object]:
        checks = [{"outcome": each.outcome, "passed": each.passed} | vars(each) for each in self.checks]
        return {"outcome": self.outcome, "passed": self.passed, "checks": checks}


def _outcome(estimate: Estimate, limit: Limit) -> Outcome:
    if estimate.low is not None and estimate.low >= limit.value:
        return Outcome.PASS
    return Outcome.FAIL if estimate.high is not None and estimate.high < limit.value else Outcome.UNDECIDED


def decided(estimate: Estimate, limit: Limit, found: str, advice: str) -> Decision:
    outcome, shown = _outcome(estimate, limit), wording.plain(limit.value)
    interval = "sequential 95% interval" if limit.sequential else "95% interval"
    why = {
        Outcome.PASS: f"All of its {interval} is at or above {shown}.",
        Outcome.FAIL: f"All of its {interval} is below {shown}.",
        Outcome.UNDECIDED: f"Too little evidence: its {interval} holds {shown}. {advice}",
    }
    return Decision(outcome, f"{found} {why[outcome]}")


def undecided(why: str) -> Decision:
    return Decision(Outcome.UNDECIDED, why)


def check_within(flag: str, value: float, bounds: tuple[float, float]) -> None:
    if math.isnan(value) or not bounds[0] <= value <= bounds[1]:
        raise InputError(f"{flag} must be from {bounds[0]:g} to {bounds[1]:g}, not {value:g}.")
