"""Loads a criterion's labels and a judge's verdicts as the plain values that the report is made from."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import fields
from typing import Any

from django.db.models import Count, F, TextField, Value
from django.db.models.functions import Coalesce, Left, NullIf
from django.utils.translation import gettext as _

from annotate.db.project_lock import require_whole
from annotate.db.rows import by_first_column
from annotate.labels.criteria import find_criterion
from annotate.labels.guidelines import guidelines_in_use
from annotate.labels.references import edits_of
from annotate.labels.sample import draw_sample
from annotate.labels.tag_votes import load_votes, vocabulary_of
from annotate.models import Answer, Criterion, Project
from annotate.queues import exclusion
from annotate.queues.votes import counted_votes
from judges.models import Attempt, Judge, JudgeVersion, SealedAccess, Verdict
from judges.reports.pair_loading import lengths_of, load_pairs
from judges.review.marks import stored_marks
from judges.versions.endpoints import model_label
from judges.versions.grading import reads_references
from kappadesk.errors import InputError, NotFoundError
from kappadesk.report.dataset import (
    QUESTION_SHOWN,
    RECORDED,
    VERDICT_FIELDS,
    AnswerRow,
    Dataset,
    JudgeData,
    QuestionRow,
    Settings,
    TagData,
    changed_answers,
)
from kappadesk.report.drafted import drafted_of
from kappadesk.report.evidence import Evidence, evidence_of
from kappadesk.report.exclusions import excluded_of
from kappadesk.report.verdicts import ROWS_AT_ONCE, Verdicts, verdicts_of
from kappadesk.rubrics.consensus import ON_SCREEN
from kappadesk.rubrics.scale import CITATION_SCALES, MARKED
from kappadesk.rubrics.tags import DERIVED
from kappadesk.text.reasoning import final_answer
from kappadesk.text.spans import Span


def load_evidence(criterion: Criterion) -> Evidence:
    project, labels = criterion.project, criterion.labels.exclude(source="practice")
    require_whole(project)
    # In this order, an import that completes meanwhile only adds rows that nothing points to.
    sample = draw_sample(criterion)
    answers = list(map(AnswerRow._make, project.answers.order_by("position", "digest").values_list(*AnswerRow._fields)))
    named = project.questions.annotate(
        name=Coalesce(NullIf("key", Value("")), Left("text", QUESTION_SHOWN), output_field=TextField())
    )
    questions = list(map(QuestionRow._make, named.order_by("rank", "digest").values_list(*QuestionRow._fields)))
    failures = defaultdict(set)
    failed = Attempt.objects.filter(system__project=project, status=Attempt.Status.FAILED)
    for system, question_id in failed.values_list("system__name", "question_id"):
        failures[system].add(question_id)
    cited = project.criteria.filter(name__in=CITATION_SCALES) if criterion.name in CITATION_SCALES else ()
    later = labels.filter(blind=True, source__in=(*ON_SCREEN, DERIVED), time__gt=F("rater__saw_verdicts_at"))
    labelled = Answer.objects.filter(pk__in=labels.values("answer"))
    excluded = exclusion.excluded(project).filter(criterion=criterion).values_list("excluded", "rater__name")
    data = Dataset(
        settings=Settings(**{each.name: getattr(project, each.name) for each in fields(Settings)}),
        scale=criterion.scale,
        questions=questions,
        answers=answers,
        sample=sample,
        raters=dict(project.raters.values_list("id", "name")),
        lengths={pk: len(final_answer(text)) for pk, text in labelled.values_list("pk", "text").iterator(ROWS_AT_ONCE)},
        meta=project.questions.values_list("id", "meta").iterator(5000),
        failures=failures,
        citations={each.scale: sample.votes if each == criterion else counted_votes(each) for each in cited},
        rubric_version=criterion.version,
        judge_count=len(judges_of(criterion)),
        labels_on_older_rubric=labels.filter(rubric_version__lt=criterion.version).count(),
        labelled_after_verdicts=dict(later.values_list("rater__name").annotate(Count("id"))),
        excluded=excluded_of(excluded, project.excluded_before, project.excluded_before_guidelines, sample.gaps),
        guidelines=guidelines_in_use(criterion),
        texts=_texts,
        pairs=lambda: load_pairs(project),
        lengths_of=lengths_of,
        tags=lambda: _tags(criterion),
        drafted=drafted_of(project.questions.filter(drafted__isnull=False).values_list("drafted", flat=True)),
        marks=stored_marks(criterion.labels.all()) if criterion.unit == "span" else {},
    )
    return evidence_of(data)


def load_verdicts(evidence: Evidence, version: JudgeVersion, *, blind: bool = True) -> Verdicts:
    return _load_versions(evidence, [version], blind)[0]


def load_current(evidence: Evidence, judges: Sequence[Judge]) -> list[Verdicts]:
    """The verdicts of each judge's current version."""
    return _load_versions(evidence, [judge.current for judge in judges if judge.current], blind=True)


def _load_versions(evidence: Evidence, versions: Sequence[JudgeVersion], blind: bool) -> list[Verdicts]:
    """The versions are of one project. What most of them lack, such as repeats, is looked for in one query."""
    if not versions:
        return []
    firsts = Verdict.objects.filter(repeat=0)
    attempted = firsts.filter(status__in=Verdict.ATTEMPTED).values_list(*VERDICT_FIELDS)
    renewed = firsts.filter(version__in=versions, before_review__isnull=False)
    before_review = by_first_column(renewed.values_list("version", "answer", "before_review"))
    repeated = set(Verdict.objects.filter(version__in=versions, repeat__gt=0).values_list("version").distinct())
    accesses = SealedAccess.objects.filter(judge__in=[each.judge_id for each in versions])
    sealed_looks = by_first_column(accesses.values_list("judge", "answer"))
    has_edits = edits_of(versions[0].judge.project).exists()

    def load(version: JudgeVersion) -> Verdicts:
        judge, seen = version.judge, [answer_id for (answer_id,) in sealed_looks[version.judge_id]]  # None for a test
        data = JudgeData(
            name=judge.name,
            verdicts=attempted.filter(version=version).iterator(ROWS_AT_ONCE),
            number=version.number,
            evaluator=version.evaluator,
            model=version.model,
            untried_model=_untried_model(version),
            own_criterion=judge.criterion.name == evidence.scale.name,
            parts={} if evidence.scale.whole else _parts(version),
            repeats=_repeats(version) if (version.pk,) in repeated else [],
            before_review=dict(before_review[version.pk]),
            corrected_questions=_corrected_before(version) if has_edits else set(),
            changed=_changed(version),
            tuned=version.tuned,
            tuned_on=version.tuned_on,
            sealed_tests=seen.count(None),
            sealed_answers_seen=len(seen) - seen.count(None),
            reasons=lambda ids: dict(firsts.filter(version=version, answer__in=ids).values_list("answer_id", "reason")),
            spans=_spans(version, evidence) if judge.criterion.unit == "span" else {},
        )
        return verdicts_of(evidence, data, blind=blind)

    return [load(version) for version in versions]


def judges_of(criterion: Criterion) -> list[Judge]:
    """The judges that speak about a criterion, by name. One judge can speak about the parts of several criteria."""
    judges = _current_judges(criterion.project)
    return sorted((judge for judge in judges if _speaks_about(judge, criterion)), key=lambda judge: judge.name)


def find_judges(criterion: Criterion, names: Sequence[str]) -> list[Judge]:
    """A judge of another criterion may be chosen, if it gives numbers or this criterion's values."""
    known = {judge.name: judge for judge in _current_judges(criterion.project)}
    chosen = {}
    for name in names:
        judge = known.get(name) or next((known[own] for own in known if own.casefold() == name.casefold()), None)
        if judge is None:
            message = _("The project has no judge “%(name)s”. Its judges are: %(names)s.")
            raise NotFoundError(message % {"name": name, "names": ", ".join(sorted(known)) or _("none yet")})
        if not _speaks_about(judge, criterion):
            others = Verdict.objects.filter(version=judge.current)
            if others.exclude(value__in=("", *criterion.scale.values, *criterion.scale.classes)).exists():
                message = _("The verdicts of “%(name)s” are not values of “%(criterion)s”.")
                raise InputError(message % {"name": judge.name, "criterion": criterion.name})
        chosen[judge.name] = judge
    return [chosen[name] for name in sorted(chosen)]


def _current_judges(project: Project) -> list[Judge]:
    judges = list(project.judges.filter(removed=False, current__isnull=False).select_related("current", "criterion"))
    for judge in judges:
        judge.current.judge = judge  # type: ignore[union-attr]  # or each version would load it again
    return judges


def _parts(version: JudgeVersion) -> dict[int, Any]:
    answered = version.verdicts.filter(repeat=0, status__in=(Verdict.Status.SCORED, Verdict.Status.NOT_APPLICABLE))
    return dict(answered.values_list("answer_id", "detail__parts"))


def _repeats(version: JudgeVersion) -> list[tuple[Any, ...]]:
    scored = version.verdicts.filter(status=Verdict.Status.SCORED)
    again = scored.filter(answer_id__in=scored.filter(repeat__gt=0).values("answer_id"))
    return list(again.values_list("answer_id", "repeat", "value", "score"))


def _spans(version: JudgeVersion, evidence: Evidence) -> dict[int, list[Span] | None]:
    marked = version.verdicts.filter(repeat=0, value=MARKED).values_list("answer_id", "detail__spans")
    return {pk: spans for pk, spans in marked.iterator(ROWS_AT_ONCE) if pk in evidence.data.marks}


def _tags(criterion: Criterion) -> TagData | None:
    def judged(name: str) -> tuple[Evidence, list[Verdicts]]:
        own = find_criterion(project, name)
        evidence = load_evidence(own)
        return evidence, load_current(evidence, judges_of(own))

    project = criterion.project
    if not (vocabulary := vocabulary_of(project)).current or criterion != find_criterion(project):
        return None
    return TagData(vocabulary, load_votes(project, vocabulary), judged)


def _texts(answer_ids: Collection[int]) -> dict[int, tuple[str, str]]:
    found = Answer.objects.filter(pk__in=answer_ids).values_list("pk", "question__text", "text")
    return {pk: (question, answer) for pk, question, answer in found}


def _speaks_about(judge: Judge, criterion: Criterion) -> bool:
    if judge.criterion_id == criterion.pk:
        return True
    verdicts = Verdict.objects.filter(version=judge.current)
    return not criterion.scale.whole and verdicts.filter(detail__parts__has_key=criterion.name).exists()


def _corrected_before(version: JudgeVersion) -> set[int]:
    """The questions whose reference was corrected after they were labelled, and before this version judged them."""
    if not (version.evaluator == RECORDED or reads_references(version)):
        return set()
    edits = edits_of(version.judge.project)
    if version.evaluator == RECORDED:
        edits = edits.filter(time__lt=version.created)
    return set(edits.filter(question__answers__labels__time__lt=F("time")).values_list("question_id", flat=True))


def _changed(version: JudgeVersion) -> set[int]:
    if version.evaluator != RECORDED or version.number == 1:
        return set()
    given = Verdict.objects.filter(version__judge=version.judge, repeat=0, status=Verdict.Status.SCORED)
    new, old = (
        dict(given.filter(version__number=n).values_list("answer", "value"))
        for n in (version.number, version.number - 1)
    )
    return changed_answers(old, new)


def _untried_model(version: JudgeVersion) -> str:
    if version.endpoint is None or version.endpoint.revision == 1:
        return ""
    mark = model_label(version.endpoint, version.model).removeprefix(version.model)
    return "" if version.verdicts.filter(reported_model__endswith=mark).exists() else version.model + mark
