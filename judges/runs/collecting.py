"""Asking a system under test each of a project's questions."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Max
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotate.models import Answer, Project, Question, Submission, System
from judges.models import Attempt, Endpoint, Run
from judges.runs import control, planning
from judges.runs.jobs import Item, Outcome
from judges.runs.leases import Lease
from kappadesk import identity
from kappadesk.errors import ConflictError, InputError
from kappadesk.formats import cells
from kappadesk.formats.contexts import split_contexts
from kappadesk.functions.roles import SystemReply
from kappadesk.llm.model import RecordingModel
from kappadesk.llm.tools.conversation import Conversation
from kappadesk.text.storable import storable
from kappadesk.text.tokens import estimate_tokens, first_tokens

DEFAULT_PROMPT = (
    "Answer the question briefly, in its own language. If you do not know the answer, say “I don't know”. "
    "If the question rests on a false premise, say so."
)
_WITH_PASSAGES = "Numbered passages come before the question. Cite those that you rely on, as in [1]."
_WITH_TOOLS = "Look facts up with the tools. Their results are numbered: cite those that you rely on, as in [1]."
TOOLS_UNUSED = gettext_noop(
    "The model has called no tool for any answer. Check that its server supports tool calls, or ask for them in "
    "the instructions."
)
_GIVEN = ("references", "passages", "history", "meta")  # to a user's system, beside the question


@dataclass(frozen=True)
class SystemConfig:
    """How a system is asked. All of one system's answers come from the same config."""

    model: str = ""
    passages: int = 0  # the first this many of each question's
    context_tokens: int = 4000
    max_tokens: int | None = None
    prompt: str = ""
    function: str = ""  # in place of a model: the name of a user's function, or of a service's file
    fingerprint: str = ""  # of its source, or of the service's description
    tools: str = ""  # the address of an OpenAPI description
    operations: tuple[str, ...] = ()  # the names of those that the model is offered
    max_calls: int = 5  # for one question
    tool_tokens: int = 4000  # of their results

    @property
    def label(self) -> str:
        return self.model or self.function or self.fingerprint


def start_collection(
    project: Project, system_name: str, endpoint: Endpoint | None, config: SystemConfig, **limits: Any
) -> Run:
    """Asks the questions that the system has not answered. `limits` are those of `control.launch`."""
    name, config = storable(system_name).strip(), _checked(config)
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise InputError(_("A system needs a name of up to 100 characters."))
    if not project.questions.exists():
        raise ConflictError(_("The project has no questions yet. Import some first."))
    with transaction.atomic():
        project.lock_row()
        named = System.including_hidden.filter(project=project, name=name)
        if named.exists() and not project.systems.filter(name=name).exists():
            raise ConflictError(_("An import is adding a system “%(name)s”. Wait for it to end.") % {"name": name})
        system, _created = System.objects.get_or_create(project=project, name=name)
        if system.retired:
            raise ConflictError(_("“%(name)s” is retired. Restore it first.") % {"name": name})
        _check_same_system(system, config)
        System.objects.filter(pk=system.pk).update(model=config.label)
        run = Run.objects.open().filter(system=system).select_for_update(no_key=True).first()
        if run and system_config_of(run) != config:  # it has no answers, so these settings put a mistake right
            control.cancel(run)
            run = None
        if run is None:
            last = system.submissions.aggregate(last=Max("wave"))["last"]
            options = {**asdict(config), "wave": 0 if last is None else last + 1}
            run = Run(project=project, kind=Run.Kind.COLLECT, system=system, options=options)
        return control.launch(run, endpoint, **limits)


def system_config_of(run: Run) -> SystemConfig:
    stored = {name: value for name, value in run.options.items() if name != "wave"}
    return SystemConfig(**stored | {"operations": tuple(stored.get("operations", ()))})


def tools_went_unused(run: Run) -> bool:
    """Its answers then say nothing about the tools. Some servers drop them from a request without a word."""
    if not (calls := tuple(f"{name}(" for name in system_config_of(run).operations)):
        return False
    given = Submission.objects.filter(system=run.system_id).values_list("answer__contexts", flat=True)
    return given.exists() and not any(each.startswith(calls) for contexts in given.iterator(100) for each in contexts)


def _checked(config: SystemConfig) -> SystemConfig:
    if config.function or config.fingerprint:
        return SystemConfig(function=storable(config.function), fingerprint=storable(config.fingerprint))
    model, prompt = storable(config.model).strip(), storable(config.prompt).replace("\r\n", "\n").strip()
    if not model:
        raise InputError(_("Name the model to ask."))
    if not 0 <= config.passages <= 1000:
        raise InputError(_("Give the system from 0 to 1,000 passages."))
    budgets = config.context_tokens, config.max_tokens, config.tool_tokens
    if not all(0 < tokens <= 10_000_000 for tokens in budgets if tokens is not None):
        raise InputError(_("A number of tokens must be from 1 to 10,000,000."))
    if not 1 <= config.max_calls <= 100:
        raise InputError(_("Allow the system from 1 to 100 calls."))
    plain = SystemConfig(model, config.passages, config.context_tokens, config.max_tokens, prompt or DEFAULT_PROMPT)
    if not config.tools:
        return plain
    return replace(config, model=model, prompt=plain.prompt, operations=tuple(sorted(config.operations)))


def _check_same_system(system: System, config: SystemConfig) -> None:
    if not system.submissions.exists():
        return
    last = system.runs.order_by("pk").last()
    if system_config_of(last) != config if last else system.model != config.label:
        message = _("“%(name)s” has answers that came from another model or other settings. Use a new system name.")
        if config.fingerprint:
            message = _("“%(name)s” has answers that came from other code or settings. Use a new system name.")
        raise ConflictError(message % {"name": system.name})


def contexts_for(passages: Sequence[str], config: SystemConfig) -> list[str]:
    """The first passages that fit the budget. The last may be cut, and is recorded as the system saw it."""
    contexts: list[str] = []
    left = config.context_tokens
    for passage in passages[: config.passages]:
        if (start := first_tokens(passage, left)) != passage:
            return [*contexts, start] if start.strip() else contexts
        contexts.append(passage)
        left -= estimate_tokens(passage)
    return contexts


def messages_for(
    question: Question, contexts: Sequence[str], prompt: str, *, tools: bool = False
) -> list[Mapping[str, str]]:
    parts = [f"[{number}] {context}" for number, context in enumerate(contexts, 1)]
    if asked_at := question.meta.get("query_time"):
        parts.append(f"The time now: {asked_at}")
    hints = [_WITH_PASSAGES] * bool(contexts) + [_WITH_TOOLS] * tools
    instructions = " ".join([prompt, *hints]) if prompt == DEFAULT_PROMPT else prompt
    earlier = [
        {"role": "user" if turn.get("role") in ("user", "human") else "assistant", "content": turn.get("content", "")}
        for turn in question.history
        if turn.get("role") != "system"
    ]
    task = [turn.get("content", "") for turn in question.history if turn.get("role") == "system"]
    asked = "\n\n".join([*parts, f"Question: {question.text}"]) if parts else question.text
    return [
        {"role": "system", "content": "\n\n".join([instructions, *task])},
        *earlier,
        {"role": "user", "content": asked},
    ]


class Collecting:
    batch_size = 1

    def __init__(self, run: Run, function: Any = None) -> None:
        """`function` is the user's function or service, or the `Toolbox` of a model."""
        self.run, self.config, self.function = run, system_config_of(run), function
        self.system = System.objects.select_related("project").get(runs=run)
        self.chat_model = self.config.model
        self.embedding: Mapping[str, Any] = {}

    def plan_some(self, run: Run) -> None:
        cursor: Any = run.bookmark
        after = cursor["after"]
        ids, last = planning.next_batch(
            Question.objects.filter(project=run.project_id), "id", "id", after, planning.ANSWERS_PER_TRANSACTION
        )
        answered = Submission.objects.filter(question_id__in=ids).values_list("question_id", "system_id")
        wanted = set(ids) - {question_id for question_id, system_id in answered if system_id == self.system.pk}
        known = self.system.attempts.filter(question_id__in=wanted)
        new = Question.objects.filter(pk__in=wanted - set(known.values_list("question_id", flat=True)))
        if planning.take_over(run, known):
            run.bookmark = {"pass": 0, "after": last} if ids else None
        in_order = new.order_by("rank").values_list("pk", flat=True)
        run.total += len(
            Attempt.objects.bulk_create(Attempt(system=self.system, question_id=pk, run=run) for pk in in_order)
        )

    def must_wait(self) -> bool:
        return False

    def items(self, leases: Sequence[Lease]) -> list[Item]:
        attempts = Attempt.objects.select_related("question")
        found = (
            attempts if self.config.passages or not self.chat_model else attempts.defer("question__passages")
        ).in_bulk([lease.row for lease in leases])
        return [self._item(lease, found[lease.row]) for lease in leases if lease.row in found]

    def _item(self, lease: Lease, attempt: Attempt) -> Item:
        question = attempt.question
        notes: dict[str, Any] = {"question": question}
        if self.chat_model:
            work = self._work_of_model(question)
        else:
            notes["arguments"] = {"question": question.text} | {name: getattr(question, name) for name in _GIVEN}
            work = partial(self._ask_function, notes["arguments"])
        return Item(lease, work, notes=notes, failed_before=bool(attempt.reason))

    def _work_of_model(self, question: Question) -> Callable[[RecordingModel], SystemReply]:
        config = self.config
        contexts = contexts_for(question.passages, config) if config.passages else []
        messages = messages_for(question, contexts, config.prompt, tools=bool(config.tools))
        if not config.tools:
            return partial(self._ask_model, messages, contexts)
        limits = {"calls": config.max_calls, "tokens": config.tool_tokens}
        return Conversation(self.function, messages, contexts, max_tokens=config.max_tokens, **limits)

    def _ask_model(self, messages: list[Mapping[str, str]], contexts: list[str], model: RecordingModel) -> SystemReply:
        text = model.complete(messages, max_tokens=self.config.max_tokens)
        return SystemReply(text, contexts, model.usage()["latency_ms"])

    def _ask_function(self, arguments: Mapping[str, Any], _model: RecordingModel) -> SystemReply:
        return self.function(arguments)

    def store(self, outcomes: Sequence[Outcome]) -> int:
        """In a few queries for all of them, since a quick system would otherwise wait for the database."""
        by_failure: dict[str, list[Outcome]] = defaultdict(list)
        for outcome in outcomes:
            by_failure[storable(outcome.failure or outcome.result.failure)].append(outcome)
        for failure, alike in by_failure.items():
            status = Attempt.Status.FAILED if failure else Attempt.Status.ANSWERED
            attempts = Attempt.objects.filter(pk__in=[outcome.item.lease.row for outcome in alike])
            attempts.update(status=status, reason=failure, lease_holder="", lease_until=None)
        self._submit({outcome.item.notes["question"].pk: outcome for outcome in by_failure[""]})
        return len(outcomes) - len(by_failure[""])

    def _submit(self, by_question: dict[int, Outcome]) -> None:
        answered = Submission.objects.filter(question__in=by_question).values_list("question", "system")
        for question_id, system_id in answered:
            if system_id == self.system.pk:
                by_question.pop(question_id, None)  # an import has brought its answer in the meantime
        new = {question_id: self._answer(outcome) for question_id, outcome in by_question.items()}
        answers = Answer.including_hidden
        answers.bulk_create(new.values(), ignore_conflicts=True)
        stored = answers.filter(question__in=new).values_list("question", "digest", "pk")
        ids = {question_id: pk for question_id, digest, pk in stored if digest == new[question_id].digest}
        hidden = set(ids.values()) - set(Answer.objects.filter(pk__in=ids.values()).values_list("pk", flat=True))
        answers.filter(pk__in=hidden).update(batch=None)  # an unfinished import wrote them; now they outlive that
        given = {"system": self.system, "wave": self.run.options["wave"]}
        Submission.including_hidden.bulk_create(
            (
                Submission(question_id=pk, answer_id=ids[pk], latency_ms=_latency(outcome), **given)
                for pk, outcome in by_question.items()
            ),
            update_conflicts=True,
            unique_fields=["answer", "system"],
            update_fields=["latency_ms", "wave", "batch"],
        )

    def _answer(self, outcome: Outcome) -> Answer:
        project, text = self.system.project, storable(outcome.result.answer).strip()
        question, contexts = outcome.item.notes["question"], outcome.result.contexts
        sources: list[Any] = []
        if not self.chat_model:
            contexts, sources = split_contexts(cells.storable(contexts))
        digest = identity.answer_digest(text, contexts)
        position, draw = identity.placement(project.seed, question.digest, question.rank, question.conversation, digest)
        place = {"project": project, "question": question, "position": position, "overlap_draw": draw}
        return Answer(digest=digest, text=text, contexts=contexts, sources=sources or None, **place)


def _latency(outcome: Outcome) -> float | None:
    return outcome.result.latency_ms if outcome.latency_ms is None else outcome.latency_ms
