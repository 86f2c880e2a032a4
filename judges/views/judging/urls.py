from django.urls import path

from judges.views.judging import collect, editing, endpoints, judges, runs

urlpatterns = [
    path("endpoints/", endpoints.endpoint_list, name="endpoints"),
    path("endpoints/new/", endpoints.edit_endpoint, name="endpoint-add"),
    path("endpoints/<int:endpoint_id>/", endpoints.edit_endpoint, name="endpoint"),
    path("endpoints/<int:endpoint_id>/test/", endpoints.try_connection, name="endpoint-test"),
    path("endpoints/<int:endpoint_id>/delete/", endpoints.delete, name="endpoint-delete"),
    path("p/<str:slug>/judges/", judges.judge_list, name="judges"),
    path("p/<str:slug>/judges/add/", editing.add, name="judge-add"),
    path("p/<str:slug>/judges/<int:judge_id>/", judges.judge_page, name="judge"),
    path("p/<str:slug>/judges/<int:judge_id>/edit/", editing.edit, name="judge-edit"),
    path("p/<str:slug>/judges/<int:judge_id>/run/", judges.start, name="judge-run"),
    path("p/<str:slug>/judges/<int:judge_id>/change/", judges.change, name="judge-change"),
    path("p/<str:slug>/runs/<int:run_id>/", runs.progress, name="run-progress"),
    path("p/<str:slug>/runs/<int:run_id>/change/", runs.change, name="run-change"),
    path("p/<str:slug>/data/collect/", collect.collect, name="collect"),
]
