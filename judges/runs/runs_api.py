"""Work in the background: judging, collecting a system's answers, and tuning."""

from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from annotate.models import Role
from annotate.web.operations import RequestContext, one, operation
from annotate.web.paging import Paging, list_of, page
from annotate.web.serializers import Reply, RequestSerializer, identifier, limited, text
from judges.models import JudgeVersion, Run
from judges.runs import control, forecast, scopes, waits
from judges.runs.collecting import SystemConfig, start_collection
from judges.runs.missing_scale import scale_warning
from judges.runs.service_runs import start_service
from judges.versions import tools
from judges.versions.endpoints import LIMITS, find_endpoint
from judges.versions.finding import OnVersion, find_judge, find_version
from judges.versions.services import find_service
from kappadesk.errors import ConflictError, InputError, NotFoundError


class VersionName(serializers.Serializer):
    judge_id = serializers.IntegerField()
    judge = serializers.CharField()
    version = serializers.IntegerField(source="number")


class Waiting(serializers.Serializer):
    reason = serializers.ChoiceField(waits.REASONS)
    message = serializers.CharField()
    seconds_waited = serializers.IntegerField(help_text="Since the run last started or finished an answer.")
    seconds_left = serializers.IntegerField(allow_null=True, help_text="Null: no end is known.")


class RunSerializer(Reply):
    """`cause` says why it stopped. `done` includes `failed`. Tuning counts calls, and the others answers."""

    of = serializers.SerializerMethodField(help_text="The version that judges, or is tuned.")
    made = serializers.SerializerMethodField(help_text="The version that an alignment has made.")
    system = serializers.CharField(source="system.name", allow_null=True, help_text="Whose answers it collects.")
    waiting = serializers.SerializerMethodField(help_text="Why a running run is held up, if it is.")

    class Meta:
        model = Run
        fields = ["id", "kind", "state", "cause", "of", "made", "system", "total", "done", "failed"]
        fields += ["spent", "spending_cap", "created", "finished", "waiting"]

    @extend_schema_field(Waiting(allow_null=True))
    def get_waiting(self, run: Run) -> Any:
        wait = waits.wait_of(run)
        return wait and Waiting(wait).data

    @extend_schema_field(VersionName(allow_null=True))
    def get_of(self, run: Run) -> Any:
        return VersionName(run.version).data if run.version else _named(run.options.get("version"))

    @extend_schema_field(VersionName(allow_null=True))
    def get_made(self, run: Run) -> Any:
        return _named(run.options.get("made"))


class Failure(serializers.Serializer):
    reason = serializers.CharField()
    count = serializers.IntegerField()


class WholeRunSerializer(RunSerializer):
    failures = Failure(many=True, help_text="The commonest of its version or system, once it has stopped.")
    warning = serializers.CharField(help_text="Empty unless a judge's scale is assumed, and may be wrong.")

    class Meta:
        model = Run
        fields = [*RunSerializer.Meta.fields, "failures", "warning"]


class RunQuery(Paging):
    kind = serializers.ChoiceField(Run.Kind.values, required=False)
    state = serializers.ChoiceField(Run.State.values, required=False)


class Limits(RequestSerializer):
    concurrency = limited(LIMITS["concurrency"], whole=True)
    spending_cap = limited(LIMITS["spending_cap"])


class NewRun(Limits, OnVersion):
    judge = serializers.CharField(help_text="Its name.")
    scope = serializers.ChoiceField(
        scopes.SCOPES,
        required=False,
        help_text="Default: `all`. `failed` retries, `trial` takes five, `open-half` takes that half's labelled ones.",
    )
    answers = serializers.ListField(child=identifier(), required=False, max_length=50_000, help_text="In its place.")
    repeats = serializers.IntegerField(default=1, min_value=1, max_value=scopes.MAX_REPEATS)

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if "scope" in given and "answers" in given:
            raise serializers.ValidationError(_("Give “scope” or “answers”, and not both."))
        try:
            scopes.check_repeats(given.get("scope", "all"), given["repeats"])
        except InputError as error:
            raise serializers.ValidationError({"repeats": [str(error)]}) from None
        return given


class NewCollection(Limits):
    system = serializers.CharField(max_length=100, help_text="The name that its answers are kept under.")
    endpoint = serializers.CharField(required=False, help_text="Its name.")
    model = serializers.CharField(required=False)
    service = serializers.CharField(required=False, help_text="An HTTP service's name, in place of all but `system`.")
    passages = serializers.IntegerField(
        default=SystemConfig.passages, help_text="The first this many of each question's."
    )
    context_tokens = serializers.IntegerField(default=SystemConfig.context_tokens)
    max_tokens = serializers.IntegerField(default=None, allow_null=True)
    prompt = text()
    tools = serializers.CharField(required=False, help_text="The name of tools that the administrator has added.")
    operations = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Those to offer, by name. By default, all."
    )
    max_calls = serializers.IntegerField(default=SystemConfig.max_calls, help_text="Of tools, for one question.")
    tool_tokens = serializers.IntegerField(default=SystemConfig.tool_tokens, help_text="The budget of their results.")

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if ("operations" in given and "tools" not in given) or ("tools" in given and "service" in given):
            raise serializers.ValidationError(_("“operations” goes with “tools”, and “tools” with “model”."))
        named = [name for name in ("endpoint", "model") if name in given]
        if "service" in given and named:
            raise serializers.ValidationError(_("Give “service”, or “endpoint” and “model”, and not both."))
        if "service" not in given and len(named) < 2:
            required = [self.error_messages["required"]]
            raise serializers.ValidationError({name: required for name in ("endpoint", "model") if name not in named})
        return given


class Resumption(RequestSerializer):
    spending_cap = limited(LIMITS["spending_cap"], allow_null=True, help_text="A new cap, or null for none.")


@operation(Role.REVIEWER, takes=RunQuery, gives=list_of(RunSerializer))
def list_runs(context: RequestContext) -> object:
    """The project's runs, newest first"""
    runs = context.project.runs.filter(
        **{name: context.given[name] for name in ("kind", "state") if name in context.given}
    )
    return page(context, runs.prefetch_related("version__judge", "system"), newest_first=True)


@operation(Role.MANAGER, takes=NewRun, gives=RunSerializer, status=201)
def start_run(context: RequestContext) -> object:
    """Judge the answers that have no verdict yet, or a failed one

    It carries on an open run of the same version and scope, if there is one. Where the version's rules have changed,
    it makes and runs the next version, whose `note` says why.
    """
    given = context.given
    version = find_version(find_judge(context.project, given.pop("judge")), given.pop("version", None))
    _check_answers(context, given.get("answers", []))
    return control.start_run(version, **given)


@operation(Role.MANAGER, takes=NewCollection, gives=RunSerializer, status=201)
def collect_answers(context: RequestContext) -> object:
    """Ask a system the questions that it has not answered, or failed on"""
    given = context.given
    if "service" in given:
        service = find_service(given["service"])
        return start_service(context.project, given["system"], service, concurrency=given.get("concurrency"))
    system, endpoint = given.pop("system"), find_endpoint(given.pop("endpoint"))
    limits = {name: given.pop(name, None) for name in ("concurrency", "spending_cap")}
    if "tools" in given:
        offered = tools.find_tools(given["tools"])
        given |= {
            "tools": offered.url,
            "operations": tools.checked(offered, given.get("operations", offered.operations)),
        }
    return start_collection(context.project, system, endpoint, SystemConfig(**given), **limits)


@operation(Role.REVIEWER, gives=WholeRunSerializer)
def get_run(context: RequestContext, run_id: int) -> object:
    """A run's progress"""
    run = one(context.project.runs.all(), pk=run_id)
    rows = run.version.verdicts.all() if run.version else run.system.attempts.all() if run.system else run.rows
    stopped = run.failed and run.state != Run.State.RUNNING
    failures = forecast.commonest_failures(rows, 10) if stopped else []
    vars(run)["failures"] = [{"reason": reason, "count": count} for reason, count in failures]
    vars(run)["warning"] = scale_warning(run.version) if run.version and run.state != Run.State.RUNNING else ""
    return run


@operation(Role.MANAGER, gives=RunSerializer)
def pause_run(context: RequestContext, run_id: int) -> object:
    """Pause a run, keeping the answers that are under way"""
    run = _pausable(context, run_id)
    control.pause(run)
    return run


@operation(Role.MANAGER, takes=Resumption, gives=RunSerializer)
def resume_run(context: RequestContext, run_id: int) -> object:
    """Resume a paused run

    Where its version's rules have changed, it returns a new run, of the next version.
    """
    run = _pausable(context, run_id)
    if "spending_cap" in context.given:
        control.set_cap(run, context.given["spending_cap"])
    return control.resume(run)


def _pausable(context: RequestContext, run_id: int) -> Run:
    run = one(context.project.runs.all(), pk=run_id)
    if run.kind == Run.Kind.TUNE:
        raise ConflictError(_("An alignment or a sealed test cannot be paused. It can be cancelled."))
    return run


def _check_answers(context: RequestContext, answer_ids: list[int]) -> None:
    ours = context.project.answers.only("project").in_bulk(answer_ids)
    if strangers := set(answer_ids) - ours.keys():
        raise NotFoundError(_("The project has no answer %(id)s.") % {"id": min(strangers)})


def _named(version_id: int | None) -> Any:
    version = JudgeVersion.objects.filter(pk=version_id).select_related("judge").first() if version_id else None
    return version and VersionName(version).data
