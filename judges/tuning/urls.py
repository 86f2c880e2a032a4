from django.urls import path

from annotate.web.operations import PROJECT, route
from judges.tuning import (
    accept_pages,
    align_pages,
    file_pages,
    judgement_api,
    release_pages,
    tag_judge_api,
    tag_judge_pages,
    tuning_api,
    versions_api,
    workbench_pages,
)

JUDGE = PROJECT + "judges/<int:judge_id>/"
JUDGE_PAGE = "p/<str:slug>/judges/<int:judge_id>/"

pages = [
    path(JUDGE_PAGE + "workbench/", workbench_pages.workbench_page, name="workbench"),
    path(JUDGE_PAGE + "workbench/run/", workbench_pages.run, name="workbench-run"),
    path(JUDGE_PAGE + "workbench/example/", workbench_pages.add_example, name="workbench-example"),
    path(JUDGE_PAGE + "align/", align_pages.align, name="align"),
    path(JUDGE_PAGE + "sealed-test/", align_pages.sealed_test, name="sealed-test"),
    path(JUDGE_PAGE + "tuning/<int:run_id>/", align_pages.progress, name="tuning-progress"),
    path(JUDGE_PAGE + "tuning/<int:run_id>/cancel/", align_pages.cancel, name="tuning-cancel"),
    path(JUDGE_PAGE + "auto-accept/", accept_pages.auto_accept, name="auto-accept"),
    path(JUDGE_PAGE + "export/", file_pages.export, name="judge-export"),
    path("p/<str:slug>/judges/import/", file_pages.import_file, name="judge-import"),
    path("p/<str:slug>/judges/release/", release_pages.release, name="release"),
    path("p/<str:slug>/review/tags/<int:tag_id>/judge/", tag_judge_pages.from_tag, name="tag-judge"),
]
api = [
    route(PROJECT + "tags/<int:tag_id>/judge/", "api-tag-judge", post=tag_judge_api.make_tag_judge),
    route(JUDGE + "versions/", "api-versions", get=versions_api.list_versions, post=versions_api.save_version),
    route(JUDGE + "versions/<int:number>/", "api-version", get=versions_api.get_version),
    route(PROJECT + "runs/<int:run_id>/cancel/", "api-run-cancel", post=tuning_api.cancel_run),
    route(PROJECT + "systems/<int:system_id>/release/", "api-release", get=tuning_api.get_release),
    route(PROJECT + "judges/import/", "api-judge-import", post=tuning_api.import_judge),
    route(JUDGE + "examples/", "api-examples", post=tuning_api.add_example),
    route(JUDGE + "align/", "api-align", post=tuning_api.align_judge),
    route(JUDGE + "sealed-test/", "api-sealed-test", post=tuning_api.start_sealed_test),
    route(JUDGE + "auto-accept/", "api-auto-accept", post=tuning_api.auto_accept),
    route(JUDGE + "judge/", "api-judgement", post=judgement_api.judge_answer),
    route(JUDGE + "export/", "api-judge-export", get=tuning_api.export_judge),
]
