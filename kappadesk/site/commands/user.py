"""Accounts, for scripts and for an administrator who is locked out."""

import argparse
import sys

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction

from annotate.accounts import people
from annotate.accounts.links import issue_token
from annotate.models import Role, User
from annotate.projects.lifecycle import find_project
from kappadesk.errors import InputError, NotFoundError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    add = actions.add_parser("add", help="make an account, or give one a role")
    add.add_argument("name")
    add.add_argument("--project")
    add.add_argument("--role", choices=Role.values)
    add.add_argument("--admin", action="store_true", help="make them an administrator of the site")
    add.add_argument("--token", action="store_true", help="print only an API token, instead of a password link")
    link = actions.add_parser("link", help="print a link that sets a new password")
    link.add_argument("name")


def run(args: argparse.Namespace) -> None:
    if args.action == "link":
        user = User.objects.filter(username=args.name).first()
        if user is None:
            raise NotFoundError(f"There is no account “{args.name}”. Make one with `kappadesk user add`.")
        _print_link(user)
        return
    user = _add(args)
    if args.token:
        print(issue_token(user, "command line"))
    elif people.can_sign_in(user):
        way = "single sign-on" if user.sso_identity and settings.OIDC else "the password that they have"
        print(f"Saved. {user.username} signs in with {way}.", file=sys.stderr)
    else:
        _print_link(user)


def _add(args: argparse.Namespace) -> User:
    if bool(args.project) != bool(args.role) or not (args.project or args.admin):
        raise InputError("Give --project and --role together, or --admin.")
    project = find_project(args.project) if args.project else None
    name = User.normalize_username(args.name)
    try:
        User._meta.get_field("username").clean(name, None)
    except ValidationError:
        raise InputError(f"“{name}” cannot be a name. Use up to 150 letters, digits and @ . + - _ only.") from None
    with transaction.atomic():
        user = User.objects.filter(username=name).first() or User.objects.create_user(name)
        if project:
            people.set_role(project, user, args.role, by=None)
        if args.admin:
            people.set_access(user, active=True, administrator=True, by=None)
    return user


def _print_link(user: User) -> None:
    does = "sets a password" if settings.PASSWORDS else "connects single sign-on"
    print(f"{user.username} {does} with this link, which works once:", file=sys.stderr)
    print(f"{settings.PUBLIC_URL or 'http://127.0.0.1:8000'}{people.reset_link(user, by=None)}")
