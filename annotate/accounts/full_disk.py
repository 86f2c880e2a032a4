"""Lets people sign in while the database cannot be written, so that they can take their data out.

What a sign-in must remember then stays in this process's memory: the session, and wrong passwords.
"""

from typing import Any

from axes.handlers.database import AxesDatabaseHandler
from axes.helpers import get_client_cache_keys
from django.conf import settings
from django.contrib.auth.models import update_last_login
from django.contrib.sessions.backends import db
from django.contrib.sessions.backends.base import UpdateError
from django.core.cache.backends.locmem import LocMemCache
from django.db import OperationalError
from django.http import HttpRequest

from annotate.accounts.audit import if_there_is_room
from annotate.web.middleware import is_disk_full

_ROOMY = {"OPTIONS": {"MAX_ENTRIES": 100_000}}
sessions = LocMemCache("sessions", {"TIMEOUT": 3600, **_ROOMY})
_failures = LocMemCache("failures", {"TIMEOUT": settings.AXES_COOLOFF_TIME.total_seconds(), **_ROOMY})


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        kept = sessions.get(self.session_key)
        return super().load() if kept is None else kept

    def save(self, must_create: bool = False) -> None:
        if not sessions.has_key(self.session_key):
            try:
                return super().save(must_create)
            except (OperationalError, UpdateError) as error:
                if not is_disk_full(error.__context__ or error):
                    raise
        return sessions.set(self.session_key, self._get_session(no_load=must_create))  # type: ignore[attr-defined]

    def delete(self, session_key: str | None = None) -> None:
        super().delete(session_key)
        sessions.delete(session_key or self.session_key)


class LockoutHandler(AxesDatabaseHandler):
    """A right password works on a full disk, so wrong ones must still be counted."""

    def get_failures(self, request: HttpRequest, credentials: dict[str, Any] | None = None) -> int:
        (key,) = get_client_cache_keys(request, credentials)
        return super().get_failures(request, credentials) + _failures.get(key, 0)

    def user_login_failed(self, sender: Any, credentials: dict[str, Any], request: Any = None, **more: Any) -> None:
        try:
            super().user_login_failed(sender, credentials, request, **more)
        except OperationalError as error:
            if not is_disk_full(error):
                raise
            if not request.axes_locked_out:
                (key,) = get_client_cache_keys(request, credentials)
                _failures.add(key, 0)
                _failures.incr(key)

    def user_logged_in(self, sender: Any, request: HttpRequest, user: Any, **more: Any) -> None:
        """Does the work of Django's own receiver too, which `AnnotateConfig` disconnects."""
        with if_there_is_room(f"a sign-in by {user}"):
            update_last_login(sender, user)
            super().user_logged_in(sender, request, user, **more)

    def user_logged_out(self, sender: Any, request: HttpRequest, user: Any, **more: Any) -> None:
        with if_there_is_room(f"a sign-out by {user}"):
            super().user_logged_out(sender, request, user, **more)
