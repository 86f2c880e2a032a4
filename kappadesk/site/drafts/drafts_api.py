"""Documents, and the questions that are drafted from them."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from annotate.models import Role
from annotate.web.operations import RequestContext, one, operation
from annotate.web.paging import Paging, list_of, page
from annotate.web.serializers import Reply, RequestSerializer, text
from judges.models import Document, Draft, Run
from judges.runs import documents, drafting, drafts
from judges.runs.draft_yield import forecast_after, yield_of
from judges.runs.runs_api import Failure, Limits, RunSerializer
from judges.versions.endpoints import find_endpoint
from kappadesk.drafting.kinds import Kind
from kappadesk.site.drafts import joining
from kappadesk.site.drafts.uploads import receive_documents


class DocumentSerializer(Reply):
    class Meta:
        model = Document
        fields = ["id", "name", "title"]


class NewDocuments(RequestSerializer):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), help_text="Or zip files.")


class UnreadFile(serializers.Serializer):
    name = serializers.CharField()
    reason = serializers.CharField()


class ReadDocuments(serializers.Serializer):
    documents = serializers.ListField(child=serializers.CharField(), help_text="The names of those that were read.")
    unread = UnreadFile(many=True)


class NewDrafting(Limits):
    endpoint = text("Its name. The kind `continue` needs neither an endpoint nor a model.")
    model = text()
    kinds = serializers.ListField(child=serializers.CharField(), default=list, help_text=f"Of: {', '.join(Kind)}.")
    count = serializers.IntegerField(default=drafting.USUAL_COUNT, help_text="The number in all.")
    trial = serializers.BooleanField(default=False, help_text="Makes a few of them, for a forecast of the rest.")


class DraftForecast(serializers.Serializer):
    drafts = serializers.IntegerField()
    input_tokens = serializers.IntegerField()
    output_tokens = serializers.IntegerField()
    cost = serializers.FloatField(allow_null=True, help_text="Null without the endpoint's prices.")


class DraftingResult(serializers.Serializer):
    run = RunSerializer(help_text="It counts tries. Its `cause` says so if it has ended without a draft.")
    kept = serializers.IntegerField()
    kinds = serializers.DictField(child=serializers.IntegerField(), help_text="The kept drafts of each.")
    dropped = Failure(many=True)
    failures = Failure(many=True)
    forecast = DraftForecast(allow_null=True, help_text="After a trial.")


class Evidence(serializers.Serializer):
    document = serializers.CharField()
    text = serializers.CharField()
    passage = serializers.CharField()


class DraftSerializer(Reply):
    kind = serializers.CharField()
    evidence = serializers.SerializerMethodField()
    question_id = serializers.CharField(source="key", help_text="The id that its question has, or will have.")
    joined = serializers.BooleanField(help_text="Whether it is a question of the project.")

    class Meta:
        model = Draft
        fields = ["id", "run", "kind", "model", "question", "reference", "evidence", "decision", "revision"]
        fields += ["question_id", "joined"]

    @extend_schema_field(Evidence(many=True))
    def get_evidence(self, draft: Draft) -> Any:
        return draft.written["evidence"]


class DraftChange(RequestSerializer):
    decision = serializers.ChoiceField(Draft.Decision.values, required=False)
    question = serializers.CharField(required=False)
    reference = serializers.CharField(required=False)
    revision = serializers.IntegerField(required=False, help_text="Refuses an edit if the draft has a later one.")


class Joining(RequestSerializer):
    unchecked = serializers.BooleanField(default=False, help_text="Also those that wait. They count as not checked.")


class Joined(serializers.Serializer):
    added = serializers.IntegerField()


@operation(Role.MANAGER, takes=Paging, gives=list_of(DocumentSerializer))
def list_documents(context: RequestContext) -> object:
    """The stored documents"""
    return page(context, context.project.documents.defer("text"))


@operation(Role.MANAGER, takes=NewDocuments, gives=ReadDocuments, status=201, uploads=True)
def upload_documents(context: RequestContext) -> object:
    """Upload documents to draft questions from

    Each replaces a stored one of the same name.
    """
    found = receive_documents(context.project, context.given["files"])
    return {"documents": [each.name for each in found.documents], "unread": found.unread}


@operation(Role.MANAGER)
def delete_documents(context: RequestContext) -> None:
    """Delete all documents and drafts

    Questions that have joined the project stay.
    """
    documents.delete_documents(context.project)


@operation(Role.MANAGER, takes=NewDrafting, gives=RunSerializer, status=201)
def start_drafting(context: RequestContext) -> object:
    """Draft questions from the stored documents

    It carries on an open run that has the same settings.
    """
    name = context.given.pop("endpoint")
    return drafting.start_drafting(context.project, find_endpoint(name) if name else None, **context.given)


@operation(Role.REVIEWER, gives=DraftingResult)
def get_drafting(context: RequestContext, run_id: int) -> object:
    """What a drafting run has kept and dropped"""
    run = one(context.project.runs.filter(kind=Run.Kind.DRAFT), pk=run_id)
    made = yield_of(run)
    lost = {
        name: [{"reason": reason, "count": count} for reason, count in counted]
        for name, counted in (("dropped", made.dropped), ("failures", made.failed))
    }
    return {"run": run, "kept": made.kept, "kinds": made.kinds, "forecast": forecast_after(run), **lost}


@operation(Role.REVIEWER, takes=Paging, gives=list_of(DraftSerializer))
def list_drafts(context: RequestContext) -> object:
    """The drafts that passed the checks"""
    return page(context, drafts.kept_drafts(context.project))


@operation(Role.REVIEWER, takes=DraftChange, gives=DraftSerializer)
def change_draft(context: RequestContext, draft_id: int) -> object:
    """Accept, edit or reject a draft

    The report counts an accepted one as checked by a person.
    """
    return drafts.decide(context.project, draft_id, **context.given)


@operation(Role.MANAGER, takes=Joining, gives=Joined)
def add_drafts(context: RequestContext) -> object:
    """Add the accepted drafts to the project, as one import"""
    return {"added": joining.add_drafts(context.project, user=context.user, **context.given)}
