from django.urls import path

from judges.views.tuning import accepting, aligning, files, release, workbench

JUDGE = "p/<str:slug>/judges/<int:judge_id>"

urlpatterns = [
    path(f"{JUDGE}/workbench/", workbench.workbench_page, name="workbench"),
    path(f"{JUDGE}/workbench/run/", workbench.run, name="workbench-run"),
    path(f"{JUDGE}/workbench/example/", workbench.add_example, name="workbench-example"),
    path(f"{JUDGE}/align/", aligning.align, name="align"),
    path(f"{JUDGE}/sealed-test/", aligning.sealed_test, name="sealed-test"),
    path(f"{JUDGE}/tuning/<int:run_id>/", aligning.progress, name="tuning-progress"),
    path(f"{JUDGE}/tuning/<int:run_id>/cancel/", aligning.cancel, name="tuning-cancel"),
    path(f"{JUDGE}/auto-accept/", accepting.auto_accept, name="auto-accept"),
    path(f"{JUDGE}/export/", files.export, name="judge-export"),
    path("p/<str:slug>/judges/import/", files.import_file, name="judge-import"),
    path("p/<str:slug>/judges/release/", release.release, name="release"),
]
