"""The sealed test: one version against another, paired, on labels that neither has learned from."""

from contextlib import suppress
from dataclasses import asdict, dataclass

from django.utils.translation import gettext as _

from annotate.models import ConsensusLabel
from judges.models import JudgeVersion
from judges.versions import configs, learned, open_half, sealed_access
from judges.versions.grading import evaluator_of, learns, members_of
from kappadesk.errors import ConflictError, InputError
from kappadesk.identity import unit_digest
from kappadesk.stats.coefficients import label_kappa
from kappadesk.stats.estimate import Estimate

BETTER, WORSE, NOT_SHOWN = "better", "worse", "not-shown"


@dataclass(frozen=True)
class SealedTest:
    """Stored in a SealedAccess, which travels in exports: it names the baseline, and holds no id."""

    outcome: str
    against: str
    against_version: int
    measure: str  # "kappa", or "spearman" for a version that gives only scores
    version: Estimate
    baseline: Estimate
    difference: Estimate
    baseline_rounded: bool  # the baseline gives scores, each read as the grade that is nearest to it
    unanswered: int  # where only the baseline gave a verdict; these count against the version
    random_sample: bool
    weighted: bool = False  # the kappa is weighted, as the scale is ordered


def baseline_for(version: JudgeVersion) -> JudgeVersion | None:
    """Its parent. `learned` must beat the best judge that it reads, or else the best that needs no model either."""
    if not learns(version):
        parent = version.parent
        if parent and configs.successor(parent) == version:  # it is its parent under new rules, with the same rival
            return baseline_for(parent) or parent
        return parent
    others = [
        each
        for each in learned.candidates(version.judge.project_id).values()
        if each.judge.criterion_id == version.judge.criterion_id
    ]
    free = [each for each in others if (kind := evaluator_of(each)) and kind.gives == "value" and not kind.chat_calls]
    rivals = members_of(version) or free or others
    items, scale = open_half.training_examples(version.judge.criterion), version.judge.criterion.scale

    def open_kappa(rival: JudgeVersion) -> float:
        verdicts = open_half.verdicts_on(rival, (item.answer_id for item in items))
        said = [scale.merge(getattr(verdicts.get(item.answer_id), "value", "")) for item in items]
        return label_kappa([item.merged for item in items], said, scale.distance) or 0

    return max(rivals, key=open_kappa, default=version.parent)


def checked_baseline(version: JudgeVersion, chosen: JudgeVersion | None = None) -> JudgeVersion:
    baseline = chosen or baseline_for(version)
    if baseline is None:
        message = _("This version of “%(name)s” has no parent. Choose another judge to test it against.")
        raise InputError(message % {"name": version.judge.name})
    if baseline == version:
        raise InputError(_("A version cannot be tested against itself."))
    if baseline.judge.criterion_id != version.judge.criterion_id and baseline not in members_of(version):
        raise InputError(_("Only two judges of the same criterion can be tested against each other."))
    return baseline


def sealed_answers(version: JudgeVersion) -> list[int]:
    """The ids of the labelled answers that both sides must judge. No label is read."""
    labelled = ConsensusLabel.objects.filter(criterion_id=version.judge.criterion_id, answer__question__sealed=True)
    turns = version.judge.project.questions.exclude(conversation="").values_list("digest", "conversation")
    seen = set(version.tuned_on)
    seen |= {unit_digest(*turn) for turn in turns if turn[0] in seen}
    rows = labelled.values_list("answer_id", "answer__question__digest", "answer__question__conversation")
    return sorted({pk for pk, *question in rows if unit_digest(*question) not in seen})


def take_test(version: JudgeVersion, baseline: JudgeVersion) -> SealedTest:
    """Compares the two, and records that as test-set access. Both must have judged the `sealed_answers`."""
    from judges.tuning.comparison import compare  # it loads SciPy

    found = compare(version, baseline)
    if not (difference := found["difference"]).n:
        raise ConflictError(_("No labelled answer in the sealed half can test these two yet. Label more answers."))
    outcome = NOT_SHOWN if not difference.excludes(0) else BETTER if difference.value > 0 else WORSE
    test = SealedTest(outcome, baseline.judge.name, baseline.number, **found)
    sealed_access.count_look(version, sealed_access.TEST, **asdict(test))
    if baseline.judge_id != version.judge_id:
        sealed_access.count_use(baseline)  # its agreement is shown too
    return test


def tests_of(version: JudgeVersion) -> list[SealedTest]:
    """Its stored results, newest first. Reading them again does not count as test-set access."""
    from pydantic import TypeAdapter, ValidationError

    tests = []
    for access in version.sealed_tests.order_by("-time", "-pk"):
        with suppress(ValidationError):  # another kind of access, or an imported one of another shape
            tests.append(TypeAdapter(SealedTest).validate_python(access.result))
    return tests


def headline(version: JudgeVersion, test: SealedTest) -> str:
    names = {"this": title(version), "that": _title(test.against, test.against_version)}
    if test.outcome == BETTER:
        return _("Better: on the sealed half, %(this)s agrees with people more than %(that)s does.") % names
    if test.outcome == WORSE:
        return _("Worse: on the sealed half, %(this)s agrees with people less than %(that)s does.") % names
    return _("Not shown: the sealed half cannot tell %(this)s from %(that)s.") % names


def explanation(version: JudgeVersion, test: SealedTest) -> list[str]:
    from kappadesk.report import wording

    kappa = _("Weighted kappa") if test.weighted else _("Kappa")
    figures = {
        "measure": kappa if test.measure == "kappa" else _("Spearman's correlation"),
        "version": wording.stated(test.version),
        "baseline": wording.stated(test.baseline),
        "difference": wording.stated(test.difference, wording.signed),
        "n": wording.count(test.difference.n),
    }
    said = [_("%(measure)s: %(version)s against %(baseline)s. Difference: %(difference)s, on %(n)s labels.") % figures]
    if test.baseline_rounded:
        said.append(_("The other gives scores, so each score was read as the grade nearest to it."))
    if test.unanswered:
        said.append(_("Verdicts that only the other gave count against this version: %(n)s.") % {"n": test.unanswered})
    if not test.random_sample:
        said.append(_("The labels are not a random sample, so this describes these labels only."))
    if learns(version):
        recommended = test.outcome == BETTER and test.random_sample
        advice = _("It is recommended over “%(name)s”.") if recommended else _("It is not recommended over “%(name)s”.")
        said.append(advice % {"name": test.against})
    return said


def title(version: JudgeVersion) -> str:
    return _title(version.judge.name, version.number)


def _title(name: str, number: int) -> str:
    return _("%(name)s (version %(number)s)") % {"name": name, "number": number}
