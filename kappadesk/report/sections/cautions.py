"""What the opening figures leave out, or rest on."""

from kappadesk.report.blocks import Text, named
from kappadesk.report.sections.drift import drift_warnings
from kappadesk.report.sections.systems import MANY_LEFT_OUT, best_systems_first, scale_doubts
from kappadesk.report.sections.trust import best_first, doubts_about
from kappadesk.report.values import Dominance, JudgeReport, Report, SystemReport
from kappadesk.report.wording import count, decimal, joined, listed, names, percent, questions, stated
from kappadesk.rubrics.presets import translated
from kappadesk.stats.correction import MIN_LABELS
from kappadesk.stats.trust import Level
from kappadesk.text.language import gettext as _

ONE_BY_ONE = 4  # more systems than this share a sentence
GAPS_IN_FULL = 2  # on the first screen
MANY_SKIPS = 0.05


def cautions(report: Report) -> list[Text]:
    """All of them. The next three functions choose those that stand on the first screen."""
    return _warnings(
        *_of_exclusions(report),
        *_of_guidelines(report),
        *_of_labels(report),
        *_of_dominance(*(judge.dominant for judge in best_first(report)), report.humans.dominant),
        *(text for judge in report.judges for text in _of_judge(report, judge)),
        *(text for judge in report.judges for text in _of_uneven_verdicts(report, judge)),
        *_of_people(report),
        *_of_skips(report),
        *_of_drafts(report),
    )


def score_cautions(report: Report) -> list[Text]:
    gaps = {system.name: text for system in best_systems_first(report) if (text := gaps_in_score(system))}
    others = list(gaps)[GAPS_IN_FULL:]
    more = [_("Other scores leave questions out too: %(names)s.") % {"names": names(others)}] if others else []
    return _warnings(
        *list(gaps.values())[:GAPS_IN_FULL],
        *more,
        *_of_people(report),
        *_of_skips(report),
        *_of_exclusions(report),
        *_of_guidelines(report),
        *_of_drafts(report),
    )


def label_cautions(report: Report, leader: JudgeReport | None) -> list[Text]:
    """A dominant class lowers kappa, so it changes nothing for a judge that agrees well."""
    lowered = _of_dominance(leader.dominant) if leader and leader.trust.level != Level.WELL else []
    return _warnings(*_of_labels(report), *lowered)


def judge_cautions(report: Report, leader: JudgeReport) -> list[Text]:
    """Of the other judges only a drift stands here, since a gate may still rest on them."""
    return [
        *_warnings(*doubts_about(report, leader), *_of_judge(report, leader), *_of_bias(report, leader)),
        *drift_warnings(report),
    ]


def misestimate(judge: JudgeReport, system: SystemReport) -> float:
    """The judge's own score minus the system's. 0 unless it speaks for the system, and is clearly off."""
    alone, score = system.uncorrected[judge.name], system.best.value
    if alone is None or score is None or system.unjudged[judge.name] or judge.gives == "score":
        return 0
    if system.labelled < MIN_LABELS and not system.fully_labelled:  # the sample is as likely to be off
        return 0
    if system.without_verdict.get(judge.name, 0) > MANY_LEFT_OUT * system.answers:
        return 0
    return alone - score if system.best.excludes(alone) and abs(alone - score) >= 0.02 else 0


def _warnings(*sentences: str) -> list[Text]:
    return [Text(sentence, "warning") for sentence in sentences]


def gaps_in_score(system: SystemReport) -> str:
    """To stand beside the score, since it changes what the score means."""
    figures = {"system": named(system.name), "all": count(system.questions)}
    found = []
    if system.unanswered:
        sentence = _("%(system)s has no answer to %(questions)s that the project asks, and its score leaves them out.")
        if system.failed:
            sentence = _("%(system)s failed on %(questions)s, which its score leaves out.")
        if 0 < system.failed < system.unanswered:
            sentence = _("%(system)s has no answer to %(questions)s, and failed on %(failed)s of them.")
        found.append(sentence % (figures | {"questions": questions(system.unanswered), "failed": count(system.failed)}))
        if system.with_unanswered and system.with_unanswered.value is not None:
            found.append(
                _("With those counted as missing, it scores %(score)s.") % {"score": stated(system.with_unanswered)}
            )
    if (part := system.unsampled) and part.share > MANY_SKIPS:
        sentence = _("No label speaks for %(n)s of the %(all)s questions of %(system)s, which could score anything.")
        if system.added_later == part.questions:
            sentence = _("Questions added later have no labels yet: %(n)s of the %(all)s questions of %(system)s.")
        found.append(sentence % (figures | {"n": count(part.questions)}))
        if system.unit == "requests":
            found.append(_("They are %(share)s of its requests.") % {"share": percent(part.share)})
        if part.others.value is not None:
            found.append(_("On the other questions alone it scores %(score)s.") % {"score": stated(part.others)})
    if system.unscored > MANY_LEFT_OUT * system.labelled and system.best.value is not None:
        sentence = _(
            "The score of %(system)s rests on %(share)s of its labelled answers: the others have nothing to score."
        )
        found.append(sentence % (figures | {"share": percent(1 - system.unscored / system.labelled)}))
    return joined(*found)


def _of_drafts(report: Report) -> list[str]:
    drafted, found = report.method.drafted, []
    figures = {"all": questions(report.method.questions), "models": names(drafted.models)}
    written = _("A model (%(models)s) wrote %(n)s of the %(all)s from documents. People checked %(share)s of those.")
    cut = _("Cut out of documents, with no model: %(n)s of the %(all)s. People checked %(share)s of those.")
    for sentence, n, checked in (
        (written, drafted.written, drafted.written_checked),
        (cut, drafted.cut, drafted.cut_checked),
    ):
        if n:
            found.append(sentence % (figures | {"n": count(n), "share": percent(checked / n)}))
    return [joined(*found)] if found else []


def _of_exclusions(report: Report) -> list[str]:
    excluded = report.method.excluded
    if not excluded.labels:
        return []
    reasons = [(n, _("%(n)s by %(name)s"), {"name": named(name)}) for name, n in excluded.by_annotator.items()] + [
        (
            excluded.by_date,
            _("%(n)s from before %(time)s UTC"),
            {"time": (excluded.before or "")[:16].replace("T", " ")},
        ),
        (
            excluded.by_guidelines,
            _("%(n)s from before version %(version)s of the guidelines"),
            {"version": str(excluded.before_guidelines)},
        ),
        (excluded.reviews, _("%(n)s that reviewed those"), {}),
        (excluded.imported, _("%(n)s imported as excluded"), {}),
    ]
    which = listed(words % (figures | {"n": count(n)}) for n, words, figures in reasons if n)
    gaps = _(
        "Answers of an imported sample that have no label left, and count as skipped until they get one: %(n)s."
    ) % {"n": count(excluded.sample_gaps)}
    sentence = _("Excluded labels count in no figure: %(labels)s.") % {"labels": which}
    return [joined(sentence, gaps if excluded.sample_gaps else "")]


def _of_guidelines(report: Report) -> list[str]:
    made = report.method.guidelines
    if not made.earlier:
        return []
    sentence = _(
        "The guidelines have changed: %(n)s of the %(all)s labels were made before version %(version)s, and still "
        "count. If the change alters how answers are graded, ask for those again under Settings."
    )
    everything = made.current + made.earlier + made.unknown
    return [sentence % {"n": count(made.earlier), "all": count(everything), "version": made.version}]


def _of_labels(report: Report) -> list[str]:
    method, humans, found = report.method, report.humans, []
    if method.labels_used and not report.random_sample:
        found.append(_("The labels are not a random sample, so every figure of agreement describes these labels only."))
    alpha = humans.leading_alpha
    if alpha.value is not None and alpha.value < method.poor_kappa:
        sentence = _("People may agree too little to calibrate a judge: their alpha is %(alpha)s.")
        if humans.trust.level == Level.POORLY:
            sentence = _(
                "People agree too little to calibrate a judge: their alpha is %(alpha)s. Clarify the guidelines."
            )
        found.append(sentence % {"alpha": stated(alpha)})
    skipped = method.skipped - method.excluded.sample_gaps  # nobody skipped those, and they have their own caution
    if skipped > MANY_SKIPS * (method.answers_used + method.skipped):
        sentence = _("People skipped %(share)s of the sample. If those were the hard ones, agreement is overstated.")
        found.append(sentence % {"share": percent(skipped / (method.answers_used + method.skipped))})
    return found


def _of_dominance(*candidates: Dominance | None) -> list[str]:
    if not (dominant := next(filter(None, candidates), None)):
        return []
    sentence = _("One class dominates: “%(name)s” is %(share)s. Kappa can then be low though agreement is high.")
    return [sentence % {"name": translated(dominant.name), "share": percent(dominant.share)}]


def _of_judge(report: Report, judge: JudgeReport) -> list[str]:
    name, attempted, found = named(judge.name), judge.scored + judge.failed, scale_doubts(report, judge)
    if len(judge.reported_models) > 1:
        sentence = _("The model behind %(judge)s has changed: its endpoint reported %(models)s. Measure it again.")
        found.append(sentence % {"judge": name, "models": listed(m.name for m in judge.reported_models)})
    if judge.scored and judge.failed > MANY_LEFT_OUT * attempted:
        sentence = _("%(judge)s failed on %(share)s of its answers. Its agreement speaks only of the others.")
        found.append(sentence % {"judge": name, "share": percent(judge.failed / attempted)})
    if judge.scored and judge.not_applicable > MANY_LEFT_OUT * (attempted + judge.not_applicable):
        sentence = _("%(judge)s applies to only %(share)s of the answers. Its own figures speak only of those.")
        found.append(sentence % {"judge": name, "share": percent(attempted / (attempted + judge.not_applicable))})
    return found


def _of_uneven_verdicts(report: Report, judge: JudgeReport) -> list[str]:
    """A system that retrieves nothing when in doubt, for one, is judged only where it was sure."""
    lacking = {
        system.name: system.without_verdict.get(judge.name, 0) / system.answers
        for system in report.systems
        if system.answers and system.uncorrected.get(judge.name) is not None
    }
    ordered = sorted(lacking, key=lacking.__getitem__)
    if not ordered or lacking[most := ordered[-1]] - lacking[least := ordered[0]] <= MANY_LEFT_OUT:
        return []
    sentence = _(
        "%(judge)s gives no grade to %(share)s of the answers of %(system)s, against %(other_share)s for %(other)s. "
        "So its own figures do not compare them fairly."
    )
    figures = {"judge": named(judge.name), "system": named(most), "other": named(least)}
    return [sentence % (figures | {"share": percent(lacking[most]), "other_share": percent(lacking[least])})]


def _of_bias(report: Report, judge: JudgeReport) -> list[str]:
    """For whoever would take its own figures at their word."""
    if any(each.real and each.judge == judge.name for each in report.reversals):
        return [_("Uncorrected, %(judge)s puts some systems in the wrong order.") % {"judge": named(judge.name)}]
    system = max(report.systems, key=lambda each: abs(misestimate(judge, each)), default=None)
    if not (system and (bias := misestimate(judge, system))):
        return []
    sentence = _("Uncorrected, %(judge)s underestimates %(system)s by %(gap)s.")
    if bias > 0:
        sentence = _("Uncorrected, %(judge)s overestimates %(system)s by %(gap)s.")
    return [sentence % {"judge": named(judge.name), "system": named(system.name), "gap": decimal(abs(bias))}]


def _of_people(report: Report) -> list[str]:
    found = []
    for system in report.systems:
        if (severity := system.severity) and severity.gap.value is not None:
            sentence = _(
                "%(rater)s grades higher than others, by %(gap)s. "
                "Graded as others do, %(system)s would score about %(shift)s less."
            )
            if severity.shift < 0:
                sentence = _(
                    "%(rater)s grades lower than others, by %(gap)s. "
                    "Graded as others do, %(system)s would score about %(shift)s more."
                )
            gap = severity.gap if severity.shift > 0 else severity.gap.mapped(-1)
            figures = {"rater": named(severity.rater), "system": named(system.name), "gap": stated(gap)}
            found.append(sentence % (figures | {"shift": decimal(abs(severity.shift))}))
    return found[:ONE_BY_ONE]


def _of_skips(report: Report) -> list[str]:
    """An interval takes skips to be like the other questions, which they seldom are."""
    sentence = _(
        "People skipped %(questions)s of %(system)s. With those at the worst its score is %(worst)s, and at the best "
        "%(best)s."
    )
    if report.method.excluded.sample_gaps:
        sentence = _(
            "Skips or excluded labels leave %(questions)s of %(system)s without a label. With those at the worst its "
            "score is %(worst)s, and at the best %(best)s."
        )
    skipping = [
        sentence
        % {
            "questions": questions(system.skipped),
            "system": named(system.name),
            "worst": stated(system.skips.worst),
            "best": stated(system.skips.best),
        }
        for system in sorted(report.systems, key=lambda system: -system.skipped)
        if system.skips and system.skipped > MANY_SKIPS * (system.labelled + system.skipped)
    ]
    return skipping[:ONE_BY_ONE]
