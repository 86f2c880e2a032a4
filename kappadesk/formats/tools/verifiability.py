"""The annotations of Liu, Zhang and Liang, "Evaluating Verifiability in Generative Search Engines"."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from kappadesk.formats import cells
from kappadesk.formats.containers.base import Entry
from kappadesk.formats.tools.base import Cells, Format
from kappadesk.rubrics.scale import CITATION_SUPPORT, CITATIONS

AGREEMENT = {"Strongly Disagree": "1", "Disagree": "2", "Neutral": "3", "Agree": "4", "Strongly Agree": "5"}
SUPPORT = {
    "Citation Completely Supports Statement": "full",
    "Citation Partially Supports Statement": "partial",
    "Citation Provides No Support for Statement": "none",
    "Citation Inaccessible": "none",
    "Citation Completely Supports but Also Refutes Statement": "none",
    "Statement is Unclear, Can't Make Judgment": "none",
    "complete_support": "full",
    "partial_support": "partial",
    "no_support": "none",
}
MARKER = re.compile(r"\[(\d{1,2})\]")


class Verifiability(Format):
    key = "verifiability"
    title = "Verifiability annotations"

    def prepare(self, sample: Sequence[Entry]) -> None:
        self.seen: Counter[int] = Counter()

    @classmethod
    def recognises(cls, entry: Entry) -> bool:
        return "statements_to_citation_texts" in entry.cells or "source_supports_statement" in entry.cells

    def rows(self, entry: Entry) -> Iterable[Cells]:
        data, first = entry.cells, not self.seen
        if "source_supports_statement" in data:
            row, criteria = _judgement(data), [asdict(CITATION_SUPPORT)]
        else:
            row, criteria = _response(data), [{"preset": name} for name in ("citations", "fluency", "utility")]
        # The files name nobody, and repeat what several people annotated.
        answer = hash(cells.text([row["question"], row["answer"], row["contexts"]]))
        self.seen[answer] += 1
        row["labels"] = [label | {"annotator": f"verifiability-{self.seen[answer]}"} for label in row["labels"]]
        yield row | ({"project": cells.storable({"criteria": criteria})} if first else {})


def _response(data: Cells) -> Cells:
    annotation, cited = data["annotation"], data["statements_to_citation_texts"]
    links = {citation["text"]: cells.text(citation.get("link_target")) for citation in data["citations"]}
    places = _places([*links, *(marker for markers in cited.values() for marker in markers)])
    contexts = [""] * max(places.values(), default=0)
    for marker, link in links.items():
        contexts[places[marker] - 1] = link
    labels = [
        {"criterion": criterion, "value": AGREEMENT.get(annotation[key], annotation[key])}
        for criterion, key in (("fluency", "fluency"), ("utility", "perceived_utility"))
        if annotation.get(key)
    ]
    statements = []
    for number, (statement, markers) in enumerate(cited.items(), 1):
        statements.append({"text": statement, "citations": list(dict.fromkeys(places[marker] for marker in markers))})
        if judged := annotation["statement_to_annotation"].get(statement):
            labels += _statement_labels(number, judged, {marker: places[marker] for marker in markers})
    return {
        "question": data["query"],
        "split": data.get("split"),
        "system": data.get("system_name"),
        "answer": data["response"],
        "contexts": contexts,
        "statements": statements,
        "labels": labels,
    }


def _places(markers: list[str]) -> dict[str, int]:
    """[3] is the third context, so that the answer's own numbers hold."""
    numbers = {marker: int(found[1]) for marker in markers if (found := MARKER.fullmatch(marker)) and int(found[1])}
    for marker in markers:
        numbers.setdefault(marker, max(numbers.values(), default=0) + 1)
    return numbers


def _statement_labels(number: int, judged: Cells, places: dict[str, int]) -> list[Cells]:
    value = "supported" if judged.get("statement_supported") == "Yes" else "unsupported"
    if not judged["statement_is_verification_worthy"]:
        value = "not-worth-verifying"
    labels = {"": {"criterion": CITATIONS.name, "part": str(number), "value": value}}
    for citation in judged.get("citation_annotations") or []:
        if (marker := citation["citation_text"]) in places:
            label = _support(f"{number}:{places[marker]}", citation["citation_supports"], citation.get("evidence"))
            labels.setdefault(marker, label)
    return list(labels.values())


def _support(part: str, theirs: str, evidence: str | None) -> Cells:
    return {"criterion": CITATION_SUPPORT.name, "part": part, "value": SUPPORT.get(theirs, theirs), "note": evidence}


def _judgement(data: Cells) -> Cells:
    """One statement with one source's text, as an answer of its own that cites it."""
    statement = MARKER.sub("", data["statement"]).strip() + " [1]"
    return {
        "question": data["query"],
        "answer": statement,
        "contexts": [data["source_text"]],
        "statements": [{"text": statement, "citations": [1]}],
        "labels": [_support("1:1", data["source_supports_statement"], data.get("source_localized_evidence"))],
    }
