"""Improving a judge on the open half, testing it on the sealed half, and putting it to use.

Auto-accept and judge files are imported on first use: each would add a tenth to the time that a server takes to start.
"""

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers

from annotate.labels.criteria import find_criterion
from annotate.models import Role
from annotate.projects.lifecycle import slug_for
from annotate.web.operations import RequestContext, download, one, operation
from annotate.web.serializers import Estimate, OnCriterion, RequestSerializer, identifier, text, texts
from judges.models import Run
from judges.review.answers_api import QueueSerializer
from judges.runs import control
from judges.runs.runs_api import RunSerializer
from judges.tuning import jobs, workbench
from judges.tuning.release import release_of
from judges.versions.endpoints import find_endpoint
from judges.versions.finding import OnVersion, find_judge, find_version, version_at
from judges.versions.halves import start_tuning
from judges.versions.judges_api import JudgeSerializer, VersionSerializer
from kappadesk.formats.judge_file import read_judge


class NewExample(OnVersion):
    answer = identifier(help_text="A labelled one of the open half.")
    part = text()


class Alignment(OnVersion):
    methods = texts(
        required=False, help_text="`settings`, `examples`, `prompt` or `thresholds`. Default: all that suit."
    )
    budget = serializers.IntegerField(required=False, help_text="The most calls to the model.")


class Baseline(OnVersion):
    judge = serializers.CharField(help_text="Its name.")


class NewSealedTest(OnVersion):
    against = Baseline(required=False, help_text="Default: the version's parent.")


class Tolerance(OnVersion):
    error_limit = serializers.FloatField(help_text="The tolerated error rate, such as 0.05.")
    risk = serializers.FloatField(required=False, help_text="That the guarantee fails. Default: 0.1.")
    queue = serializers.BooleanField(default=False, help_text="Send the other answers to people.")


class Threshold(serializers.Serializer):
    confidence = serializers.FloatField()
    share = serializers.FloatField()
    labelled = serializers.IntegerField()
    error_rate = Estimate()
    error_bound = serializers.FloatField()
    passed = serializers.BooleanField(allow_null=True, help_text="Null: not tested.")


class Acceptance(serializers.Serializer):
    summary = texts()
    answers = serializers.IntegerField()
    accepted = serializers.IntegerField()
    left = serializers.IntegerField(help_text="Neither accepted nor labelled.")
    labels = serializers.IntegerField()
    unlabelled_systems = texts(help_text="The guarantee does not reach them, so their own answers are not accepted.")
    chosen = Threshold(source="calibration.chosen", allow_null=True, help_text="Null: accept nothing.")
    curve = Threshold(source="calibration.curve", many=True)
    queue = QueueSerializer(allow_null=True)


class JudgeUpload(RequestSerializer):
    file = serializers.FileField()
    name = text("Default: the file's.")
    criterion = text()
    endpoint = text("Its name, for a judge that asks a model.")


class JudgeWork(serializers.Serializer):
    judge = serializers.CharField()
    judged = serializers.IntegerField()
    left = serializers.IntegerField()
    other_models = texts(help_text="Reported on this system's answers, and on no labelled one.")


class Release(serializers.Serializer):
    answers = serializers.IntegerField()
    unchanged = serializers.IntegerField(help_text="An earlier system gave them too.")
    kept_labels = serializers.IntegerField()
    labelled = serializers.IntegerField()
    sampled_questions = serializers.IntegerField()
    wanted_questions = serializers.IntegerField()
    to_catch_up = serializers.IntegerField(help_text="The labels that would bring its sample to that size.")
    judges = JudgeWork(many=True)


@operation(Role.MANAGER, takes=NewExample, gives=VersionSerializer)
def add_example(context: RequestContext, judge_id: int) -> object:
    """Make a draft that shows the model one more labelled answer"""
    version, answer = version_at(context, judge_id), one(context.project.answers.all(), pk=context.given["answer"])
    draft = workbench.add_example(version, answer, context.given["part"])
    start_tuning(version.judge)
    return draft


@operation(Role.MANAGER, takes=Alignment, gives=RunSerializer, status=201)
def align_judge(context: RequestContext, judge_id: int) -> object:
    """Search the open half for a better version, in the background"""
    return jobs.start_alignment(version_at(context, judge_id), **context.given)


@operation(Role.MANAGER, takes=NewSealedTest, gives=RunSerializer, status=201)
def start_sealed_test(context: RequestContext, judge_id: int) -> object:
    """Test a version against another on the sealed half, in the background

    It counts as a look. The result is among the version's `tests`.
    """
    against = context.given.get("against")
    baseline = find_version(find_judge(context.project, against["judge"]), against.get("version")) if against else None
    return jobs.start_test(version_at(context, judge_id), baseline)


@operation(Role.MANAGER, takes=Tolerance, gives=Acceptance)
def auto_accept(context: RequestContext, judge_id: int) -> object:
    """Find the confidence from which a judge's verdicts can stand unseen"""
    from judges.tuning import accepting

    version, send = version_at(context, judge_id), context.given.pop("queue")
    found = accepting.assess(version, **context.given)
    queue = accepting.queue_the_rest(found, context.user) if send else None
    return vars(found) | {"summary": accepting.sentences(found), "left": len(found.rest), "queue": queue}


@operation(Role.MANAGER, takes=OnVersion, also={200: OpenApiTypes.OBJECT})
def export_judge(context: RequestContext, judge_id: int) -> HttpResponseBase:
    """A judge as one file, without endpoint or key"""
    from judges.tuning import judge_files

    version = version_at(context, judge_id)
    content, judge = judge_files.export_judge(version, context.user), version.judge
    return download(content, f"{slug_for(judge.name)}-{version.number}.judge.json", "application/json")


@operation(Role.MANAGER, takes=JudgeUpload, gives=JudgeSerializer, status=201, uploads=True)
def import_judge(context: RequestContext) -> object:
    """Add the judge in such a file"""
    from judges.tuning import judge_files

    file = read_judge(context.given.pop("file"))
    endpoint = find_endpoint(named) if (named := context.given.pop("endpoint")) else None
    return judge_files.import_judge(context.project, file, endpoint=endpoint, **context.given).judge


@operation(Role.REVIEWER, takes=OnCriterion, gives=Release)
def get_release(context: RequestContext, system_id: int) -> object:
    """What a system inherits from the others, and the work that is left for it"""
    system = one(context.project.systems.all(), pk=system_id)
    return release_of(system, find_criterion(context.project, context.given["criterion"]))


@operation(Role.MANAGER, gives=RunSerializer)
def cancel_run(context: RequestContext, run_id: int) -> object:
    """Cancel a run, keeping what it has done"""
    run = one(context.project.runs.all(), pk=run_id)
    (jobs.cancel if run.kind == Run.Kind.TUNE else control.cancel)(run)
    run.refresh_from_db()
    return run
