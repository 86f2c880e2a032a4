from django.urls import path

from annotate.web import api_docs

api = [
    path("schema/", api_docs.schema, name="api-schema"),
    path("docs/", api_docs.page, name="api-docs"),
]
