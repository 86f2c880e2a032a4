from django.urls import path

from annotate.web.operations import PROJECT, route
from kappadesk.site.drafts import checking_pages, drafting_pages
from kappadesk.site.drafts import drafts_api as operations

pages = [
    path("p/<str:slug>/data/documents/", drafting_pages.drafting, name="drafting"),
    path("p/<str:slug>/data/documents/upload/", drafting_pages.upload, name="documents-upload"),
    path("p/<str:slug>/data/documents/delete/", drafting_pages.delete, name="documents-delete"),
    path("p/<str:slug>/data/drafts/", checking_pages.check, name="drafts"),
    path("p/<str:slug>/data/drafts/add/", checking_pages.add, name="drafts-add"),
]
api = [
    route(
        PROJECT + "documents/",
        "api-documents",
        get=operations.list_documents,
        post=operations.upload_documents,
        delete=operations.delete_documents,
    ),
    route(PROJECT + "drafting/", "api-drafting", post=operations.start_drafting),
    route(PROJECT + "drafting/<int:run_id>/", "api-drafting-result", get=operations.get_drafting),
    route(PROJECT + "drafts/", "api-drafts", get=operations.list_drafts),
    route(PROJECT + "drafts/add/", "api-drafts-add", post=operations.add_drafts),
    route(PROJECT + "drafts/<int:draft_id>/", "api-draft", patch=operations.change_draft),
]
