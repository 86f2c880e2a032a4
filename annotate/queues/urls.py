from django.urls import path

from annotate.queues import queue_pages

pages = [
    path("p/<str:slug>/settings/queues/", queue_pages.queues, name="queues"),
    path("p/<str:slug>/settings/queues/compare/", queue_pages.compare, name="compare"),
]
