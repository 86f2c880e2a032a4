"""Releases whose true scores, and whose judge's true error rates, are known."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from kappadesk.report.dataset import NUMBERS, AnswerRow, Dataset, JudgeData, QuestionRow, Settings
from kappadesk.report.evidence import evidence_of
from kappadesk.report.sample import SubmissionRow, SystemData, sample_of
from kappadesk.report.verdicts import verdicts_of
from kappadesk.rubrics.consensus import Votes
from kappadesk.rubrics.scale import GRADE

MONDAY = date(2026, 3, 2)
GRADES = {1: "perfect", 0: "missing", -1: "incorrect"}
VERDICTS = {1: "accurate", 0: "missing", -1: "incorrect"}


def monday(week):
    return MONDAY + timedelta(weeks=week)


def release(rng, size, score=0.84, lets_through=0.12, rejects=0.05, judges=1):
    """People's score of each answer, and a row of verdicts for each judge."""
    people = np.where(rng.random(size) < (1 + score) / 2, 1, -1)
    wrong = rng.random((judges, size)) < np.where(people > 0, rejects, lets_through)
    return people, np.where(wrong, -people, people)


def counted(right, let_through, rejected, caught):
    """The same, from the cells of a confusion matrix."""
    cells = [right, let_through, rejected, caught]
    return np.repeat([1, -1, 1, -1], cells), np.repeat([1, 1, -1, -1], cells)[None]


def rows(releases, labelled, *, traffic=False, same_questions=False, annotators=("ana",)):
    """Native rows, with labels on the first of each release's answers."""
    found = []
    for week, ((people, verdicts), n) in enumerate(zip(releases, labelled, strict=True)):
        for place, score in enumerate(people):
            row = {"question": f"{'' if same_questions else week} {place}?", "answer": f"{week}."}
            row |= {"system": "live", "asked_at": f"{monday(week)}T09:00Z"} if traffic else {"system": f"v{week + 1}"}
            row["verdicts"] = [{"judge": f"j{k}", "value": VERDICTS[said[place]]} for k, said in enumerate(verdicts)]
            if place < n:
                row["labels"] = [{"annotator": annotators[week % len(annotators)], "value": GRADES[score]}]
            found.append(row)
    return found


def dates(count):
    return {f"v{week + 1}": monday(week) for week in range(count)}


def sampled(answers, questions, labelled, *, traffic=False, declared=False):
    """The report's evidence before `graded`, without the cost of reading rows. It can serve many draws.

    `answers` has each release's answer ids. `questions` is by answer id, and the questions' ids are their random
    order. The `labelled` answers were labelled in the queue, or are a `declared` sample.
    """
    questions, labelled = questions.tolist(), set(np.asarray(labelled).tolist())
    source = "import" if declared else "random"

    def given(ids):
        drawn = labelled if declared else ()
        return [
            SubmissionRow(questions[pk], questions[pk], "", pk, 0, 0 if pk in drawn else None, None, 1) for pk in ids
        ]

    answers = [each.tolist() for each in answers]
    if traffic:
        requests = {monday(week): dict.fromkeys(ids, 1) for week, ids in enumerate(answers)}
        systems = [SystemData("live", "", True, given({pk for ids in answers for pk in ids}), requests=requests)]
    else:
        systems = [SystemData(f"v{at + 1}", "", False, given(ids), monday(at)) for at, ids in enumerate(answers)]
    votes = {pk: {"": Votes({0: "perfect"}, {0: source})} for pk in labelled}
    data = Dataset(
        settings=Settings(),
        scale=GRADE,
        questions=[QuestionRow(pk, str(pk), False, "", "") for pk in sorted(set(questions))],
        answers=[AnswerRow(pk, questions[pk], str(pk)) for pk in np.argsort(questions, kind="stable").tolist()],
        sample=sample_of(systems, votes, (), {}),
        raters={0: "ana"},
        lengths={},
        meta=(),
    )
    return evidence_of(data)


def graded(evidence, people, verdicts):
    """The evidence with people's scores, and each judge's row of verdicts. Both are by answer id."""
    items, blank = evidence.items, (None,) * len(NUMBERS)
    codes = [GRADE.values.index(GRADES[score]) for score in people[evidence.answer_ids][items.answers].tolist()]
    tables = dict.fromkeys(
        ("consensus", "merged", "after_review", "merged_after_review", "counts"), np.eye(len(GRADE.values))[codes]
    )
    items = replace(items, **tables, ratings=[{"ana": code} for code in codes])
    evidence = replace(evidence, items=items, data=replace(evidence.data, judge_count=len(verdicts)))
    said = ([(pk, "scored", VERDICTS[code], "", *blank) for pk, code in enumerate(own.tolist())] for own in verdicts)
    return evidence, [verdicts_of(evidence, JudgeData(f"j{k}", own)) for k, own in enumerate(said)]
