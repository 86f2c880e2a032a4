"""Accounts, tokens and the audit log."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from annotate.accounts import audit, links, people
from annotate.models import ApiToken, AuditEntry, Role, User
from annotate.web.operations import ADMINISTRATOR, ANYONE, RequestContext, one, operation
from annotate.web.paging import Paging, list_of, page
from annotate.web.serializers import Reply, RequestSerializer, text


class UserSerializer(Reply):
    name = serializers.CharField(source="username")
    active = serializers.BooleanField(source="is_active")
    administrator = serializers.BooleanField(source="is_superuser")

    class Meta:
        model = User
        fields = ["name", "active", "administrator"]


class UserChange(RequestSerializer):
    active = serializers.BooleanField(required=False)
    administrator = serializers.BooleanField(required=False)


class TokenSerializer(Reply):
    class Meta:
        model = ApiToken
        fields = ["id", "name", "created"]


class NewToken(RequestSerializer):
    name = text(max_length=100)


class Secret(serializers.Serializer):
    token = serializers.CharField(help_text="Shown only now.")


class Link(serializers.Serializer):
    url = serializers.CharField(help_text="It works once, and is shown only now.")


class AuditQuery(Paging):
    actor = serializers.CharField(required=False)
    action = serializers.CharField(required=False)


class AuditEntrySerializer(Reply):
    class Meta:
        model = AuditEntry
        fields = ["id", "time", "actor", "project", "action", "detail"]


@operation(ANYONE, gives=UserSerializer)
def get_me(context: RequestContext) -> object:
    """Whose token this is"""
    return context.user


@operation(ANYONE, takes=Paging, gives=list_of(TokenSerializer))
def list_tokens(context: RequestContext) -> object:
    """Your tokens"""
    return page(context, context.user.tokens.all())


@operation(ANYONE, takes=NewToken, gives=Secret, status=201)
def create_token(context: RequestContext) -> object:
    """Make another token for yourself"""
    return {"token": links.issue_token(context.user, context.given["name"], by=context.user)}


@operation(ANYONE)
def revoke_token(context: RequestContext, token_id: int) -> None:
    """Revoke one of your tokens"""
    links.revoke_token(context.user, token_id)


@operation(ADMINISTRATOR, takes=Paging, gives=list_of(UserSerializer))
def list_users(context: RequestContext) -> object:
    """Every account"""
    return page(context, User.objects.all())


@operation(ADMINISTRATOR, takes=UserChange, gives=UserSerializer)
def change_user(context: RequestContext, name: str) -> object:
    """Close or reopen an account, or say whether it is an administrator's"""
    user = one(User.objects.all(), username=name)
    people.set_access(
        user, by=context.user, **{"active": user.is_active, "administrator": user.is_superuser} | context.given
    )
    return user


@operation(ADMINISTRATOR, gives=Link, status=201)
def reset_user(context: RequestContext, name: str) -> object:
    """Make a link with which anyone sets a new password"""
    return link_reply(context, people.reset_link(one(User.objects.all(), username=name), by=context.user))


@operation(ADMINISTRATOR, takes=AuditQuery, gives=list_of(AuditEntrySerializer))
def list_site_audit(context: RequestContext) -> object:
    """The whole audit log, newest first"""
    return _log(context, AuditEntry.objects.all())


@operation(Role.MANAGER, takes=AuditQuery, gives=list_of(AuditEntrySerializer))
def list_audit(context: RequestContext) -> object:
    """The project's audit log, newest first"""
    return _log(context, audit.entries_of(context.project))


def _log(context: RequestContext, entries: QuerySet[AuditEntry]) -> dict[str, Any]:
    filters = {name: context.given[name] for name in ("actor", "action") if name in context.given}
    return page(context, entries.filter(**filters), newest_first=True)


def link_reply(context: RequestContext, path: str) -> dict[str, str]:
    return {"url": context.request.build_absolute_uri(path)}
