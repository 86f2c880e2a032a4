"""Public data sets that people labelled, as native rows. `shared` is the fixture of that name.

MTRAG is IBM's (github.com/IBM/mt-rag-benchmark). The citation labels are from
github.com/guestrin-lab/extractive-abstractive-spectrum. Both are under Apache-2.0.
"""

import ast
import csv
import json
import re

MTRAG_CRITERIA = ("faithfulness", "completeness", "appropriateness", "naturalness")
MTRAG_OPTIONS = {"1": "No", "2": "Mostly no", "3": "Mostly yes", "4": "Yes"}
ROLES = {"user": "user", "agent": "assistant"}

COLOUR = re.compile(r"\x1b\[\d+m")
HIGHLIGHT = re.compile(r"\x1b\[\d+m\[(\d+)\] ?(.*?)\x1b\[0m", re.DOTALL)
MARKER = re.compile(r"\[(\d+)\](?=\x1b\[0m)")


def mtrag_rubric():
    options = [{"value": value, "score": int(value), "description": text} for value, text in MTRAG_OPTIONS.items()]
    return {"criteria": [{"name": name, "options": [dict(option) for option in options]} for name in MTRAG_CRITERIA]}


def mtrag_rows(shared):
    """477 rows. Two systems give one same answer, so that there are 476 distinct ones."""
    data = json.loads((shared / "data/mtrag/reference_subset_with_human_evaluations.json").read_text(encoding="utf-8"))
    documents = {document["document_id"]: document["text"] for document in data["documents"]}
    tasks = {task["task_id"]: task for task in data["tasks"]}
    return [_mtrag_row(tasks[rated["task_id"]], rated, documents) for rated in data["evaluations"]]


def _mtrag_row(task, rated, documents):
    *history, question = task["input"]
    notes = rated["annotations"]
    return {
        "id": task["task_id"],
        "question": question["text"],
        "history": [{"role": ROLES[turn["speaker"]], "content": turn["text"]} for turn in history],
        "references": [target["text"] for target in task["targets"]],
        "meta": {"collection": task["Collection"], "answerability": task["Answerability"][0], "turn": task["Turn"]},
        "system": rated["model_id"],
        "answer": rated["model_response"],
        "contexts": [documents[context["document_id"]] for context in task["contexts"]],
        "labels": [
            {"annotator": rater, "criterion": criterion, "value": label["value"]}
            for criterion in MTRAG_CRITERIA
            for rater, label in notes[criterion].items()
        ],
        "verdicts": [{"judge": "rl_f", "criterion": "faithfulness", "score": notes["rl_f"]["composite"]["value"]}],
    }


def citation_rows(shared):
    """406 rows for the criteria `citations` and `citation-support`. Two answers come twice, so 404 are distinct.

    The source rates only sentences that cite something. One that does not is `unsupported` here, for the person
    and the judge alike. The verdict's score is the share of sentences that the judge found supported.
    """
    folder = shared / "data/citations"
    judged = {
        (line["ID"], line["op"]): line
        for line in _table(folder / "autoEval_baselines_and_quoted_nq_mturk_by_query_op.csv")
    }
    rows = []
    for line in _table(folder / "nq_mturk_eval_byQueryOP_baseline_all.csv"):
        system = line["op"].removesuffix(" Reeval")
        rows.append(_citation_row(line, judged[line["query_id"], system]) | {"system": system})
    return rows


def _table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _citation_row(line, judged):
    theirs = [sentence["citation_numbers"] for sentence in ast.literal_eval(line["Citation Dict"]).values()]
    # Their numbers can start at 0 and have gaps. Ours are places in `contexts`.
    ours = {number: place for place, number in enumerate(sorted({n for numbers in theirs for n in numbers}), 1)}
    cited = [[ours[number] for number in numbers] for numbers in theirs]
    sources = ast.literal_eval(line["Used Sources (cited)"])

    def renumbered(text):
        return COLOUR.sub("", MARKER.sub(lambda marker: f"[{ours[int(marker[1])]}]", text))

    person = _parts(cited, line["is_covered"], line["precise_citations"])
    judge = _parts(cited, judged["auto_is_covered"], judged["auto_precise_citations"])
    score = list(judge["citations"].values()).count("supported") / len(cited)
    return {
        "id": line["query_id"],
        "question": line["Question"],
        "answer": renumbered(line["Output (cited)"]),
        "contexts": [_passage(sources, number) for number in ours],
        "statements": [
            {"text": renumbered(text), "citations": citations}
            for text, citations in zip(ast.literal_eval(line["Sent (cited)"]), cited, strict=True)
        ],
        "labels": [
            {"annotator": line["annotator_id"], "criterion": criterion, "part": part, "value": value}
            for criterion, values in person.items()
            for part, value in values.items()
        ],
        "verdicts": [{"judge": "citations", "score": score, "detail": {"parts": judge}}],
    }


def _passage(sources, number):
    """The source that holds this citation, with the cited words between « and »."""
    source = next(text for text in sources if any(int(found[1]) == number for found in HIGHLIGHT.finditer(text)))
    return COLOUR.sub("", HIGHLIGHT.sub(lambda found: f"«{found[2]}»" if int(found[1]) == number else found[2], source))


def _parts(cited, coverage, precision):
    statements, citations = {}, {}
    sentences = zip(cited, ast.literal_eval(coverage), ast.literal_eval(precision), strict=True)
    for number, (places, covered, precise) in enumerate(sentences, 1):
        statements[str(number)] = "supported" if covered["coverage"] == 1 else "unsupported"
        for place, supports in zip(places, precise["annotations"], strict=True):
            citations[f"{number}:{place}"] = "full" if supports else "none"
    return {"citations": statements, "citation-support": citations}
