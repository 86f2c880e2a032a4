"""What an evaluator is given and what it returns. Evaluators know neither Django nor HTTP."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol

from kappadesk.rubrics.scale import Scale
from kappadesk.stats.estimate import Estimate, Reason
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.reasoning import final_answer

Status = Literal["scored", "not_applicable", "failed"]
Input = Literal["references", "contexts"]
Purpose = Literal["correct", "grounded", "relevant", "retrieval", "own"]  # what a user wants to know

# Sentences for `Evaluator.changes`.
SKIPS_REASONING = _("Reasoning between <think> tags is no longer graded.")
SKIPS_HEADINGS = _("Reasoning between <think> tags is no longer graded. A heading is no longer a statement.")
ASKS_WHEN_UNSURE = _("The model is asked wherever a rule is not certain, and <think> reasoning is no longer graded.")
SCORES_MISSES = _("An answer without passages scores 0 if its system has passages in other answers.")

NO_PASSAGES = _("The answer has no retrieved passages.")


@dataclass(frozen=True)
class Case:
    question: str
    answer: str
    references: Sequence[str] = ()
    contexts: Sequence[str] = ()
    history: Sequence[Mapping[str, str]] = ()
    meta: Mapping[str, Any] = field(default_factory=dict)
    statements: Sequence[Mapping[str, Any]] | None = None  # as people label them; None where not split yet
    passages: Sequence[str] = ()  # the question's own, loaded only for a judge that asks for them
    drafted: Mapping[str, Any] = field(default_factory=dict)  # of a question from documents: its kind and evidence
    records_contexts: bool = False  # its system is known to, so without contexts it retrieved nothing

    @property
    def has_contexts(self) -> bool:
        return any(map(str.strip, self.contexts))

    def without_reasoning(self) -> "Case":
        answer = final_answer(self.answer)
        return self if answer == self.answer else replace(self, answer=answer)


@dataclass(frozen=True)
class Setup:
    """The parts of a judge version that an evaluator reads."""

    scale: Scale
    guidelines: str = ""
    prompt: str = ""  # empty: the evaluator's own
    examples: Sequence[Mapping[str, Any]] = ()  # question, answer, references, contexts, value, reason
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Judgement:
    status: Status = "scored"
    value: str = ""  # a value or merged class of the scale
    score: float | None = None  # from 0 to 1
    confidence: float | None = None
    reason: str = ""
    # "steps": [{"text", "result", "evidence"}], shown in review; "metrics": {name: number}, beside the score;
    # "parts": {criterion: {part: value}}, compared with people's labels part by part.
    detail: dict[str, Any] = field(default_factory=dict)
    # People's mean score of the answers that got this verdict. `load_judge` fills it in, and no evaluator does.
    human_score: Estimate = field(default=Estimate.unknown(Reason.NO_LABELS), repr=False)


@dataclass(frozen=True)
class Reply:
    data: dict[str, Any]  # valid against the schema, with enum values in the schema's spelling
    confidence: float | None = None  # of the `choice` field, where the server gives log-probabilities


class Model(Protocol):
    """The calls raise JudgingError where there is no usable reply."""

    def ask(self, instructions: str, material: str, schema: Mapping[str, Any], *, choice: str = "") -> Reply: ...

    def complete(self, messages: Sequence[Mapping[str, str]]) -> str:
        """The reply to exactly these messages."""

    def embed(self, texts: Sequence[str]) -> list[list[float]]: ...

    def token_vectors(self, encoder: str, layer: int, text: str) -> tuple[Any, Any]:
        """From a local encoder, as NumPy arrays: a vector for each token, and whether it is a part of the text."""

    def remember(self, key: str, compute: Callable[[], Any]) -> Any:
        """One JSON value per key and judge version, so that every system faces the same generated questions."""


@dataclass(frozen=True)
class Setting:
    name: str
    default: bool | int | float | str
    label: str
    help: str
    choices: tuple[str, ...] = ()
    most: float | None = None  # numbers run from 0 to this
    tunable: bool = False  # a switch that alignment tries both ways


@dataclass(frozen=True)
class Evaluator:
    name: str
    family: str
    summary: str
    evaluate: Callable[[Case, Setup, Model], Judgement]
    gives: Literal["value", "score"]
    needs: tuple[Input, ...] = ()  # a case without one of these is not applicable
    uses: tuple[Input, ...] = ()  # read when present
    chat_calls: int = 0  # the usual number per answer; 0 needs no chat model
    embeds: bool = False
    local: bool = False  # always needs the `local` extra
    default_prompt: Callable[[Setup], str] | None = None  # set where the prompt can be edited
    settings: tuple[Setting, ...] = ()
    changes: tuple[str, ...] = ()  # one sentence for each revision of its rules. Add one whenever verdicts can differ
    follows_rubric: bool = False  # it chooses among any criterion's own options, by their wording and the guidelines
    reads_statements: bool = False  # as people label them, even on a criterion about whole answers
    learns: bool = False  # it is trained on labels before it can run
    needs_members: bool = False  # it only combines other judges' verdicts
    purpose: Purpose = "own"
    is_template: bool = False  # its prompt is the user's, sent unchanged but for placeholders, which say what it reads
    scores_misses: bool = False  # it also takes a case without contexts, where that means that nothing was retrieved
    check: Callable[[str, Mapping[str, Any], Scale], None] | None = None  # refuses a bad prompt or settings

    @property
    def revision(self) -> int:
        return 1 + len(self.changes)
