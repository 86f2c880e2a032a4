"""The administrator's model endpoints. A key goes in and never comes out."""

from rest_framework import serializers

from annotate.web.operations import ADMINISTRATOR, RequestContext, one, operation
from annotate.web.paging import Paging, list_of, page
from annotate.web.serializers import Reply, RequestSerializer, change, limited, text
from judges.models import Endpoint
from judges.versions import endpoints
from judges.versions.endpoints import LIMITS


class EndpointSerializer(Reply):
    has_key = serializers.SerializerMethodField()
    extra_body = serializers.DictField()

    class Meta:
        model = Endpoint
        fields = ["id", "name", "base_url", "has_key", *LIMITS, "spent", "extra_body", "revision"]

    def get_has_key(self, endpoint: Endpoint) -> bool:
        return bool(endpoints.key_for(endpoint))


class EndpointChange(RequestSerializer):
    name = serializers.CharField(required=False)
    base_url = serializers.CharField(required=False, help_text="A new address drops the stored key.")
    api_key = change("Never shown again. Empty forgets it.", write_only=True)
    extra_body = serializers.DictField(required=False, help_text="The server's own fields, for every chat request.")
    concurrency = limited(LIMITS["concurrency"], whole=True)
    requests_per_minute = limited(LIMITS["requests_per_minute"], whole=True, allow_null=True)
    timeout_seconds = limited(LIMITS["timeout_seconds"], whole=True)
    input_price = limited(LIMITS["input_price"], allow_null=True, help_text="For a million tokens.")
    output_price = limited(LIMITS["output_price"], allow_null=True, help_text="For a million tokens.")
    spending_cap = limited(LIMITS["spending_cap"], allow_null=True, help_text="Over all runs.")


class NewEndpoint(EndpointChange):
    name = serializers.CharField()
    base_url = serializers.CharField()


class Models(RequestSerializer):
    model = text()
    embedding_model = text()


class Connection(serializers.Serializer):
    ok = serializers.BooleanField()
    chat = serializers.BooleanField(allow_null=True, help_text="Null: not tried.")
    chat_problem = serializers.CharField()
    confidence = serializers.BooleanField(help_text="It gives log-probabilities.")
    reported_model = serializers.CharField()
    latency_ms = serializers.IntegerField(allow_null=True)
    embeddings = serializers.BooleanField(allow_null=True)
    embeddings_problem = serializers.CharField()
    dimensions = serializers.IntegerField(allow_null=True)


@operation(ADMINISTRATOR, takes=Paging, gives=list_of(EndpointSerializer))
def list_endpoints(context: RequestContext) -> object:
    """The servers that models run on"""
    return page(context, Endpoint.objects.all())


@operation(ADMINISTRATOR, takes=NewEndpoint, gives=EndpointSerializer, status=201)
def create_endpoint(context: RequestContext) -> object:
    """Add an OpenAI-compatible server"""
    return endpoints.save_endpoint(None, context.user, **context.given)


@operation(ADMINISTRATOR, gives=EndpointSerializer)
def get_endpoint(context: RequestContext, endpoint_id: int) -> object:
    """One endpoint"""
    return _endpoint(endpoint_id)


@operation(ADMINISTRATOR, takes=EndpointChange, gives=EndpointSerializer)
def change_endpoint(context: RequestContext, endpoint_id: int) -> object:
    """Change some of an endpoint's settings"""
    return endpoints.save_endpoint(_endpoint(endpoint_id), context.user, **context.given)


@operation(ADMINISTRATOR)
def delete_endpoint(context: RequestContext, endpoint_id: int) -> None:
    """Delete an endpoint and its key, keeping its verdicts"""
    endpoints.delete_endpoint(_endpoint(endpoint_id), context.user)


@operation(ADMINISTRATOR, takes=Models, gives=Connection)
def try_endpoint(context: RequestContext, endpoint_id: int) -> object:
    """Send one small request to each model, and say what works"""
    return endpoints.try_endpoint(_endpoint(endpoint_id), **context.given)


def _endpoint(endpoint_id: int) -> Endpoint:
    return one(Endpoint.objects.all(), pk=endpoint_id)
