"""Choosing examples from a judge's errors."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import zip_longest

from judges.tuning.drafts import Draft, DraftRunner
from judges.tuning.workbench import MOST_EXAMPLES, example_of, is_example_of
from judges.versions.open_half import TrainingExample
from kappadesk.text.reasoning import final_answer

SIZES = (4, 8, 2)  # in the order tried, as far as the budget goes
_MOST_CHARACTERS = 4000  # of one example, as it is sent with every call


def choose_examples(
    runner: DraftRunner,
    draft: Draft,
    train: list[TrainingExample],
    validation: list[TrainingExample],
    notes: Mapping[int, list[str]],
    calls: int,
) -> Draft:
    """Takes errors from `train` as few-shot examples, and keeps them only if they do better on `validation`."""
    floor = runner.left - calls
    errors = _errors(runner, draft, train, notes)
    best = draft
    for size in dict.fromkeys(min(size, len(errors), MOST_EXAMPLES - len(draft.examples)) for size in SIZES):
        runner.judge(draft, validation)
        if size <= 0 or runner.left - len(validation) < floor:
            continue
        added = [example_of(runner.setup.scale, each, runner.answers[each.answer_id], notes) for each in errors[:size]]
        tried = replace(draft, examples=[*draft.examples, *added])
        if runner.agreement(tried, validation) > runner.agreement(best, validation):
            best = tried
    return best


def _errors(
    runner: DraftRunner, draft: Draft, train: list[TrainingExample], notes: Mapping[int, list[str]]
) -> list[TrainingExample]:
    """One to a question, with each class in turn. Within a class, those with a note come first, and then the worst."""
    losses = {each: runner.loss(each, said) for each, said in zip(train, runner.judge(draft, train), strict=True)}
    wrong = sorted(filter(losses.get, train), key=lambda each: (each.answer_id not in notes, -losses[each]))
    by_class: dict[str, list[TrainingExample]] = defaultdict(list)
    questions: set[str] = set()
    for item in wrong:
        answer = runner.answers[item.answer_id]
        passages = answer.contexts if runner.setup.settings.get("show_passages") else ()
        length = len(final_answer(answer.text)) + sum(map(len, passages))
        known = any(is_example_of(example, answer, item.part) for example in draft.examples)
        if length <= _MOST_CHARACTERS and not known and item.question not in questions:
            questions.add(item.question)
            by_class[item.merged].append(item)
    return [item for turn in zip_longest(*by_class.values()) for item in turn if item]
