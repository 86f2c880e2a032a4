from django.urls import path

from annotate.api import labelling

urlpatterns = [
    path("projects/<str:slug>/next/", labelling.Next.as_view(), name="api-next"),
    path("projects/<str:slug>/labels/", labelling.Labels.as_view(), name="api-labels"),
]
