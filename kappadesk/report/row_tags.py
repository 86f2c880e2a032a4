"""The failure tags of native rows, as a project has them after one import."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from kappadesk.formats import cells
from kappadesk.formats.records import LabelRecord
from kappadesk.formats.tags import implies_checks, tag_entries, tag_names
from kappadesk.rubrics.consensus import NOT_RATINGS
from kappadesk.rubrics.scale import Scale
from kappadesk.rubrics.tags import (
    DERIVED,
    MOST_TAGS,
    NO,
    PICKED,
    RECHECK,
    YES,
    TagEntry,
    TagRow,
    Vocabulary,
    bad_grades,
    gather_tags,
)

Said = tuple[int, str, LabelRecord]  # an answer's id, a criterion's name, and a label


class RowTags:
    def __init__(
        self,
        header: Mapping[str, Any],
        labels: list[Said],
        taggings: list[tuple[int, dict[str, Any]]],
        raters: dict[str, int],
        scales: Iterable[Scale],
    ) -> None:
        """`labels` come in the order of the rows. It adds to `raters` those who only tagged."""
        excluded = {each.get("name") for each in cells.objects(header.get("annotators")) if each.get("excluded")}
        since = cells.moment(header.get("excluded_before"))
        visits = [(pk, visit) for pk, entry in taggings if (visit := _visit(entry)).annotator not in excluded]
        visits = [(pk, visit) for pk, visit in visits if not (since and visit.time and visit.time < since)]
        described = Vocabulary(tag_entries(header))
        new: dict[str, TagEntry] = {}
        for each in (*(label for _pk, _on, label in labels), *(visit for _pk, visit in visits)):
            for name in (name for name in (*each.tags, *(each.checked_for or ())) if not described.find(name)):
                new.setdefault(name.casefold(), TagEntry(name))
        if len(described.current) + len(new) > MOST_TAGS:  # they are ids or free text, which an import passes over too
            new = {}
        self.vocabulary = known = Vocabulary([*described.current, *new.values()])
        used = sorted({name for _pk, _on, label in labels if implies_checks(label) for name in label.tags})
        self._times: dict[tuple[int, int], datetime | None] = {}
        rows, bad = [], {(scale.name, value) for scale in scales for value in bad_grades(scale)}
        for pk, criterion, each in [*labels, *((pk, "", visit) for pk, visit in visits)] if known.current else ():
            if not each.excluded:
                rater = raters.setdefault(each.annotator, len(raters))
                checked = known.checked(used if each.checked_for is None else each.checked_for)
                is_rating = each.blind and each.source not in (*NOT_RATINGS, RECHECK, PICKED)
                about = is_rating, (criterion,), (criterion, each.value) in bad
                rows.append(TagRow(pk, rater, known.meant(each.tags), checked, each.source, *about))
                if each.source != PICKED:
                    self._times[pk, rater] = each.time
        in_part = bool(used) and any(label.checked_for == [] for _pk, _on, label in labels)
        self.votes = gather_tags(rows, in_part=in_part or header.get("tagged_in_part") is True)
        self._names = {pk: name for name, pk in raters.items()}

    def has_criterion(self, criterion: str) -> bool:
        return any(each.criterion == criterion for each in self.vocabulary.current)

    def derived_labels(self, criterion: str) -> Iterable[tuple[int, LabelRecord]]:
        """A yes or no for every check, if this is the criterion of a tag's judge."""
        for entry in (each for each in self.vocabulary.current if each.criterion == criterion):
            for pk, said in self.votes.ratings[entry.name].items():
                for rater, has_it in said.items():
                    time = self._times[pk, rater]
                    yield pk, LabelRecord(self._names[rater], YES if has_it else NO, source=DERIVED, time=time)


def _visit(entry: dict[str, Any]) -> LabelRecord:
    tags, checked = (tag_names(entry.get(key)) or [] for key in ("tags", "checked_for"))
    source, time = RECHECK if checked else PICKED, cells.moment(entry.get("time"))
    return LabelRecord(cells.name(entry.get("annotator")), "", source=source, time=time, tags=tags, checked_for=checked)
