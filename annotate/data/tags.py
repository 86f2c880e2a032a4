"""The failure tags of one import."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from django.utils.translation import gettext as _

from annotate.data.provenance import Recorder
from annotate.data.summary import RowError
from annotate.labels.tag_votes import vocabulary_of
from annotate.models import Batch, Criterion, Tag
from kappadesk.formats.cells import CellError
from kappadesk.formats.records import LabelRecord
from kappadesk.formats.tags import implies_checks, tag_entries
from kappadesk.rubrics.tags import MOST_TAGS, TagEntry


class ImportedTags:
    def __init__(self, batch: Batch, provenance: Recorder) -> None:
        self._batch, self._provenance = batch, provenance
        self._tags = {tag.name: tag for tag in batch.project.tags.select_related("criterion")}
        self.vocabulary = vocabulary_of(batch.project, self._tags.values())
        self._used: set[str] = set()  # by labels that do not say what they were checked for
        self._overflowed = False
        self._in_part = False  # an export's mark for `tagged_in_part`

    def read_header(self, header: Mapping[str, Any], criteria: Mapping[str, Criterion]) -> None:
        """Adds the export's tags that the project lacks. `criteria` are by their names in lower case."""
        try:
            entries = tag_entries(header)
        except CellError as error:
            raise RowError(f"tags: {error}") from None
        self._in_part |= header.get("tagged_in_part") is True
        for entry in entries:
            criterion = criteria.get(entry.criterion.casefold())
            self._take(entry, criterion if criterion and criterion.batch_id == self._batch.pk else None)

    def check(self, names: Iterable[str]) -> None:
        if not self._has_room(names):
            message = _("a project can have %(most)s tags. Is this column free text, such as notes?")
            raise RowError(message % {"most": MOST_TAGS})

    def take(self, names: Iterable[str]) -> list[str]:
        """The tags that the names mean, in order. A name that is new becomes a tag."""
        return sorted({self._take(TagEntry(name)) for name in names})

    def read(self, label: LabelRecord, warn: Callable[[str], None]) -> None:
        """Leaves the label's tags as the project names them. A check keeps its name, which tells what it covered."""
        if not self._has_room([*label.tags, *(label.checked_for or ())]):  # other tools keep ids under that key
            message = _("a project can have %(most)s tags, so these were ignored, and this import gives no tag a rate")
            warn(message % {"most": MOST_TAGS})
            label.tags, label.checked_for, self._overflowed = [], None, True
        label.tags = self.take(label.tags)
        self.take(label.checked_for or ())
        if implies_checks(label):
            self._used.update(label.tags)

    def complete(self) -> None:
        """Files that use tags are taken to be checked for all of theirs, and for those of earlier such files."""
        if self._used and not self._overflowed:
            earlier = self._batch.project.batches.filter(state=Batch.State.COMPLETE, tags__isnull=False)
            known = self.vocabulary.meant(
                name for tags in earlier.values_list("tags", flat=True) for name in tags or ()
            )
            self._batch.tags = sorted(name for each in self._used | known for name in self.vocabulary.family(each))
        elif self._in_part:
            self._batch.tags = []
        if self._batch.tags is not None:
            Batch.objects.filter(pk=self._batch.pk).update(tags=self._batch.tags)

    def _has_room(self, names: Iterable[str]) -> bool:
        new = {name.casefold() for name in names if self.vocabulary.find(name) is None}
        return not new or len(self.vocabulary.current) + len(new) <= MOST_TAGS

    def _take(self, entry: TagEntry, criterion: Criterion | None = None) -> str:
        if (name := self.vocabulary.find(entry.name)) is None:
            name, free = entry.name, [each for each in entry.former_names if self.vocabulary.find(each) is None]
            given = {"description": entry.description, "former_names": free, "criterion": criterion}
            self._tags[name], _made = Tag.including_hidden.get_or_create(
                project=self._batch.project, name=name, defaults={"batch": self._batch, **given}
            )
            self.vocabulary = vocabulary_of(self._batch.project, self._tags.values())
        self._provenance.uses(Tag, self._tags[name].pk)
        return name
