"""A project's stored documents, which drafts and their candidate passages come from."""

from collections.abc import Collection, Sequence

from django.db import transaction
from django.utils.translation import gettext as _

from annotate.data.writing import in_pages
from annotate.db.background import give_way
from annotate.models import Project
from judges.models import Document, Run
from kappadesk.documents import reading
from kappadesk.drafting.sources import Corpus
from kappadesk.errors import ConflictError

_PER_TRANSACTION = 200


def store_documents(project: Project, documents: Sequence[reading.Document]) -> list[int]:
    """Each replaces a stored one of the same name, or of the same text. Returns their ids."""
    names, texts = {each.name for each in documents}, {each.text for each in documents}
    others = [row for row in project.documents.values_list("pk", "name", "text").iterator() if row[1] not in names]
    renamed = {pk for pk, _name, text in others if text in texts}
    characters = sum(len(text) for pk, _name, text in others if pk not in renamed) + sum(map(len, texts))
    if characters > reading.ALL_CHARACTERS:
        message = _("With those stored, the documents hold more than the limit of %(limit)s characters.")
        raise ConflictError(message % {"limit": f"{reading.ALL_CHARACTERS:,}"})
    for page in in_pages(documents, _PER_TRANSACTION):
        Document.objects.bulk_create(
            (Document(project=project, **vars(each)) for each in page),
            update_conflicts=True,
            unique_fields=["project", "name"],
            update_fields=["title", "text"],
        )
    for ids in in_pages(sorted(renamed)):
        Document.objects.filter(pk__in=ids).delete()
    return [pk for pk, name in project.documents.values_list("pk", "name") if name in names]


def documents_of(project: Project, ids: Collection[int] | None = None) -> list[reading.Document]:
    wanted = None if ids is None else set(ids)
    rows = project.documents.order_by("pk").values_list("pk", "name", "title", "text").iterator()
    return [reading.Document(*values) for pk, *values in rows if wanted is None or pk in wanted]


def corpus_of(project: Project) -> Corpus:
    return Corpus(documents_of(project), give_way)


@transaction.atomic
def delete_documents(project: Project) -> None:
    """With all drafts. Questions that have joined the project stay, with their evidence and passages."""
    if Run.objects.open().filter(project=project, kind=Run.Kind.DRAFT).exists():
        raise ConflictError(_("Questions are being drafted already. Wait for that run, or cancel it."))
    project.runs.filter(kind=Run.Kind.DRAFT).delete()
    project.documents.all().delete()
