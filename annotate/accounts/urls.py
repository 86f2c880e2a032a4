from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path
from django.views.i18n import set_language

from annotate.accounts import account_pages, admin_pages, people_api, sign_in_pages, sso_pages
from annotate.web.operations import PROJECT, route

pages = [
    path("sign-in/", sign_in_pages.SignIn.as_view(), name="sign-in"),
    path("sso/", sso_pages.start, name="sso"),
    path("sso/return/", sso_pages.come_back, name="sso-return"),
    path("sign-out/", login_not_required(LogoutView.as_view()), name="sign-out"),
    path("link/<str:secret>/", sign_in_pages.follow_link, name="link"),
    path("language/", login_not_required(set_language), name="set-language"),
    path("account/", account_pages.account, name="account"),
    path("account/sso/", sso_pages.connect, name="sso-connect"),
    path("account/tokens/", account_pages.add_token, name="token-add"),
    path("account/tokens/<int:token_id>/revoke/", account_pages.revoke, name="token-revoke"),
    path("people/", admin_pages.everyone, name="people"),
    path("people/<int:user_id>/", admin_pages.change_person, name="person-change"),
    path("audit/", admin_pages.audit_log, name="audit"),
    path("p/<str:slug>/settings/audit/", admin_pages.project_audit_log, name="project-audit"),
]
api = [
    route(PROJECT + "audit/", "api-audit", get=people_api.list_audit),
    route("me/", "api-me", get=people_api.get_me),
    route("tokens/", "api-tokens", get=people_api.list_tokens, post=people_api.create_token),
    route("tokens/<int:token_id>/", "api-token", delete=people_api.revoke_token),
    route("users/", "api-users", get=people_api.list_users),
    route("users/<str:name>/", "api-user", patch=people_api.change_user),
    route("users/<str:name>/reset/", "api-user-reset", post=people_api.reset_user),
    route("audit/", "api-site-audit", get=people_api.list_site_audit),
]
