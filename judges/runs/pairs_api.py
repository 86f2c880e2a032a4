"""Running a pairwise judge."""

from rest_framework import serializers

from annotate.labels.preferences_api import TwoSystems
from annotate.models import Role
from annotate.web.operations import RequestContext, operation
from annotate.web.serializers import text
from judges.runs.pair_judging import SCOPES, start_pair_run
from judges.runs.runs_api import Limits, RunSerializer
from judges.versions.endpoints import find_endpoint
from kappadesk.evaluators.pairwise import PAIRWISE


class NewPairRun(TwoSystems, Limits):
    name = serializers.CharField(default=PAIRWISE, help_text="The judge's. Another model or prompt needs another.")
    endpoint = serializers.CharField(help_text="Its name.")
    model = text("Default: the judge's own.")
    prompt = text("Default: the judge's own, or for a new judge ours with the project's guidelines.")
    scope = serializers.ChoiceField(SCOPES, default="all", help_text="`trial` takes five pairs.")


@operation(Role.MANAGER, takes=NewPairRun, gives=RunSerializer, status=201)
def judge_pairs(context: RequestContext) -> object:
    """Have a model choose between two systems' answers, in both orders

    It asks for the verdicts that are missing or failed. The run counts each order of a pair.
    """
    return start_pair_run(context.project, **context.given | {"endpoint": find_endpoint(context.given["endpoint"])})
