import argparse
import sys
from pathlib import Path

from django.conf import settings

from annotate.accounts import people
from annotate.accounts.links import issue_link
from annotate.models import Link, Project, Role, User
from kappadesk.errors import InputError
from kappadesk.site.commands import serve
from kappadesk.site.demos import loading, nq301_files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", choices=["nq301"], help="public data with people's labels, downloaded once")
    parser.add_argument("--from", dest="folder", type=Path, metavar="DIR", help="read NQ301 from this folder instead")
    parser.add_argument("--no-serve", action="store_true", help="load the demo and stop")
    serve.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    if args.folder and not args.name:
        raise InputError("--from is for NQ301: kappadesk demo nq301 --from DIR.")
    print("Loading the demo…", file=sys.stderr)
    projects = loading.load_nq301(args.folder or _download()) if args.name else loading.load_builtin()
    for project in projects:
        print(f"The project “{project.slug}” is ready.")
    if not args.no_serve:
        serve.serve(args, ("Sign in", issue_link(Link.Purpose.SIGN_IN, user=_visitor(projects))))


def _download() -> Path:
    folder = settings.HOME / "downloads" / "nq301"
    return nq301_files.fetch(folder, nq301_files.BASE_URL, lambda name: print(f"Downloading {name}", file=sys.stderr))


def _visitor(projects: list[Project]) -> User:
    """An account with no password. It administers the site only where nobody else does."""
    user = User.objects.filter(username=people.DEMO_ACCOUNT).first()
    if user is None:
        user = User.objects.create_user(people.DEMO_ACCOUNT, is_superuser=not people.has_administrator())
    if not user.is_active:
        raise InputError("The account “demo” is closed. Run `kappadesk serve`, and sign in as an administrator.")
    for project in projects:
        people.set_role(project, user, Role.MANAGER, by=None)
    return user
