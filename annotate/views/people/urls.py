from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path
from django.views.i18n import set_language

from annotate.views.people import account, entrance, members, site

urlpatterns = [
    path("sign-in/", entrance.SignIn.as_view(), name="sign-in"),
    path("sign-out/", login_not_required(LogoutView.as_view()), name="sign-out"),
    path("link/<str:secret>/", entrance.follow_link, name="link"),
    path("language/", login_not_required(set_language), name="set-language"),
    path("account/", account.account, name="account"),
    path("account/tokens/", account.add_token, name="token-add"),
    path("account/tokens/<int:token_id>/revoke/", account.revoke, name="token-revoke"),
    path("people/", site.everyone, name="people"),
    path("people/<int:user_id>/", site.change_person, name="person-change"),
    path("audit/", site.audit_log, name="audit"),
    path("p/<str:slug>/settings/audit/", site.project_audit_log, name="project-audit"),
    path("p/<str:slug>/team/", members.team, name="team"),
    path("p/<str:slug>/team/invite/", members.invite, name="team-invite"),
    path("p/<str:slug>/team/change/", members.change_member, name="team-change"),
]
