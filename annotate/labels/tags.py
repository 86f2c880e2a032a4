"""A project's failure tags: making, renaming, describing and merging them. No label is rewritten."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from annotate.accounts import audit
from annotate.labels import consensus_index
from annotate.labels.tag_votes import load_votes, vocabulary_of
from annotate.models import Label, Project, Tag, Tagging, User
from kappadesk.errors import ConflictError, InputError
from kappadesk.rubrics.tags import MOST_TAGS, clean_names
from kappadesk.text.storable import storable


def current_tags(project: Project) -> list[Tag]:
    return sorted(project.tags.filter(merged_into=None), key=lambda tag: tag.name.casefold())


def use_tags(project: Project, names: Iterable[str]) -> list[str]:
    """The tags that these names mean now, in order of name. An unknown name becomes a tag. Call in a transaction."""
    if not (given := clean_names(names)):
        return []
    stored = Tag.including_hidden.filter(project=project).select_related("criterion")
    vocabulary = vocabulary_of(project, stored.all())
    new = [name for name in given if vocabulary.find(name) is None]
    if new and len(vocabulary.current) + len(new) > MOST_TAGS:
        raise InputError(_("A project can have %(most)s tags. Merge some first.") % {"most": MOST_TAGS})
    Tag.objects.bulk_create([Tag(project=project, name=name) for name in new], ignore_conflicts=True)
    known = vocabulary.meant(given)
    # An import brought them first. Detached, they outlive its failure or its undoing.
    stored.filter(name__in=known, batch__isnull=False).update(batch=None)
    return sorted([*known, *new])


def add_tag(project: Project, name: str, description: str = "", *, by: User | None = None) -> Tag:
    """A name that is known gives that tag, which keeps any description that it has."""
    with _editing(project):
        tag = Tag.objects.get(project=project, name=use_tags(project, [_one_name(name)])[0])
        tag.description = tag.description or storable(description).strip()
        tag.save(update_fields=["description"])
        audit.record(by, project, "tag-added", name=tag.name)
    return tag


def change_tag(tag: Tag, name: str, description: str, *, by: User | None = None) -> None:
    """A new name is the same failure, so every check for it still counts. Files may go on using the old one."""
    name, project = _one_name(name), tag.project
    with _editing(project, tag):
        if (meant := vocabulary_of(project).find(name)) not in (None, tag.name):
            raise ConflictError(_("“%(name)s” already names a tag. Merge the two instead.") % {"name": meant})
        if Tag.including_hidden.filter(project=project, name=name).exclude(pk=tag.pk).exists():
            raise ConflictError(_("“%(name)s” is merged into this tag. Choose another name.") % {"name": name})
        if name != tag.name:
            audit.record(by, project, "tag-renamed", name=tag.name, to=name)
            tag.former_names = [each for each in (*tag.former_names, tag.name) if each.casefold() != name.casefold()]
        tag.name, tag.description = name, storable(description).strip()
        tag.save()


def merge_tag(tag: Tag, into: Tag, *, synonym: bool, by: User | None = None) -> None:
    """Of synonyms, a check for either counts. Otherwise the result is wider than both, and needs a check for each."""
    with _editing(tag.project, tag, into):
        if tag.merged_into_id == into.pk:
            return
        if tag == into or tag.merged_into_id or into.merged_into_id:
            raise ConflictError(_("Choose two different tags that have not been merged away."))
        if tag.criterion_id:
            raise ConflictError(_("“%(name)s” has a judge. Merge the other tag into it instead.") % {"name": tag.name})
        tag.merged_into, tag.merged_at, tag.synonym = into, timezone.now(), synonym
        tag.save()
        audit.record(by, tag.project, "tag-merged", name=tag.name, to=into.name)
    consensus_index.refresh_tags(tag.project)


def separate_tag(tag: Tag, *, by: User | None = None) -> None:
    """Takes a merge back. Nobody could give the tag meanwhile, so after any labelling its count starts afresh."""
    with _editing(tag.project, tag):
        if tag.merged_into_id is None:
            return
        _withdraw_checks_since_merge(tag)
        tag.refresh_from_db()
        tag.merged_into, tag.merged_at, tag.synonym = None, None, False
        tag.save()
        audit.record(by, tag.project, "tag-separated", name=tag.name)
    consensus_index.refresh_tags(tag.project)


def _withdraw_checks_since_merge(tag: Tag) -> None:
    """What was stored meanwhile has only the other tag's name, which would read as a "no" to this one."""
    project, vocabulary = tag.project, vocabulary_of(tag.project)
    own = set(vocabulary.family(tag.name))
    if Label.objects.filter(criterion__project=project, batch=None, time__gt=tag.merged_at).exists():
        project.tags.filter(name__in=own).update(since=timezone.now())
    for look in Tagging.objects.filter(rater__project=project, time__gt=tag.merged_at).exclude(checked_for=[]):
        look.checked_for = [name for name in look.checked_for if name not in own]
        look.save(update_fields=["checked_for"])
    both = set(vocabulary.family(vocabulary.find(tag.name) or tag.name))  # an import stored either name as the other
    for batch in project.batches.filter(tags__isnull=False, created__gt=tag.merged_at):
        batch.tags = [name for name in batch.tags or () if name not in both]
        batch.save(update_fields=["tags"])


def delete_tag(tag: Tag, *, by: User | None = None) -> None:
    project = tag.project
    with _editing(project, tag):
        in_use = load_votes(project, vocabulary_of(project)).given[tag.name]
        if in_use or tag.criterion_id or tag.merged_into_id or tag.members.exists():
            raise ConflictError(_("“%(name)s” is in use. Rename or merge it instead.") % {"name": tag.name})
        audit.record(by, project, "tag-deleted", name=tag.name)
        tag.delete()


@contextmanager
def _editing(project: Project, *tags: Tag) -> Iterator[None]:
    """One edit at a time, on the tags as they are now. An edited tag no longer goes with its import."""
    with transaction.atomic():
        project.lock_row()
        for tag in tags:
            Tag.objects.filter(pk=tag.pk).update(batch=None)
            tag.refresh_from_db()
        yield


def _one_name(name: str) -> str:
    if not (names := clean_names([name])):
        raise InputError(_("A tag needs a name."))
    return names[0]
