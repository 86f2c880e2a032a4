"""Signing in: by password, or by a link that works once. The link may also connect single sign-on."""

from typing import Any, TypeVar

from django import forms
from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import SetPasswordForm, UserCreationForm
from django.contrib.auth.views import LoginView
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from annotate.accounts import audit, people, sso
from annotate.accounts.links import find_link, spend_link
from annotate.models import Link, Rater, User

Purpose = Link.Purpose
FormT = TypeVar("FormT", bound=forms.BaseForm)


class SignIn(LoginView):
    template_name = "annotate/accounts/sign_in.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context, is_set_up=people.has_administrator())

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        require_passwords()
        return super().post(request, *args, **kwargs)


def require_passwords() -> None:
    if not settings.PASSWORDS:
        raise PermissionDenied(_("Passwords are switched off here. Use single sign-on."))


class NewAccountForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]

    def __init__(self, link: Link, *args: Any) -> None:
        super().__init__(*args)
        self.link = link
        self.fields["username"].help_text = _("Your labels carry this name. Letters, digits and @ . + - _ only.")

    def clean_username(self) -> str:
        name = super().clean_username()
        if name == people.DEMO_ACCOUNT:
            raise forms.ValidationError(_("This name is kept for the demo. Choose another."))
        if self.link.project and Rater.including_hidden.filter(project=self.link.project, name=name).exists():
            raise forms.ValidationError(_("Imported labels already carry this name. Choose another."))
        return name


class NewSsoAccountForm(NewAccountForm):
    password1 = password2 = None  # type: ignore[assignment]

    def save(self, commit: bool = True) -> User:
        return User.objects.create_user(self.cleaned_data["username"])


@login_not_required
@never_cache
def follow_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Signs in by a one-time link. Only a POST uses it up, since chat programs fetch the links that they show."""
    link = find_link(secret)
    people.check_still_allowed(link)
    is_newcomer = link.purpose == Purpose.INVITE and not request.user.is_authenticated
    sets_credentials = is_newcomer or link.purpose in (Purpose.SETUP, Purpose.RESET)
    proof = sso.kept_proof(request, request.path) if sets_credentials else None
    form = _form_for(request, link, proof) if sets_credentials else None
    needs_sso = sets_credentials and not proof and not settings.PASSWORDS
    if request.method != "POST" or needs_sso or (form and not form.is_valid()):
        context = {"link": link, "form": form, "proof": proof, "sets_credentials": sets_credentials}
        return render(request, "annotate/accounts/link.html", context | {"needs_sso": needs_sso})
    with transaction.atomic():
        user = form.save() if form else link.user or request.user
        assert isinstance(user, User)
        _use(link, user, proof)
    sso.drop_proof(request)
    login(request, user, "django.contrib.auth.backends.ModelBackend")
    return redirect("project", link.project.slug) if link.project else redirect("projects")


def _use(link: Link, user: User, proof: sso.Proof | None) -> None:
    if link.purpose == Purpose.INVITE:
        people.accept_invitation(link, user)
    else:
        spend_link(link)
    if link.purpose == Purpose.SETUP:
        people.set_access(user, active=True, administrator=True, by=None)
    if link.purpose == Purpose.RESET:
        if proof:
            user.set_unusable_password()
        people.keep_only_password(user)
        audit.record(user, None, "password-reset")
    if proof:
        sso.connect(user, proof)


def _form_for(request: HttpRequest, link: Link, proof: sso.Proof | None) -> NewAccountForm | SetPasswordForm | None:
    data = request.POST if request.method == "POST" else None
    if link.purpose == Purpose.RESET:
        assert link.user is not None
        return None if proof else with_short_help(SetPasswordForm(link.user, data))
    if proof:
        form = NewSsoAccountForm(link, data)
        form.initial["username"] = proof.suggested_name
        return form
    return with_short_help(NewAccountForm(link, data))


def with_short_help(form: FormT) -> FormT:
    """One line in place of Django's list of password rules."""
    for name, field in form.fields.items():
        field.widget.attrs.pop("autofocus", None)
        if "password" in name:
            field.help_text = _("At least 8 characters, and not a common password.") if name.endswith("1") else ""
    return form
