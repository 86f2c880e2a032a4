"""Made-up projects in which the right judge is known, and scripted models that can or cannot find it."""

import random
import re
import zlib

from judges.tuning import jobs, sealed
from kappadesk import identity
from kappadesk.formats.native import row_from_dict
from kappadesk.site.data.imports import import_rows
from tests.model_server import chat

# Of every four answers. `contains` is right on the first two, takes a misspelling for wrong and a hedge for right.
KINDS = (
    ("{city}", "perfect"),
    ("Somewhere else entirely", "incorrect"),
    ("{city}e", "perfect"),
    ("Perhaps {city} or perhaps one of many other places", "incorrect"),
)
RULE = "A hedge is incorrect and a misspelling is accurate."


def rows(count, *, system="v1", labelled=None, shuffled_by=None, prefix="q"):
    values = [KINDS[n % 4][1] for n in range(count)]
    if shuffled_by is not None:
        random.Random(shuffled_by).shuffle(values)
    return [
        {
            "id": f"{prefix}{n}",
            "question": f"Where is landmark {n}?",
            "references": [f"Marlowburg{n}"],
            "system": system,
            "answer": KINDS[n % 4][0].format(city=f"Marlowburg{n}"),
            "labels": [{"annotator": "a1", "value": values[n]}] if labelled is None or n < labelled else [],
        }
        for n in range(count)
    ]


def fill(project, found, **options):
    import_rows(project, [row_from_dict(row, "test") for row in found], **options)
    project.refresh_from_db()
    return project


def is_sealed(project, row):
    return identity.is_sealed(project.seed, identity.question_digest(row["id"]))


def teachable(request):
    """Judges like `contains` until its instructions hold RULE or an example. Asked for instructions, it gives RULE."""
    if "instructions" in request.schema["properties"]:
        return {"instructions": RULE}
    instructions, answer = request.body["messages"][0]["content"], _answer(request)
    if RULE in instructions or "<example>" in instructions:
        accurate = answer.startswith("Marlowburg")
    else:
        accurate = answer.startswith("Perhaps")
    return chat({"reason": "So it seems.", "verdict": "accurate" if accurate else "incorrect"})


def fickle(request):
    """Every change of the prompt gives other verdicts, so that some draft always looks better by chance."""
    draw = zlib.crc32(request.prompt.encode())
    if "instructions" in request.schema["properties"]:
        return {"instructions": f"Follow rule {draw}."}
    return {"reason": "So it seems.", "verdict": random.Random(draw).choice(["accurate", "incorrect"])}


def align(version, methods=(), budget=jobs.USUAL_BUDGET):
    job = jobs.start_alignment(version, methods, budget, here=True)
    jobs.work(job)
    return job


def take_test(version, against=None):
    job = jobs.start_test(version, against, here=True)
    jobs.work(job)
    assert job.state == "finished", job.cause
    return sealed.tests_of(version)[0]


def _answer(request):
    return re.search(r"<answer>\n(.*)\n</answer>", request.material, re.DOTALL)[1]
