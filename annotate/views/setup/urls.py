from django.urls import path

from annotate.views.setup import compare, criteria, general, gold, queues

urlpatterns = [
    path("p/<str:slug>/settings/", general.settings, name="project-settings"),
    path("p/<str:slug>/settings/delete/", general.delete, name="project-delete"),
    path("p/<str:slug>/settings/rubric/", criteria.rubric, name="rubric"),
    path("p/<str:slug>/settings/rubric/download/", criteria.download, name="rubric-download"),
    path("p/<str:slug>/settings/rubric/new/", criteria.edit, name="criterion-new"),
    path("p/<str:slug>/settings/rubric/<int:pk>/", criteria.edit, name="criterion-edit"),
    path("p/<str:slug>/settings/queues/", queues.queues, name="queues"),
    path("p/<str:slug>/settings/queues/compare/", compare.compare, name="compare"),
    path("p/<str:slug>/settings/gold/", gold.gold, name="gold"),
]
