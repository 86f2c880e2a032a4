"""A yes-or-no judge from a failure tag: the rubric judge, on a criterion whose labels follow from the tag."""

from itertools import count, islice, zip_longest
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from annotate.accounts import audit
from annotate.db.project_lock import project_lock
from annotate.labels import consensus_index
from annotate.labels.tag_votes import load_votes, vocabulary_of
from annotate.models import Criterion, Tag, User
from annotate.projects.rubric import save_criteria
from judges.models import Endpoint, JudgeVersion
from judges.tuning.workbench import example_of
from judges.versions import editing, open_half
from judges.versions.open_half import TrainingExample
from judges.versions.tag_looks import count_earlier_looks
from kappadesk.errors import ConflictError
from kappadesk.evaluators.rubric import RUBRIC
from kappadesk.rubrics.tags import NO, YES, tag_scale

OF_EACH = 3  # examples that have the failure, and that have not
_MOST_CHARACTERS = 4000  # of one example, as it is sent with every call


def make_judge(tag: Tag, endpoint: Endpoint, model: str, *, by: User | None = None) -> JudgeVersion:
    """Asking again gives the judge a new version, from the tag's present description and examples."""
    project = tag.project
    with project_lock(project.slug):
        tag.refresh_from_db()
        if tag.merged_into_id:
            raise ConflictError(_("This tag has been merged into another. Make the judge from that one."))
        if not tag.description:
            raise ConflictError(_("Describe the tag first: its judge is written from the description."))
        with transaction.atomic():
            criterion = _criterion_of(tag)
        consensus_index.refresh_tags(project)
        examples = _examples(tag, criterion)
        config = {"examples": examples, "tuned": True, "tuned_on": open_half.questions_in_view(criterion)}
        known = criterion.judges.filter(current__evaluator=RUBRIC.name).first()
        name = known.name if known else _free_name(tag)
        given: dict[str, Any] = {"endpoint": endpoint, "model": model, **(config if examples else {})}
        version = editing.save_judge(project, RUBRIC.name, name=name, criterion=criterion, **given)
        count_earlier_looks(project)
    audit.record(by, project, "tag-judge-made", name=tag.name, judge=name)
    return version


def _criterion_of(tag: Tag) -> Criterion:
    """It is never asked on the labelling screen, where the tag stands for it."""
    name = tag.criterion.name if tag.criterion else _free_name(tag, of_criterion=True)
    (criterion,) = save_criteria(tag.project, [tag_scale(name, tag.name, tag.description)])
    criterion.retired = True
    criterion.save(update_fields=["retired"])
    tag.criterion, tag.batch = criterion, None
    tag.save(update_fields=["criterion", "batch"])
    return criterion


def _free_name(tag: Tag, *, of_criterion: bool = False) -> str:
    owned = tag.project.criteria if of_criterion else tag.project.judges
    taken, name = {each.casefold() for each in owned.values_list("name", flat=True)}, tag.name.replace(",", "")
    return next(each for n in count(1) if (each := f"{name}-{n}" if n > 1 else name or "tag").casefold() not in taken)


def _examples(tag: Tag, criterion: Criterion) -> list[dict[str, Any]]:
    """From the open half alone, one to a question. An answer that a reviewer picked can show the failure too."""
    items = open_half.training_examples(criterion)
    votes = load_votes(tag.project, vocabulary_of(tag.project))
    given = votes.given[tag.name]
    picked = tag.project.answers.filter(pk__in=sorted(given - votes.ratings[tag.name].keys())[:500])
    found = picked.filter(question__sealed=False).order_by("position").values_list("pk", "question__digest")
    having = [each for each in items if each.value == YES] + [TrainingExample(pk, "", on, YES, YES) for pk, on in found]
    clean = votes.ratings[tag.name].keys() - given
    lacking = [each for each in items if each.value == NO and each.answer_id in clean]
    sides = (_short_ones(criterion, side) for side in (having, lacking))
    return [example for pair in zip_longest(*sides) for example in pair if example]


def _short_ones(criterion: Criterion, items: list[TrainingExample]) -> list[dict[str, Any]]:
    first = list({each.question: each for each in reversed(items[: 20 * OF_EACH])}.values())[::-1]
    answers = open_half.answers_of(first)
    examples = (example_of(criterion.scale, each, answers[each.answer_id], {}) for each in first)
    short = (each for each in examples if len("".join([each["answer"], *each.get("contexts", ())])) <= _MOST_CHARACTERS)
    return list(islice(short, OF_EACH))
