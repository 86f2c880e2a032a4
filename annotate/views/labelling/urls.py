from django.urls import path

from annotate.views.labelling import screen, work

urlpatterns = [
    path("p/<str:slug>/label/", screen.label, name="label"),
    path("p/<str:slug>/label/progress/", screen.progress, name="label-progress"),
    path("p/<str:slug>/label/earlier/", work.earlier, name="label-earlier"),
    path("p/<str:slug>/label/save/", work.save_and_next, name="label-save"),
    path("p/<str:slug>/label/renew/", work.renew, name="label-renew"),
    path("p/<str:slug>/label/leave/", work.leave, name="label-leave"),
]
