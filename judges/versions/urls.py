from django.urls import path

from annotate.web.operations import PROJECT, route
from judges.versions import endpoint_pages, endpoints_api, judges_api, service_pages, tool_pages

JUDGE = PROJECT + "judges/<int:judge_id>/"

pages = [
    path("endpoints/", endpoint_pages.endpoint_list, name="endpoints"),
    path("endpoints/new/", endpoint_pages.edit_endpoint, name="endpoint-add"),
    path("endpoints/<int:endpoint_id>/", endpoint_pages.edit_endpoint, name="endpoint"),
    path("endpoints/<int:endpoint_id>/test/", endpoint_pages.try_connection, name="endpoint-test"),
    path("endpoints/<int:endpoint_id>/delete/", endpoint_pages.delete, name="endpoint-delete"),
    path("endpoints/services/new/", service_pages.edit_service, name="service-add"),
    path("endpoints/services/<int:service_id>/", service_pages.edit_service, name="service"),
    path("endpoints/tools/new/", tool_pages.add_tools, name="tools-add"),
    path("endpoints/tools/<int:tools_id>/", tool_pages.edit_tools, name="tools"),
]
api = [
    route(PROJECT + "judges/", "api-judges", get=judges_api.list_judges, post=judges_api.create_judge),
    route(JUDGE, "api-judge", get=judges_api.get_judge, patch=judges_api.change_judge),
    route("evaluators/", "api-evaluators", get=judges_api.list_evaluators),
    route("endpoints/", "api-endpoints", get=endpoints_api.list_endpoints, post=endpoints_api.create_endpoint),
    route(
        "endpoints/<int:endpoint_id>/",
        "api-endpoint",
        get=endpoints_api.get_endpoint,
        patch=endpoints_api.change_endpoint,
        delete=endpoints_api.delete_endpoint,
    ),
    route("endpoints/<int:endpoint_id>/test/", "api-endpoint-test", post=endpoints_api.try_endpoint),
]
