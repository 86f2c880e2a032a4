from django.urls import path

from annotate.web.operations import PROJECT, route
from kappadesk.site.data import data_api, data_pages, import_pages, system_pages, systems_api
from kappadesk.site.data.removal import removal_api, removal_pages

IMPORT = PROJECT + "imports/<int:import_id>/"

pages = [
    path("p/<str:slug>/data/", data_pages.data, name="data"),
    path("p/<str:slug>/data/upload/", data_pages.upload, name="upload"),
    path("p/<str:slug>/data/export/", data_pages.export, name="export"),
    path("p/<str:slug>/data/imports/<int:pk>/", import_pages.show, name="import"),
    path("p/<str:slug>/data/imports/<int:pk>/choose/", import_pages.choose, name="import-choose"),
    path("p/<str:slug>/data/imports/<int:pk>/checked/", import_pages.checked, name="import-checked"),
    path("p/<str:slug>/data/imports/<int:pk>/cancel/", import_pages.cancel, name="import-cancel"),
    path("p/<str:slug>/data/imports/<int:pk>/retry/", import_pages.retry, name="import-retry"),
    path("p/<str:slug>/data/imports/<int:pk>/undo/", removal_pages.undo, name="import-undo"),
    path("p/<str:slug>/data/forget/", removal_pages.forget, name="forget"),
    path("p/<str:slug>/data/systems/<int:system_id>/delete/", removal_pages.delete_system, name="system-delete"),
    path("p/<str:slug>/data/systems/", system_pages.listing, name="systems"),
    path("p/<str:slug>/data/systems/<int:system_id>/", system_pages.show, name="system"),
    path("p/<str:slug>/data/systems/<int:system_id>/retire/", system_pages.retire, name="system-retire"),
]
api = [
    route(
        PROJECT + "systems/<int:system_id>/", "api-system", get=systems_api.get_system, patch=systems_api.change_system
    ),
    route(PROJECT + "imports/", "api-imports", get=data_api.list_imports, post=data_api.upload),
    route(IMPORT, "api-import", get=data_api.get_import, patch=data_api.change_import),
    route(IMPORT + "preview/", "api-import-preview", get=data_api.preview_import),
    route(IMPORT + "dry-run/", "api-import-dry-run", post=data_api.dry_run_import),
    route(IMPORT + "start/", "api-import-start", post=data_api.start_import),
    route(IMPORT + "cancel/", "api-import-cancel", post=data_api.cancel_import),
    route(IMPORT + "retry/", "api-import-retry", post=data_api.retry_import),
    route(IMPORT + "undo/", "api-import-undo", post=removal_api.undo_import),
    route(PROJECT + "forget/", "api-forget", post=removal_api.forget_questions),
    route(PROJECT + "systems/<int:system_id>/delete/", "api-system-delete", post=removal_api.delete_system),
    route(PROJECT + "export/", "api-export", get=data_api.export),
]
