"""Failure tags: their names, and a reviewer's tagging of answers."""

from rest_framework import serializers

from annotate.labels import tagging, tags
from annotate.labels.tag_votes import load_votes, vocabulary_of
from annotate.models import Role, Tag
from annotate.web.operations import RequestContext, one, operation
from annotate.web.paging import Paging, list_of, page
from annotate.web.serializers import Reply, RequestSerializer, change, identifier, text, texts
from judges.models import Endpoint
from judges.review.tag_notes import proposed_tags


class TagSerializer(Reply):
    criterion = serializers.CharField(allow_null=True, help_text="The criterion of its judge.")
    former_names = texts()

    class Meta:
        model = Tag
        fields = ["id", "name", "description", "former_names", "since", "merged_into", "synonym", "criterion"]


class NewTag(RequestSerializer):
    name = serializers.CharField()
    description = text()


class TagChange(RequestSerializer):
    name = serializers.CharField(required=False)
    description = change()
    merged_into = identifier(required=False, allow_null=True, help_text="Another tag. Null takes a merge back.")
    synonym = serializers.BooleanField(default=False, help_text="The two are names for the same failure.")


class AnswerTags(RequestSerializer):
    tags = texts(max_length=200)
    checked_for = texts(
        default=list,
        max_length=200,
        help_text="The tags that you looked again for. Without it, you picked the answer, and it enters no rate.",
    )


class UncheckedQuery(RequestSerializer):
    tag = text("Default: all.")


class Unchecked(serializers.Serializer):
    left = serializers.IntegerField(help_text="Labelled answers that are unknown for a tag.")
    answer = serializers.IntegerField(allow_null=True, help_text="The next in turn.")
    tags = texts(help_text="Those that it is unknown for.")


class ChosenModel(RequestSerializer):
    endpoint = serializers.CharField(help_text="Its name.")
    model = serializers.CharField()


class TagProposals(serializers.Serializer):
    proposals = NewTag(many=True)


@operation(Role.ANNOTATOR, takes=Paging, gives=list_of(TagSerializer))
def list_tags(context: RequestContext) -> object:
    """List the failure tags"""
    return page(context, context.project.tags.select_related("criterion"))


@operation(Role.REVIEWER, takes=NewTag, gives=TagSerializer, status=201)
def add_tag(context: RequestContext) -> Tag:
    """Add a failure tag"""
    return tags.add_tag(context.project, **context.given, by=context.user)


@operation(Role.REVIEWER, takes=TagChange, gives=TagSerializer)
def change_tag(context: RequestContext, tag_id: int) -> Tag:
    """Rename, describe or merge a failure tag"""
    known, given = context.project.tags.all(), context.given
    tag = one(known, pk=tag_id)
    if "name" in given or "description" in given:
        tags.change_tag(tag, given.get("name", tag.name), given.get("description", tag.description), by=context.user)
    if given.get("merged_into"):
        tags.merge_tag(tag, one(known, pk=given["merged_into"]), synonym=given["synonym"], by=context.user)
    elif "merged_into" in given:
        tags.separate_tag(tag, by=context.user)
    return tag


@operation(Role.REVIEWER)
def delete_tag(context: RequestContext, tag_id: int) -> None:
    """Delete a failure tag that no answer has"""
    tags.delete_tag(one(context.project.tags.all(), pk=tag_id), by=context.user)


@operation(Role.REVIEWER, takes=UncheckedQuery, gives=Unchecked)
def next_unchecked(context: RequestContext) -> object:
    """The next answer to look at again, since it was labelled before a tag existed"""
    project, vocabulary = context.project, vocabulary_of(context.project)
    names = tagging.named_tags(vocabulary, [context.given["tag"]]) or [each.name for each in vocabulary.current]
    waiting = tagging.unchecked(project, load_votes(project, vocabulary), names)
    answer_id, open_tags = next(iter(waiting.items()), (None, []))
    return {"left": len(waiting), "answer": answer_id, "tags": open_tags}


@operation(Role.REVIEWER, takes=AnswerTags)
def tag_answer(context: RequestContext, answer_id: int) -> None:
    """Tag an answer in review, or say what you found on looking again

    409: with `checked_for`, the answer is not the next in turn.
    """
    if context.given["checked_for"]:
        tagging.recheck(context.project, context.user, answer_id, **context.given)
    else:
        tagging.pick_tags(context.project, context.user, answer_id, context.given["tags"])


@operation(Role.MANAGER, takes=ChosenModel, gives=TagProposals)
def propose_tags(context: RequestContext) -> object:
    """Ask a model to propose tags from the notes

    Nothing is stored. Add those that you accept.
    """
    endpoint = one(Endpoint.objects.all(), name=context.given["endpoint"])
    return {"proposals": proposed_tags(context.project, endpoint, context.given["model"], by=context.user)}
