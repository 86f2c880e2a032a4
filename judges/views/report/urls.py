from django.urls import path

from judges.views.report import pages

urlpatterns = [
    path("p/<str:slug>/report/", pages.live_report, name="report"),
    path("p/<str:slug>/report/download.<slug:format>", pages.download, name="report-download"),
    path("p/<str:slug>/report/snapshots/", pages.save, name="snapshot-save"),
    path("p/<str:slug>/report/snapshots/<int:pk>/", pages.snapshot_page, name="snapshot"),
    path("p/<str:slug>/report/snapshots/<int:pk>/download.<slug:format>", pages.download, name="snapshot-download"),
    path("p/<str:slug>/report/snapshots/<int:pk>/delete/", pages.delete, name="snapshot-delete"),
]
