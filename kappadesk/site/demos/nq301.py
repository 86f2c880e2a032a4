"""NQ301 as native rows: twelve systems' answers to 301 questions, with people's labels and three recorded judges."""

import csv
import json
import re
import string
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from kappadesk.site.demos import nq301_files

CREDIT = (
    "NQ301 is the work of Ehsan Kamalloo, Nouha Dziri, Charles L. A. Clarke and Davood Rafiei: “Evaluating "
    "Open-Domain Question Answering in the Era of Large Language Models”, ACL 2023 "
    "(github.com/ehsk/OpenQA-eval, MIT licence). "
    "The questions are from Natural Questions. Their raters and judges answered Yes or No. The mapping onto four "
    "grades is ours: Yes is perfect (accurate, for a judge), and No is incorrect, or missing where the answer is "
    "“Unknown.”"
)

SYSTEMS = {
    "InstructGPT zero-shot": "NQ301_text-davinci-003_zeroshot",
    "InstructGPT few-shot": "NQ301_text-davinci-003_fewshot-n64",
    "DPR": "NQ_DPR",
    "FiD": "NQ_FiD",
    "ANCE+ FiD": "NQ_ANCE-plus_FiD",
    "RocketQAv2 FiD": "NQ_Rocketv2_FiD",
    "Contriever FiD": "NQ_Contriever_FiD",
    "FiD-KD": "NQ_FiD-KD",
    "GAR+ FiD": "NQ_GAR-plus_FiD",
    "EviGen": "NQ_EviGen",
    "EMDR2": "NQ_EMDR2",
    "R2-D2": "NQ_R2D2",
}
JUDGES = {"gpt-4": "NQ301_gpt-4.tsv", "text-davinci-003": "NQ301_text-davinci-003.tsv", "bem": "NQ301_BEM.tsv"}
RATERS = ("annotator1", "annotator2")
TIE_BREAKER = "annotator3"
NOT_RATED = "NQ301 has no rating for this answer"

# One line of the people's table, and the same line of each judge's table.
Rating = tuple[dict[str, str], dict[str, dict[str, str]]]


def rows(folder: Path) -> list[dict[str, Any]]:
    """One row per system and question, from a folder whose files match their checksums."""
    nq301_files.verify(folder)
    ratings = _ratings_by_question(folder)
    outputs = {system: _outputs(folder, name, ratings) for system, name in SYSTEMS.items()}
    result = []
    for question, rated in ratings.items():
        # Eleven files share the references that the paper scored against. EviGen's adds spellings to seven questions.
        references = outputs["DPR"][question]["answer"]
        for system, output in outputs.items():
            prediction = output[question]["prediction"]
            answer = prediction[0] if isinstance(prediction, list) else prediction
            row = {"id": rated[0][0]["id"], "question": question, "references": list(references)}
            result.append(row | {"system": system, "answer": answer} | _assessments(answer, rated))
    return result


def sample_rows(rows: Iterable[dict[str, Any]], question_ids: Collection[str]) -> list[dict[str, Any]]:
    """The rows as if people had labelled only these questions and settled nothing. Every verdict stays."""
    wanted = set(question_ids)
    result = []
    for row in rows:
        if row["id"] not in wanted:
            result.append({key: value for key, value in row.items() if key not in ("labels", "skips")})
            continue
        sampled = row | {"sampled": True}
        if "labels" in row:
            sampled["labels"] = [label for label in row["labels"] if label.get("source") != "adjudication"]
        result.append(sampled)
    return result


def _table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def _ratings_by_question(folder: Path) -> dict[str, list[Rating]]:
    # Joined by position: `id` means different things in the tables, and a spreadsheet has altered some answers.
    judged = {judge: _table(folder / name) for judge, name in JUDGES.items()}
    ratings = defaultdict(list)
    for number, people in enumerate(_table(folder / "NQ301_human.tsv")):
        ratings[people["Question"]].append((people, {judge: table[number] for judge, table in judged.items()}))
    return dict(ratings)


def _outputs(folder: Path, name: str, questions: Collection[str]) -> dict[str, dict[str, Any]]:
    with (folder / "model_outputs" / f"{name}.jsonl").open(encoding="utf-8") as file:
        return {output["question"]: output for output in map(json.loads, file) if output["question"] in questions}


def _squad_form(text: str) -> str:
    # SQuAD's own rule, kept apart from our metrics so that a change to them cannot move a label.
    bare = text.lower().translate(str.maketrans("", "", string.punctuation))
    return " ".join(re.sub(r"\b(a|an|the)\b", " ", bare).split())


def _assessments(answer: str, rated: list[Rating]) -> dict[str, Any]:
    for form in (str, str.lower, _squad_form):
        for people, judges in rated:
            if form(people["Model answer"]) == form(answer):
                rejected = "missing" if answer == "Unknown." else "incorrect"
                verdicts = [_verdict(judge, line, rejected) for judge, line in judges.items()]
                return {"labels": _labels(people, rejected), "verdicts": verdicts}
    verdicts = [{"judge": judge, "status": "not_applicable", "reason": NOT_RATED} for judge in JUDGES]
    return {"skips": [{"reason": NOT_RATED}], "verdicts": verdicts}


def _labels(people: dict[str, str], rejected: str) -> list[dict[str, str]]:
    grades = {"Yes": "perfect", "No": rejected}
    labels = [{"annotator": rater, "value": grades[people[rater]]} for rater in RATERS if people[rater]]
    # The third rater also voted on a few answers that the first two agreed on. Those votes settle nothing.
    if len({people[rater] for rater in RATERS}) > 1:
        labels.append({"annotator": TIE_BREAKER, "value": grades[people[TIE_BREAKER]], "source": "adjudication"})
    return labels


def _verdict(judge: str, line: dict[str, str], rejected: str) -> dict[str, str]:
    decision = line["Acceptable?"]
    outcome = {"value": "accurate" if decision == "Yes" else rejected} if decision else {"status": "failed"}
    reason = {"reason": line[judge]} if judge in line else {}
    return {"judge": judge} | outcome | reason
