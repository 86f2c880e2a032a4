"""The verdict of one version on one answer."""

import hashlib
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from json.encoder import encode_basestring_ascii as quoted

from django.utils.translation import gettext as _

from annotate.labels.parts import statements_of
from annotate.models import Answer, Question
from judges.models import JudgeVersion
from judges.versions import learned, panel
from judges.versions.members import members
from judges.versions.retrieval import with_misses
from kappadesk.errors import ConflictError
from kappadesk.evaluators.base import Case, Evaluator, Judgement, Model, Setup
from kappadesk.evaluators.fitted import grader, reads_statements
from kappadesk.evaluators.registry import EVALUATORS
from kappadesk.functions import inputs
from kappadesk.functions.roles import PYTHON
from kappadesk.report.dataset import RECORDED
from kappadesk.rubrics.scale import Option, Scale

Step = Callable[[Model], Judgement]


# The kinds of judge that read other judges' verdicts. Each module has `KIND`, `checked_settings` and `combine`.
COMBINERS = {panel.KIND.name: panel, learned.KIND.name: learned}
KINDS: dict[str, Evaluator] = EVALUATORS | {name: combiner.KIND for name, combiner in COMBINERS.items()}


def evaluator_of(version: JudgeVersion) -> Evaluator | None:
    """None for a version that cannot run, such as one whose verdicts were imported or come from a function."""
    return KINDS.get(version.evaluator)


def follows_rubric(version: JudgeVersion) -> bool:
    return version.evaluator in KINDS and KINDS[version.evaluator].follows_rubric


def learns(version: JudgeVersion) -> bool:
    return version.evaluator in KINDS and KINDS[version.evaluator].learns


def steps_for(version: JudgeVersion, cases: Mapping[int, Case]) -> list[Step]:
    """A function for each case, given by its answer's id.

    The database is read here, as the functions run in threads that have none.
    """
    if combiner := COMBINERS.get(version.evaluator):
        return [_constant(judgement) for judgement in combiner.combine(version, cases)]
    setup = setup_of(version)
    if reads_statements(version.evaluator, setup.scale):
        answers = Answer.including_hidden.defer("contexts").in_bulk(cases)
        cases = {pk: replace(case, statements=statements_of(answers[pk])) for pk, case in cases.items()}
    cases = with_misses(version, with_passages(version, cases))
    grade = grader(version.evaluator, setup, version.fitted)
    return [partial(grade, case) for case in cases.values()]


def own_fields(version: JudgeVersion) -> set[str] | None:
    """What a user's function or template reads, such as "references". None for any other judge."""
    return inputs.own_fields(version.evaluator, version.settings, version.prompt)


def with_passages(version: JudgeVersion, cases: Mapping[int, Case]) -> Mapping[int, Case]:
    """Adds each question's passages, which can be large, if the version reads them."""
    if "passages" not in (own_fields(version) or ()):
        return cases
    passages = dict(Question.including_hidden.filter(answers__in=list(cases)).values_list("answers", "passages"))
    return {pk: replace(case, passages=passages.get(pk, ())) for pk, case in cases.items()}


def members_of(version: JudgeVersion) -> list[JudgeVersion]:
    return members(version) if version.evaluator in COMBINERS else []


def setup_of(version: JudgeVersion) -> Setup:
    criterion = version.judge.criterion
    scale = criterion.scale
    for earlier in criterion.earlier_versions if follows_rubric(version) and not version.prompt else ():
        if earlier["version"] == version.rubric_version:
            options = tuple(Option(**option) for option in earlier["options"])
            scale = Scale(criterion.name, options, earlier["unit"], earlier["question"])
    return Setup(scale, version.guidelines, version.prompt, version.examples, version.settings)


def case_of(answer: Answer) -> Case:
    asked = answer.question
    lists = (asked.references, answer.contexts, asked.history, asked.meta, answer.statements)
    return Case(asked.text, answer.text, *lists, drafted=asked.drafted or {})


def reads_references(version: JudgeVersion) -> bool:
    own = inputs.reads_references(version.evaluator, version.settings, version.prompt)
    return own or any(map(reads_references, members_of(version)))


def inputs_hash(question: str, answer_digest: str, references: Sequence[str] | None) -> str:
    """`references` is None for a judge that does not read them."""
    listed = "null" if references is None else f"[{', '.join(map(quoted, references))}]"
    as_json = f"[{quoted(question)}, {quoted(answer_digest)}, {listed}]"  # as `json.dumps` writes it, but faster
    return hashlib.sha256(as_json.encode()).hexdigest()[:32]


def _constant(judgement: Judgement) -> Step:
    return lambda _model: judgement


def takes_examples(version: JudgeVersion) -> bool:
    kind = evaluator_of(version)
    return bool(kind and kind.default_prompt) and version.judge.criterion.unit != "span"


def command_for(version: JudgeVersion) -> str:
    """The command that runs a function's version, for a person to read. Empty for any other judge."""
    if version.evaluator != PYTHON:
        return ""
    judge, settings = version.judge, version.settings
    words = ["kappadesk", "judge", judge.project.slug, judge.name, "--python", str(settings.get("function"))]
    return shlex.join([*words, f"--scale={settings['scale']}"] if settings.get("scale") else words)


def why_not_runnable(version: JudgeVersion) -> str:
    kind = evaluator_of(version)
    if command := command_for(version):
        message = _("“%(name)s” is a Python function, so it runs only from your own script or terminal: %(command)s")
        return message % {"name": version.judge.name, "command": command}
    if kind is None and version.evaluator != RECORDED:
        message = _("“%(name)s” needs the evaluator “%(evaluator)s”, which is not installed here.")
        return message % {"name": version.judge.name, "evaluator": version.evaluator}
    if kind is None:
        return _("The verdicts of “%(name)s” were imported, so it cannot run here.") % {"name": version.judge.name}
    if version.endpoint_id is None and (kind.chat_calls or version.settings.get("embedding_model")):
        return _("“%(name)s” has no endpoint here. Choose one, which makes a new version.") % {
            "name": version.judge.name
        }
    if version.judge.removed:
        return _("“%(name)s” has been removed. Bring it back first.") % {"name": version.judge.name}
    return ""


def check_runnable(version: JudgeVersion) -> None:
    if problem := why_not_runnable(version):
        raise ConflictError(problem)
