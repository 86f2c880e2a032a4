"""Indexes the answers that the triggers have noted."""

import math
import time

from django.db import transaction

from annotate.data.writing import Pace, bulk_settings
from annotate.db import background
from annotate.models import Batch
from annotate.models.direct import execute
from judges.review.index import schema
from judges.review.index.engines import engine
from judges.review.index.terms import terms_of

AT_ONCE, AT_ONCE_BESIDE_OTHERS = 1000, 200
# The rows of an unfinished import are hidden, so their notes wait for it to end.
_READY = (
    "FROM search_pending WHERE project_id = %s AND (batch_id IS NULL OR "
    "batch_id NOT IN (SELECT id FROM annotate_batch WHERE state IN ('uploaded', 'waiting', 'running')))"
)


def catch_up(project_id: int, seconds: float = math.inf) -> int:
    """Works until the project's index is complete, or for about this long. Returns how many answers are left."""
    schema.make()
    if not execute(f"SELECT 1 {_READY} LIMIT 1", project_id):
        return 0
    pace, deadline = Pace(), time.monotonic() + seconds
    with bulk_settings():
        while _index_some(project_id, pace):
            if time.monotonic() > deadline:
                return execute(f"SELECT COUNT(DISTINCT answer_id) {_READY}", project_id)[0][0]
            background.give_way()
    engine().compact()
    return 0


def sweep() -> None:
    """Keeps the index current once someone has searched, but never at an import's expense."""
    if schema.is_made() and _may_sweep():
        for (project_id,) in execute("SELECT DISTINCT project_id FROM search_pending"):
            while _may_sweep() and catch_up(project_id, seconds=2):
                pass


def purge() -> None:
    """Leaves no term of a deleted answer in the index. Writers wait meanwhile."""
    if not schema.is_made():
        schema.drop()  # what an earlier release or an interrupted start has left
        return
    with transaction.atomic():
        engine().take_turn()
        execute("DELETE FROM search_entry WHERE NOT EXISTS (SELECT 1 FROM annotate_answer WHERE id = answer_id)")
        engine().rewrite()


def _may_sweep() -> bool:
    return not background.stopping.is_set() and not Batch.objects.filter(state=Batch.State.RUNNING).exists()


def _index_some(project_id: int, pace: Pace) -> bool:
    """Whether there were any. A change that is committed meanwhile leaves a note of its own, which stays."""
    size = AT_ONCE_BESIDE_OTHERS if pace.others_are_writing else AT_ONCE
    with pace.transaction():
        engine().take_turn()
        if notes := dict(execute(f"SELECT id, answer_id {_READY} ORDER BY id LIMIT {size}", project_id)):
            answer_ids = set(notes.values())
            engine().replace(project_id, answer_ids, terms_of(answer_ids))
            execute(f"DELETE FROM search_pending WHERE id IN ({', '.join(map(str, notes))})")
    return bool(notes)
