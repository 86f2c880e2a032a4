"""A reviewer's two ways to tag an answer: one of their own choice, or the next that was never checked for a tag."""

from collections.abc import Collection, Iterable, Sequence

from django.db import transaction
from django.utils.translation import gettext as _

from annotate.labels import consensus_index
from annotate.labels.criteria import find_criterion
from annotate.labels.labelling import require_lasting
from annotate.labels.tag_votes import load_votes, taggings, vocabulary_of
from annotate.labels.tags import use_tags
from annotate.models import Project, Rater, Tagging, User
from annotate.queues.annotator import AnnotatorContext, lock_answer
from annotate.web.access import rater_for
from kappadesk.errors import ConflictError, InputError, NotFoundError
from kappadesk.rubrics.tags import TagVotes, Vocabulary, clean_names


def picked_tags(project: Project, user: User, answer_id: int) -> list[str]:
    last = taggings(project).filter(answer=answer_id, rater__name=user.username, checked_for=[]).last()
    return sorted(vocabulary_of(project).meant(last.tags)) if last else []


def pick_tags(project: Project, user: User, answer_id: int, names: Iterable[str]) -> list[str]:
    """Replaces the tags that this reviewer gave the answer. They chose the answer, so it enters no rate."""
    with transaction.atomic():
        rater = _lock(project, user, answer_id)
        if (tags := use_tags(project, names)) != picked_tags(project, user, answer_id):
            Tagging.objects.create(answer_id=answer_id, rater=rater, tags=tags)
    return tags


def named_tags(vocabulary: Vocabulary, names: Iterable[str]) -> list[str]:
    given = clean_names(names)
    if unknown := [name for name in given if vocabulary.find(name) is None]:
        raise NotFoundError(_("The project has no tag “%(name)s”.") % {"name": unknown[0]})
    return sorted(vocabulary.meant(given))


def unchecked(project: Project, votes: TagVotes, names: Collection[str]) -> dict[int, list[str]]:
    """The labelled answers that are unknown for some of these tags, with those tags, in the order to look at them.

    That is the random order backwards, so each look lengthens the run of checked answers at the sample's end.
    """
    labelled = find_criterion(project).standings.order_by("-position", "-answer").values_list("answer", flat=True)
    lacking = ((pk, [name for name in names if pk not in votes.ratings[name]]) for pk in labelled) if names else ()
    return {pk: open_tags for pk, open_tags in lacking if open_tags}


def last_recheck(project: Project, user: User, answer_id: int) -> Tagging | None:
    return taggings(project).filter(answer=answer_id, rater__name=user.username).exclude(checked_for=[]).last()


def recheck(project: Project, user: User, answer_id: int, checked_for: Sequence[str], tags: Sequence[str]) -> None:
    """Says which of the tags in `checked_for` the answer has. It must be the next in turn, or a correction."""
    vocabulary = vocabulary_of(project)
    checked, present = named_tags(vocabulary, checked_for), named_tags(vocabulary, tags)
    if not checked or not set(present) <= set(checked):
        raise InputError(_("Say which tags you checked the answer for, and give only tags among those."))
    waiting = unchecked(project, load_votes(project, vocabulary), checked)
    with transaction.atomic():
        rater = _lock(project, user, answer_id)
        earlier = taggings(project).filter(answer=answer_id)
        seen = {name for each in earlier for name in vocabulary.meant(each.checked_for)}
        for name in set(checked) - seen:
            if next((pk for pk, open_tags in waiting.items() if name in open_tags), None) != answer_id:
                raise ConflictError(_("This answer is not the next in turn. Reload the page to get the one that is."))
        use_tags(project, checked)
        names, last = (
            [each for name in checked for each in vocabulary.family(name)],
            last_recheck(project, user, answer_id),
        )
        if last is None or (last.tags, last.checked_for) != (present, names):
            _require_blind(rater, [each for each in earlier if vocabulary.meant(each.checked_for) & set(checked)])
            Tagging.objects.create(answer_id=answer_id, rater=rater, tags=present, checked_for=names)
            consensus_index.refresh(project, [answer_id])


def _require_blind(rater: Rater, earlier: list[Tagging]) -> None:
    """Going back to the answers on which a judge disagrees would raise its kappa."""
    looked = rater.last_saw_verdicts_at
    if looked and any(each.time < looked for each in earlier):
        raise ConflictError(
            _("You have seen verdicts or labels since this answer was checked, so a change would not be blind.")
        )


def _lock(project: Project, user: User, answer_id: int) -> Rater:
    rater = rater_for(project, user)
    if rater.excluded:
        raise ConflictError(_("Your labels are excluded in this project, so you cannot tag an answer."))
    require_lasting(lock_answer(AnnotatorContext(project, rater), answer_id))
    return rater
