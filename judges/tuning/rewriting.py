"""Rewriting a judge's instructions from its errors and people's notes, with GEPA (Agrawal and others, 2025)."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from judges.tuning.drafts import Draft, DraftRunner, OutOfCallsError
from judges.versions.grading import case_of, follows_rubric
from judges.versions.open_half import TrainingExample
from kappadesk.evaluators.asking import record, text
from kappadesk.evaluators.base import Judgement
from kappadesk.evaluators.quoting import ask, quote, quote_each, quote_question
from kappadesk.text.storable import storable

CASES_AT_ONCE = 5
_MOST_CHARACTERS = 1500  # of one text in a case
_REFLECT = """\
A model grades answers by the instructions in <text>. Each item shows a case, the verdict that the model gave with its \
reason, the verdict that people gave, and any notes that they wrote.

Work out what the people do that the instructions fail to say. Then write the complete instructions again, so that \
the model would agree with people on cases like these. Keep what works. State general rules: the instructions will be \
used on other questions, so facts about these ones are of no use. The only verdicts are: {verdicts}. Say nothing about \
the form of the reply."""


def is_installed() -> bool:
    return find_spec("gepa") is not None


def rewrite(
    runner: DraftRunner,
    draft: Draft,
    train: list[TrainingExample],
    validation: list[TrainingExample],
    notes: Mapping[int, list[str]],
) -> Draft:
    """Spends what is left of the budget. Returns the draft itself unless another does better on `validation`."""
    import gepa

    adapter = _Adapter(runner, draft, notes)
    most_rounds, round_calls = runner.left, 2 * CASES_AT_ONCE + 1 + len(validation)

    def should_stop(state: Any) -> bool:
        # A round on cases that are all judged rightly costs nothing, so rounds are counted as well as calls.
        return runner.left < round_calls or state.i >= most_rounds or adapter.failure is not None

    with suppress(OutOfCallsError):
        gepa.optimize(
            {"prompt": draft.prompt},
            trainset=train,
            valset=validation,
            adapter=adapter,  # type: ignore[arg-type]
            reflection_minibatch_size=min(CASES_AT_ONCE, len(train)),
            stop_callbacks=should_stop,  # type: ignore[arg-type]
            logger=adapter,
        )
    if adapter.failure and not isinstance(adapter.failure, OutOfCallsError):
        raise adapter.failure
    checked = [each for each in adapter.drafts if runner.has_judged(each, validation)]
    return max(checked, key=lambda each: runner.agreement(each, validation), default=draft)


class _Adapter:
    """What GEPA calls. It keeps the search; the judging and the wording of the request are ours."""

    def __init__(self, runner: DraftRunner, draft: Draft, notes: Mapping[int, list[str]]) -> None:
        self.runner, self.notes, self.drafts = runner, notes, [draft]
        self.failure: Exception | None = None  # GEPA swallows what a proposal raises

    def log(self, message: str) -> None:
        pass

    def evaluate(self, batch: list[TrainingExample], candidate: dict[str, str], capture_traces: bool = False) -> Any:
        from gepa import EvaluationBatch

        said = self.runner.judge(replace(self.drafts[0], prompt=candidate["prompt"]), batch)
        pairs = list(zip(batch, said, strict=True))
        scores = [1 - self.runner.loss(*pair) for pair in pairs]
        return EvaluationBatch(said, scores, pairs if capture_traces else None)

    def make_reflective_dataset(self, candidate: Any, eval_batch: Any, components_to_update: Any) -> Any:
        return {"prompt": [{"case": self._describe(*pair)} for pair in eval_batch.trajectories]}

    def propose_new_texts(
        self, candidate: dict[str, str], reflective_dataset: Mapping[str, Sequence[Any]], components_to_update: Any
    ) -> dict[str, str]:
        scale = self.runner.setup.scale
        spoken = scale.values if follows_rubric(self.runner.version) else scale.classes
        instructions = _REFLECT.format(verdicts=", ".join(f'"{value}"' for value in spoken))
        material = [quote("text", candidate["prompt"]), *(each["case"] for each in reflective_dataset["prompt"])]
        schema = record(instructions=text("the complete new instructions"))
        try:
            reply = self.runner.ask(lambda model: ask(model, instructions, material, schema))
        except Exception as error:
            self.failure, reply = error, None
        prompt = storable(reply.data["instructions"]).replace("\r\n", "\n").strip() if reply else ""
        if not prompt:
            return candidate
        self.drafts.append(replace(self.drafts[0], prompt=prompt))
        return {"prompt": prompt}

    def _describe(self, item: TrainingExample, said: Judgement) -> str:
        case, settings = case_of(self.runner.answers[item.answer_id]).without_reasoning(), self.runner.setup.settings
        wanted = item.value if follows_rubric(self.runner.version) else item.merged
        lines = [
            *quote_question(case),
            *quote_each("reference", _cut(case.references if settings.get("show_references", True) else ())),
            *quote_each("passage", _cut(case.contexts if settings.get("show_passages") else ())),
            quote("answer", case.answer[:_MOST_CHARACTERS]),
            quote("verdict", said.value or "none", by="model"),
            quote("reason", said.reason, by="model"),
            quote("verdict", wanted, by="people"),
            *(quote("reason", note, by="people") for note in _cut(self.notes.get(item.answer_id, ()))),
        ]
        return "\n".join(["<item>", *lines, "</item>"])


def _cut(texts: Sequence[str]) -> list[str]:
    return [each[:_MOST_CHARACTERS] for each in texts[:5]]
