"""Accepted drafts join the project as one import, which can be undone like any other."""

from collections.abc import Collection, Iterator

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from annotate.models import Project, User
from judges.models import Draft, Run
from judges.runs.documents import corpus_of
from judges.runs.drafts import open_drafts
from kappadesk.drafting.kinds import Kind
from kappadesk.drafting.sources import Corpus
from kappadesk.errors import ConflictError
from kappadesk.formats.records import Row
from kappadesk.identity import canonical, question_digest
from kappadesk.site.data.imports import import_rows


def add_drafts(
    project: Project, *, unchecked: bool = False, runs: Collection[Run] = (), user: User | None = None
) -> int:
    """Adds the accepted drafts, of these runs or of all, and counts them. `unchecked` also adds those that wait."""
    decisions = [Draft.Decision.ACCEPTED, *[Draft.Decision.WAITING] * unchecked]
    drafts = open_drafts(project).filter(decision__in=decisions, **({"run__in": runs} if runs else {}))
    if not (count := drafts.count()):
        raise ConflictError(_("There is no accepted draft to add."))
    import_rows(project, _rows(project, drafts), user=user, title=_("Drafted questions"))
    return count - drafts.all().count()


def _rows(project: Project, drafts: QuerySet[Draft]) -> Iterator[Row]:
    """Read once the import holds the project's lock, so that two requests cannot both bring a draft."""
    corpus = corpus_of(project)
    for draft in drafts:
        _ensure_own_id(project, draft)
        yield _row(draft, corpus)


def _ensure_own_id(project: Project, draft: Draft) -> None:
    """A question that outlived an undo keeps its id and answers, so a draft whose edit it would lose gets a new id."""
    while stored := project.questions.filter(digest=draft.digest).values_list("text", "references").first():
        if _keeps_edits(draft, *stored):
            return
        draft.key = f"{draft.kind}-{question_digest('', draft.key + draft.question)[:10]}"
        draft.digest = question_digest(draft.key)
        draft.save(update_fields=["key", "digest"])


def _keeps_edits(draft: Draft, question: str, references: list[str]) -> bool:
    """An import fills in references only where a question has none."""
    corrected = draft.reference != draft.written["reference"]
    lost = corrected and references and canonical(draft.reference) not in map(canonical, references)
    return canonical(question) == canonical(draft.question) and not lost


def _row(draft: Draft, corpus: Corpus) -> Row:
    evidence = [{name: each[name] for name in ("document", "text")} for each in draft.written["evidence"]]
    documents = list(dict.fromkeys(each["document"] for each in evidence))
    checked = draft.decision == Draft.Decision.ACCEPTED
    return Row(
        draft.key,
        draft.question,
        id=draft.key,
        references=[draft.reference],
        passages=corpus.candidates(Kind(draft.kind), draft.question, draft.source["document"]),
        meta={"kind": draft.kind, "document": documents if len(documents) > 1 else documents[0]},
        drafted={"kind": draft.kind, "model": draft.model, "checked": checked, "evidence": evidence},
    )
