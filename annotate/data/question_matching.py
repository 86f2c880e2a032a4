"""Files about the same questions, of which only some have ids."""

from collections import defaultdict
from collections.abc import Container

from django.utils.translation import gettext as _

from annotate.data.summary import RowError
from annotate.models import Project, Question
from kappadesk.formats.notices import Warn
from kappadesk.formats.records import Row
from kappadesk.identity import question_digest


class QuestionMatcher:
    """Finds questions that have ids by their text. An import whose rows all have ids reads nothing for this."""

    def __init__(self, project: Project, warn: Warn) -> None:
        self._questions, self._warn = Question.including_hidden.filter(project=project), warn
        self._with_ids: dict[str, set[str]] = defaultdict(set)  # digests, by the digest of the text
        self._last_read, self._up_to_date = 0, False
        self._some_lack_ids = self._questions.filter(key="").exists()

    def begin(self, rows: list[Row]) -> dict[int, tuple[str, ...]]:
        """By each row's `id()`: its own digest, and then those of the questions that have its text."""
        if lacking := any(not row.id for row in rows):
            self._some_lack_ids = True
            self._read_on()
        digests: dict[int, tuple[str, ...]] = {}
        for row in rows:
            own = question_digest(row.id, row.question, row.history)
            if row.rank is not None or not self._some_lack_ids:  # an export tells its questions apart itself
                digests[id(row)] = (own,)
            elif row.id:
                by_text = question_digest("", row.question, row.history)
                digests[id(row)] = own, by_text
                if lacking:
                    self._with_ids[by_text].add(own)
            else:
                digests[id(row)] = own, *self._with_ids.get(own, ())
        self._up_to_date &= not any(row.id for row in rows)
        return digests

    def _read_on(self) -> None:
        if self._up_to_date:
            return
        unread = self._questions.filter(pk__gt=self._last_read).exclude(key="")
        for pk, digest, text, history in unread.values_list("pk", "digest", "text", "history").iterator():
            self._with_ids[question_digest("", text, history)].add(digest)
            self._last_read = max(self._last_read, pk)
        self._up_to_date = True

    def meant(self, row: Row, digests: tuple[str, ...], known: Container[str]) -> str:
        """The digest of the question that the row is about."""
        own = digests[0]
        if len(digests) == 1 or own in known or not (found := [digest for digest in digests if digest in known]):
            return own
        if row.id:
            self._warn(row.where, _("the project has this question without an id, so it now counts as two questions"))
            return own
        if len(found) > 1:
            raise RowError(_("several questions have this text. Say which is meant, with an id column"))
        return found[0]
