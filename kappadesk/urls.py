from django.urls import include, path

from annotate.accounts import urls as accounts
from annotate.labels import urls as labels
from annotate.projects import urls as projects
from annotate.queues import urls as queues
from annotate.web import urls as web
from judges.reports import urls as reports
from judges.review import urls as review
from judges.runs import urls as runs
from judges.tuning import urls as tuning
from judges.versions import urls as versions
from kappadesk.site import urls as site
from kappadesk.site.data import urls as data
from kappadesk.site.drafts import urls as drafts

_FOLDERS = (labels, projects, accounts, queues, web, site, data, drafts, review, versions, runs, tuning, reports)

urlpatterns = [
    path("api/v1/", include([route for folder in _FOLDERS for route in getattr(folder, "api", ())])),
    *(route for folder in _FOLDERS for route in getattr(folder, "pages", ())),
]

handler400 = "annotate.web.middleware.bad_request"
handler403 = "annotate.web.middleware.forbidden"
handler404 = "annotate.web.middleware.not_found"
handler500 = "annotate.web.middleware.server_error"
