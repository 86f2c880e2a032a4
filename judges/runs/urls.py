from django.urls import path

from annotate.web.operations import PROJECT, route
from judges.runs import collect_pages, editing_pages, judge_pages, pairs_api, remote_api, run_pages, runs_api

RUN = PROJECT + "runs/<int:run_id>/"

pages = [
    path("p/<str:slug>/judges/add/", editing_pages.add, name="judge-add"),
    path("p/<str:slug>/judges/<int:judge_id>/edit/", editing_pages.edit, name="judge-edit"),
    path("p/<str:slug>/judges/<int:judge_id>/", judge_pages.judge_page, name="judge"),
    path("p/<str:slug>/judges/<int:judge_id>/run/", judge_pages.start, name="judge-run"),
    path("p/<str:slug>/judges/<int:judge_id>/change/", judge_pages.change, name="judge-change"),
    path("p/<str:slug>/runs/<int:run_id>/", run_pages.progress, name="run-progress"),
    path("p/<str:slug>/runs/<int:run_id>/change/", run_pages.change, name="run-change"),
    path("p/<str:slug>/data/collect/", collect_pages.collect, name="collect"),
]
api = [
    route(PROJECT + "runs/", "api-runs", get=runs_api.list_runs, post=runs_api.start_run),
    route(PROJECT + "pairs/judge/", "api-pair-judge", post=pairs_api.judge_pairs),
    route(PROJECT + "collect/", "api-collect", post=runs_api.collect_answers),
    route(PROJECT + "functions/judge/", "api-function-judge", post=remote_api.judge_by_function),
    route(PROJECT + "functions/answer/", "api-function-answer", post=remote_api.answer_by_function),
    route(RUN + "work/", "api-run-work", post=remote_api.work_on_run),
    route(RUN, "api-run", get=runs_api.get_run),
    route(RUN + "pause/", "api-run-pause", post=runs_api.pause_run),
    route(RUN + "resume/", "api-run-resume", post=runs_api.resume_run),
]
