"""A person's own password, single sign-on and API tokens."""

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotate.accounts import audit, people, sso
from annotate.accounts.links import issue_token, revoke_token
from annotate.accounts.sign_in_pages import require_passwords, with_short_help
from annotate.models import User
from annotate.web.access import signed_in_user
from annotate.web.forms import TEXT, cleaned
from annotate.web.new_secrets import new_secret, redirect_with_secret


@never_cache
def account(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    form = _password_form(user, request)
    if request.method == "POST":
        require_passwords()
    if form.is_valid():
        _save_password(request, form, user)
        return redirect("account")
    context = {"form": form, "tokens": user.tokens.order_by("id"), **new_secret(request)}
    if (proof := sso.kept_proof(request, request.path)) and proof.identity != user.sso_identity:
        context["proof"] = proof
    return render(request, "annotate/accounts/account.html", context)


@require_POST
def add_token(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    secret = issue_token(user, cleaned(request.POST, name=TEXT)["name"].strip()[:100], by=user)
    return redirect_with_secret(request, reverse("account"), secret=secret)


@require_POST
def revoke(request: HttpRequest, token_id: int) -> HttpResponse:
    revoke_token(signed_in_user(request), token_id)
    messages.success(request, _("The token no longer works."))
    return redirect("account")


def _save_password(request: HttpRequest, form: SetPasswordForm, user: User) -> None:
    """A first password replaces none, so it ends nothing."""
    is_first, had_identity = not user.has_usable_password(), bool(user.sso_identity)
    with transaction.atomic():
        form.save(commit=False).save(update_fields=["password"])
        if not is_first:
            people.keep_only_password(user)
            audit.record(user, None, "password-reset")
    update_session_auth_hash(request, user)
    messages.success(request, _("Your password is saved."))
    if had_identity and not is_first:
        messages.warning(request, _("Connect single sign-on again to go on using it."))


def _password_form(user: User, request: HttpRequest) -> SetPasswordForm:
    data = request.POST if request.method == "POST" else None
    return with_short_help((PasswordChangeForm if user.has_usable_password() else SetPasswordForm)(user, data))
