"""Making a judge from a failure tag."""

from rest_framework import serializers

from annotate.models import Role
from annotate.web.operations import RequestContext, one, operation
from judges.models import Endpoint
from judges.review.tags_api import ChosenModel
from judges.tuning.tag_judge import make_judge


class TagJudge(serializers.Serializer):
    id = serializers.IntegerField(source="judge_id", help_text="The judge's.")
    name = serializers.CharField(source="judge.name")
    criterion = serializers.CharField(source="judge.criterion.name")
    version = serializers.IntegerField(source="number")


@operation(Role.MANAGER, takes=ChosenModel, gives=TagJudge, status=201)
def make_tag_judge(context: RequestContext, tag_id: int) -> object:
    """Make a yes-or-no judge from a failure tag

    It is written from the tag's description and examples of the open half. Run it like any other.
    """
    tag, endpoint = (
        one(context.project.tags.all(), pk=tag_id),
        one(Endpoint.objects.all(), name=context.given["endpoint"]),
    )
    return make_judge(tag, endpoint, context.given["model"], by=context.user)
