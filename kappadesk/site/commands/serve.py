"""The web server and the workers, in one process."""

import argparse
import gc
import signal
import socket
import sys
from contextlib import nullcontext
from functools import partial
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from waitress.server import create_server

from annotate.accounts import people, sso
from annotate.accounts.links import issue_link
from annotate.models import Link
from kappadesk.errors import InputError
from kappadesk.site.workers import workers
from kappadesk.stack import in_one_chunk

_EVERY_ADDRESS = ("0.0.0.0", "::")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")
    parser.add_argument("--port", type=int, default=8000, help="default 8000; 0 takes a free one")
    parser.add_argument("--no-workers", action="store_true", help="leave imports and runs to `kappadesk worker`")


def run(args: argparse.Namespace) -> None:
    administrators = people.administrators()
    if administrators and not any(map(people.can_sign_in, administrators)):
        advice = f"Run `kappadesk user link {administrators[0].username}` with the same variables."
        print(f"No administrator can sign in with these settings. {advice}", file=sys.stderr)
    serve(args, None if administrators else ("Create the administrator", issue_link(Link.Purpose.SETUP)))


def serve(args: argparse.Namespace, link: tuple[str, str] | None) -> None:
    """`link` is what a one-time link does, and its path."""
    if settings.OIDC:
        sso.provider()  # so that a missing extra is told now
    listener = _listen(args.host, args.port)
    host = "127.0.0.1" if args.host in _EVERY_ADDRESS else f"[{args.host}]" if ":" in args.host else args.host
    address = f"http://{host}:{listener.getsockname()[1]}"
    if not settings.PUBLIC_URL:
        # Without a public address, people reach the server by whichever name they know it.
        settings.ALLOWED_HOSTS.append("*" if args.host in _EVERY_ADDRESS else host)
    server = create_server(partial(in_one_chunk, get_wsgi_application()), sockets=[listener], **_server_options())
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with nullcontext() if args.no_workers else workers():
        print(f"Kappadesk is at {address}/ and keeps its state in {settings.HOME}. Ctrl+C stops it.", flush=True)
        if link:
            print(
                f"{link[0]} with this link, which works once:\n\n  {settings.PUBLIC_URL or address}{link[1]}\n",
                flush=True,
            )
        gc.freeze()  # what was loaded to start stays, so no request should wait while the collector reads it
        sys.setswitchinterval(0.0005)  # a request that waits for a busy thread would otherwise lose 5 ms each time
        server.run()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", error)).split(" (while")[0]
        raise InputError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another with --host or --port."
        ) from error


def _server_options() -> dict[str, Any]:
    options = {"threads": 16, "connection_limit": 1000, "max_request_body_size": settings.MAX_UPLOAD_BYTES}
    options["asyncore_use_poll"] = True  # `select` fails on a file descriptor above 1023
    if settings.BEHIND_HTTPS:
        return options | {"trusted_proxy": "*", "trusted_proxy_headers": {"x-forwarded-proto", "x-forwarded-for"}}
    return options
