"""Choosing examples from a judge's errors."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import zip_longest

from judges.tuning.bench import Bench, Draft
from judges.tuning.workbench import MOST_EXAMPLES, example_of, is_example_of
from judges.versions.open_half import TrainingExample
from kappadesk.text.reasoning import final_answer

SIZES = (4, 8, 2)  # in the order tried, as far as the budget goes
_MOST_CHARACTERS = 4000  # of one example, as it is sent with every call


def choose_examples(
    bench: Bench,
    draft: Draft,
    study: list[TrainingExample],
    check: list[TrainingExample],
    notes: Mapping[int, list[str]],
    calls: int,
) -> Draft:
    """Takes errors from `study`, and keeps them only if they do better on `check`."""
    floor = bench.left - calls
    errors = _errors(bench, draft, study, notes)
    best = draft
    for size in dict.fromkeys(min(size, len(errors), MOST_EXAMPLES - len(draft.examples)) for size in SIZES):
        bench.judge(draft, check)
        if size <= 0 or bench.left - len(check) < floor:
            continue
        added = [example_of(bench.setup.scale, each, bench.answers[each.answer_id], notes) for each in errors[:size]]
        tried = replace(draft, examples=[*draft.examples, *added])
        if bench.merit(tried, check) > bench.merit(best, check):
            best = tried
    return best


def _errors(
    bench: Bench, draft: Draft, study: list[TrainingExample], notes: Mapping[int, list[str]]
) -> list[TrainingExample]:
    """One to a question, with each class in turn. Within a class, those with a note come first, and then the worst."""
    losses = {each: bench.loss(each, said) for each, said in zip(study, bench.judge(draft, study), strict=True)}
    wrong = sorted(filter(losses.get, study), key=lambda each: (each.answer_id not in notes, -losses[each]))
    by_class: dict[str, list[TrainingExample]] = defaultdict(list)
    questions: set[str] = set()
    for lesson in wrong:
        answer = bench.answers[lesson.answer_id]
        passages = answer.contexts if bench.setup.settings.get("show_passages") else ()
        length = len(final_answer(answer.text)) + sum(map(len, passages))
        known = any(is_example_of(example, answer, lesson.part) for example in draft.examples)
        if length <= _MOST_CHARACTERS and not known and lesson.question not in questions:
            questions.add(lesson.question)
            by_class[lesson.merged].append(lesson)
    return [lesson for turn in zip_longest(*by_class.values()) for lesson in turn if lesson]
