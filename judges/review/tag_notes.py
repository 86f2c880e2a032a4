"""People's notes and tags with their answers, and the tags that a model proposes from the notes."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import QuerySet
from django.db.models.functions import Left
from django.utils.translation import gettext as _

from annotate.accounts import audit
from annotate.labels.tag_votes import load_votes, taggings, vocabulary_of
from annotate.models import Answer, Label, Project, User
from annotate.web.access import note_labels_seen
from judges.models import Endpoint
from judges.runs.single import BusyError, ask_once
from kappadesk.errors import ConflictError
from kappadesk.llm.tag_proposals import Proposal, propose_tags

MOST_NOTES = 100  # sent to the model


@dataclass
class Entry:
    answer: Answer
    notes: list[str]
    tags: list[str]  # by anyone
    own: list[str]  # those that the reader gave in review


def noted_labels(project: Project) -> QuerySet[Label]:
    return Label.objects.filter(criterion__project=project).exclude(note="").exclude(source=Label.Source.PRACTICE)


def entries_for(project: Project, user: User, answer_ids: Collection[int]) -> list[Entry]:
    """In the order given. No grade or verdict is among them, but a note can give a colleague's grade away."""
    vocabulary, notes = vocabulary_of(project), defaultdict[int, dict[str, None]](dict)
    labels = Label.objects.filter(answer__in=answer_ids).exclude(source=Label.Source.PRACTICE).order_by("id")
    said = list(labels.values_list("answer", "rater__name", "note"))
    note_labels_seen(project, user, ((pk, name) for pk, name, _note in said))
    for (pk, _name), note in {(pk, name): note for pk, name, note in said if note}.items():
        notes[pk][note] = None
    given = load_votes(project, vocabulary, answer_ids).given
    picked = taggings(project).filter(answer__in=answer_ids, rater__name=user.username, checked_for=[])
    own = dict(picked.values_list("answer", "tags"))
    found = Answer.objects.annotate(asked=Left("question__text", 300)).only("text").in_bulk(answer_ids)
    return [
        Entry(
            found[pk], [*notes[pk]], sorted(n for n in given if pk in given[n]), sorted(vocabulary.meant(own.get(pk)))
        )
        for pk in answer_ids
        if pk in found
    ]


def proposed_tags(project: Project, endpoint: Endpoint, model: str, *, by: User) -> list[Proposal]:
    """Nothing is stored. It reads only the open half, since a description can become a judge's prompt."""
    latest = noted_labels(project).filter(answer__question__sealed=False).order_by("-id").values_list("note", flat=True)
    if not (notes := list(dict.fromkeys(latest[: 10 * MOST_NOTES]))[:MOST_NOTES]):
        raise ConflictError(_("The open half has no notes yet. Press N while labelling to write one."))
    vocabulary = vocabulary_of(project)
    known = [f"{each.name}: {each.description}".removesuffix(": ") for each in vocabulary.current]
    audit.record(by, project, "tags-proposed", endpoint=endpoint.name, model=model, notes=len(notes))
    try:
        found = ask_once(endpoint, model, lambda asked: propose_tags(asked, notes, known))
    except BusyError:
        raise ConflictError(_("The endpoint is busy. Try again in a moment.")) from None
    return [each for each in found if vocabulary.find(each.name) is None]
