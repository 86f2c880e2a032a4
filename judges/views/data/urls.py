from django.urls import path

from judges.views.data import imports, overview

urlpatterns = [
    path("p/<str:slug>/data/", overview.data, name="data"),
    path("p/<str:slug>/data/upload/", overview.upload, name="upload"),
    path("p/<str:slug>/data/export/", overview.export, name="export"),
    path("p/<str:slug>/data/imports/<int:pk>/", imports.show, name="import"),
    path("p/<str:slug>/data/imports/<int:pk>/choose/", imports.choose, name="import-choose"),
    path("p/<str:slug>/data/imports/<int:pk>/cancel/", imports.cancel, name="import-cancel"),
    path("p/<str:slug>/data/imports/<int:pk>/retry/", imports.retry, name="import-retry"),
]
