from django.urls import include, path

urlpatterns = [
    path("api/v1/", include("annotate.api.urls")),
    path("api/v1/", include("judges.api.urls")),
    path("", include("annotate.views.people.urls")),
    path("", include("annotate.views.labelling.urls")),
    path("", include("annotate.views.setup.urls")),
    path("", include("judges.views.home.urls")),
    path("", include("judges.views.data.urls")),
    path("", include("judges.views.judging.urls")),
    path("", include("judges.views.review.urls")),
    path("", include("judges.views.report.urls")),
    path("", include("judges.views.tuning.urls")),
]

handler400 = "annotate.views.problems.bad_request"
handler403 = "annotate.views.problems.forbidden"
handler404 = "annotate.views.problems.not_found"
handler500 = "annotate.views.problems.server_error"
