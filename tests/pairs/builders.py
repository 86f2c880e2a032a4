"""Projects with two systems, `new` and `old`, whose answers say which is which."""

from annotate.labels import preferences
from annotate.queues import pairs
from judges.reports.build import build_report
from tests.factories import annotator_of
from tests.site.data.moving import row, store


def pair(n, *said, systems=("new", "old"), texts=None):
    texts = texts or (f"Better {n}", f"Worse answer {n}")
    sides = [{"system": system, "answer": text} for system, text in zip(systems, texts, strict=True)]
    return {"id": f"q{n}", "question": f"Question q{n}?", "pair": sides, "preferences": list(said)}


def by(annotator, winner, **fields):
    return {"annotator": annotator, "winner": winner, **fields}


def judged(winner, swapped_winner, judge="big"):
    return [{"judge": judge, "winner": winner}, {"judge": judge, "winner": swapped_winner, "swapped": True}]


def answer_rows(numbers, identical=()):
    for n in numbers:
        yield row(f"q{n}", f"Better {n}", system="new")
        yield row(f"q{n}", f"Better {n}" if n in identical else f"Worse answer {n}", system="old")


def opened(project, count, identical=()):
    store(project, *answer_rows(range(count), identical))
    return pairs.open_queue(project, "new", "old")


def better(left):
    return "left" if left.startswith("Better") else "right"


def worse(left):
    return "right" if left.startswith("Better") else "left"


def choose_on(project, user, most=10_000, choice=better):
    """Chooses on what the queue serves, by the left answer's text, and returns the slots."""
    served = []
    while len(served) < most and (slot := pairs.next_pair(annotator := annotator_of(project, user))):
        shown = preferences.blind_pair(slot.first_id, slot.second_id, slot.swapped)
        preferences.choose(annotator, slot.token, choice(shown.left.text))
        served.append(slot)
    return served


def figures(project):
    project.refresh_from_db()
    return build_report(project).preferences
