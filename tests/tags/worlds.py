"""Projects whose answers say whether they are stale, so that the true rate is known."""

from annotate.labels import labelling, tagging
from annotate.labels.tag_votes import load_votes, vocabulary_of
from annotate.queues.reservations import next_slot
from judges.reports.build import build_report
from tests.factories import annotator_of
from tests.site.data.moving import label, row

STALE = "stale source"


def text(n, every=4):
    return f"Answer {n}, {'as of 2019' if n % every == 0 else 'as of today'}"


def is_stale(answer):
    return "2019" in answer.text


def rows(count, labelled=0, *, tagged=True, every=4, annotator="a1", start=0, **fields):
    def labels(n):
        tags = {"tags": [STALE]} if tagged and n % every == 0 else {}
        return [label(annotator, "incorrect" if n % every == 0 else "perfect", **tags)] if n - start < labelled else []

    return [row(f"q{n}", text(n, every), labels=labels(n), **fields) for n in range(start, start + count)]


def label_next(project, user, count, tags=lambda answer: [STALE] * is_stale(answer)):
    served = []
    for _ in range(count):
        slot = next_slot(annotator := annotator_of(project, user))
        labelling.submit(annotator, slot.answer_id, [labelling.Choice("perfect")], tags=tags(slot.answer))
        served.append(slot.answer)
    return served


def waiting(project, name=STALE):
    return list(tagging.unchecked(project, load_votes(project, vocabulary_of(project)), [name]))


def look_again(project, user, count=None):
    for pk in waiting(project)[:count]:
        tagging.recheck(project, user, pk, [STALE], [STALE] * is_stale(project.answers.get(pk=pk)))


def rate_of(project, name=STALE, system="default"):
    project.refresh_from_db()
    return next(each for each in build_report(project).tags if (each.name, each.system) == (name, system))


def counts(rate):
    """How many of the questions that count have the tag, how many count, and how many are left out."""
    value = rate.human.value
    return None if value is None else round(value * rate.human.n, 6), rate.human.n, rate.left_out


def by_year(request):
    """A model that proposes one tag, and as a judge knows a stale answer unless its number ends in 7."""
    if "kinds" in request.schema["properties"]:
        return {"kinds": [{"name": STALE, "description": "It relies on a page from 2019."}]}
    return {
        "reason": "By its date.",
        "verdict": "yes" if "2019" in request.material or "7," in request.material else "no",
    }
