"""Which answers a use of auto-accept let stand."""

import hashlib
import json
from collections.abc import Collection, Iterator

from annotate.data import portable
from annotate.data.writing import among, in_pages
from annotate.models import Answer, Project
from judges.models import AcceptanceRecord

_FIGURES = ("time", "by", "error_limit", "risk", "confidence", "labels", "answers", "accepted", "sent")


def answer_hashes(project: Project, answer_ids: Collection[int]) -> list[str]:
    return sorted(hashed for pk, hashed in _hashed(project) if pk in answer_ids)


def hashes_without(project: Project, answer_ids: Collection[int]) -> Iterator[tuple[int, list[str]]]:
    """Each record that names one of these answers, and its other hashes."""
    records = AcceptanceRecord.including_hidden.filter(version__judge__project=project)
    gone = set(answer_hashes(project, answer_ids)) if records.exists() else set()
    for pk, hashes in records.values_list("pk", "answer_hashes"):
        if (others := [each for each in hashes if str(each) not in gone]) != hashes:
            yield pk, others


def record_file(record: AcceptanceRecord) -> Iterator[bytes]:
    """JSON Lines: the figures, and then each accepted answer that the project still has. It reveals no verdict."""
    version, hashes = record.version, set(map(str, record.answer_hashes))
    yield _line({"judge": version.judge.name, "version": version.number, **portable.plain(record, _FIGURES)})
    for page in in_pages([pk for pk, hashed in _hashed(version.judge.project) if hashed in hashes]):
        found = Answer.objects.filter(pk__in=among(page)).order_by("pk")
        for key, question, answer in found.values_list("question__key", "question__text", "text"):
            yield _line({"id": key, "question": question, "answer": answer})


def _hashed(project: Project) -> Iterator[tuple[int, str]]:
    for pk, question, answer in project.answers.order_by("pk").values_list("pk", "question__digest", "digest"):
        yield pk, hashlib.sha256(f"{question}:{answer}".encode()).hexdigest()[:16]


def _line(data: dict[str, object]) -> bytes:
    return json.dumps(data, ensure_ascii=False).encode() + b"\n"
