"""Loads what people have said about failure tags, and keeps the labels of a tag's criterion in step with it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime

from django.db.models import Q, QuerySet

from annotate.models import Batch, Label, Project, Tag, Tagging
from kappadesk.rubrics.consensus import NOT_RATINGS
from kappadesk.rubrics.tags import (
    DERIVED,
    NO,
    PICKED,
    RECHECK,
    YES,
    Names,
    TagEntry,
    TagRow,
    TagVotes,
    Vocabulary,
    bad_grades,
    gather_tags,
)


def vocabulary_of(project: Project, tags: Iterable[Tag] | None = None) -> Vocabulary:
    stored = list(project.tags.select_related("criterion") if tags is None else tags)
    names = {tag.pk: tag.name for tag in stored}
    return Vocabulary(
        TagEntry(
            tag.name,
            tag.description,
            tag.former_names,
            tag.criterion.name if tag.criterion else "",
            tag.since,
            names.get(tag.merged_into_id or 0, ""),
            tag.synonym,
        )
        for tag in stored
    )


class Checks:
    """Says which tags each label was checked for. Give it an answer's labels oldest first."""

    def __init__(self, project: Project, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        tagged = Batch.objects.filter(project=project, tags__isnull=False).values_list("pk", "tags", "options")
        self._imports = {pk: (tags, options.get("random_sample")) for pk, tags, options in tagged}
        self._first_import: dict[int, int | None] = {}

    def of(self, answer_id: int, batch_id: int | None, time: datetime, checked_for: list[str] | None) -> Names:
        is_first = self._first_import.setdefault(answer_id, batch_id) == batch_id
        if checked_for is None and batch_id is None:
            checked_for = self.vocabulary.existing_at(time)
        elif checked_for is None:  # a file that comes back to labelled answers may hold just the bad ones
            tags, is_random = self._imports.get(batch_id or 0, ([], False))
            checked_for = tags if is_first or is_random else []
        return self.vocabulary.checked(checked_for or ())


def load_votes(project: Project, vocabulary: Vocabulary, answer_ids: Collection[int] | None = None) -> TagVotes:
    """Who never tags shows only in the whole project, so with `answer_ids` no label is set aside."""
    if not vocabulary.current:
        return TagVotes()
    criteria = project.criteria.all() if answer_ids is None else ()
    bad = {(each.pk, value) for each in criteria for value in bad_grades(each.scale)}
    which = Q(answer__project=project) if answer_ids is None else Q(answer__in=answer_ids)
    checks, rows = Checks(project, vocabulary), []
    labels = Label.with_excluded.filter(which).exclude(source=DERIVED).order_by("id")
    fields = ("answer", "rater", "tags", "source", "blind", "criterion", "part", "batch", "time", "checked_for")
    found = labels.values_list("excluded", "value", *fields).iterator(5000)
    for excluded, value, answer, rater, tags, source, blind, criterion, part, *origin in found:
        said = vocabulary.meant(tags), checks.of(answer, *origin)  # an excluded label still came first
        if not excluded:
            is_rating = blind and source not in NOT_RATINGS
            rows.append(TagRow(answer, rater, *said, source, is_rating, (criterion, part), (criterion, value) in bad))
    rows += (row for _tagging, row in read_taggings(taggings(project).filter(which), vocabulary))
    return gather_tags(rows, in_part=answer_ids is None and tagged_in_part(project))


def tagged_in_part(project: Project) -> bool:
    """Whether some import had tags, and also labels that were checked for none."""
    tagged = project.batches.filter(state=Batch.State.COMPLETE, tags__isnull=False)
    return Label.with_excluded.filter(batch__in=tagged, checked_for=[]).exists()


def read_taggings(stored: Iterable[Tagging], vocabulary: Vocabulary) -> Iterator[tuple[Tagging, TagRow]]:
    """Takes them oldest first. A person's looks at an answer add up, so a merge finds both of its tags checked."""
    looks: dict[tuple[int, int], dict[str, bool]] = defaultdict(dict)
    for each in stored:
        said = looks[each.answer_id, each.rater_id] if each.checked_for else {}
        said |= dict.fromkeys(each.checked_for, False) | dict.fromkeys(each.tags, True)
        tags = vocabulary.meant(name for name, has_it in said.items() if has_it)
        checked = vocabulary.checked(said if each.checked_for else ())
        if checked or tags or not each.checked_for:
            yield each, TagRow(each.answer_id, each.rater_id, tags, checked, RECHECK if checked else PICKED)


def taggings(project: Project) -> QuerySet[Tagging]:
    """Those that count, oldest first. Excluding a person or a date covers them as it does labels."""
    counting = Tagging.objects.filter(rater__project=project, rater__excluded=False).order_by("id")
    return counting.filter(time__gte=project.excluded_before) if project.excluded_before else counting


def write_derived_labels(project: Project, answer_ids: Collection[int]) -> None:
    """Gives the criterion of each tag's judge a yes or no for every check. The caller has locked the answers.

    These labels are an index, as consensus labels are. They let review, tuning and the report treat the judge as any
    other. A rater's new label takes the place of their old one.
    """
    if not (judged := list(project.tags.filter(criterion__isnull=False).select_related("criterion"))):
        return
    votes = load_votes(project, vocabulary_of(project), answer_ids)
    wanted = {
        (answer_id, tag.criterion_id, rater_id, YES if has_it else NO): tag.criterion
        for tag in judged
        for answer_id, said in votes.ratings[tag.name].items()
        for rater_id, has_it in said.items()
    }
    derived = Label.with_excluded.filter(answer__in=answer_ids, source=DERIVED)
    stored = {tuple(key): pk for pk, *key in derived.values_list("pk", "answer", "criterion", "rater", "value")}
    Label.including_hidden.filter(pk__in=[pk for key, pk in stored.items() if key not in wanted]).delete()
    given = Label.objects.filter(answer__in=answer_ids).exclude(source=DERIVED).order_by("id")
    visits = taggings(project).filter(answer__in=answer_ids).exclude(checked_for=[])
    times = {(a, r): time for rows in (given, visits) for a, r, time in rows.values_list("answer", "rater", "time")}
    Label.objects.bulk_create(
        Label(
            answer_id=answer_id,
            criterion=criterion,
            rater_id=rater_id,
            value=value,
            source=DERIVED,
            rubric_version=criterion.version,
            time=times[answer_id, rater_id],
        )
        for (answer_id, criterion_id, rater_id, value), criterion in wanted.items()
        if criterion and (answer_id, criterion_id, rater_id, value) not in stored
    )
