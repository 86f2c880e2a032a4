from django.urls import path

from annotate.web.operations import PROJECT, route
from judges.reports import (
    cell_pages,
    comparison_api,
    comparison_pages,
    criteria_pages,
    judges_tab,
    pair_pages,
    report_pages,
    reports_api,
)

pages = [
    path("p/<str:slug>/judges/", judges_tab.judge_list, name="judges"),
    path("p/<str:slug>/report/", report_pages.live_report, name="report"),
    path("p/<str:slug>/report/download.<slug:format>", report_pages.download, name="report-download"),
    path("p/<str:slug>/report/criteria/", criteria_pages.all_criteria, name="report-criteria"),
    path("p/<str:slug>/report/criteria/download.<slug:format>", criteria_pages.download, name="criteria-download"),
    path("p/<str:slug>/report/cells/<int:judge_id>/", cell_pages.cell_page, name="report-cell"),
    path("p/<str:slug>/report/snapshots/", report_pages.save, name="snapshot-save"),
    path("p/<str:slug>/report/snapshots/<int:pk>/", report_pages.snapshot_page, name="snapshot"),
    path(
        "p/<str:slug>/report/snapshots/<int:pk>/download.<slug:format>", report_pages.download, name="snapshot-download"
    ),
    path("p/<str:slug>/report/snapshots/<int:pk>/delete/", report_pages.delete, name="snapshot-delete"),
    path("p/<str:slug>/report/comparison/", comparison_pages.comparison, name="comparison"),
    path("p/<str:slug>/report/side-by-side/", pair_pages.side_by_side, name="side-by-side"),
    path("p/<str:slug>/report/label-first/", comparison_pages.label_first, name="label-first"),
]
api = [
    route(
        PROJECT + "comparison/",
        "api-comparison",
        get=comparison_api.get_comparison,
        post=comparison_api.start_comparison,
    ),
    route(PROJECT + "queues/first/", "api-label-first", post=comparison_api.label_first),
    route(PROJECT + "report/", "api-report", get=reports_api.get_report),
    route(PROJECT + "snapshots/", "api-snapshots", get=reports_api.list_snapshots, post=reports_api.save_snapshot),
    route(
        PROJECT + "snapshots/<int:snapshot_id>/",
        "api-snapshot",
        get=reports_api.get_snapshot,
        delete=reports_api.delete_snapshot,
    ),
    route(PROJECT + "gate/", "api-gate", get=reports_api.check_gate),
]
