"""The session engine: Django's database sessions, with a precompiled query for every page request."""

from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth import BACKEND_SESSION_KEY, SESSION_KEY
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from competition.common.compiled_queries import precompile_query

ANONYMOUS_SESSION_LIFETIME = timedelta(hours=1)


class SessionStore(db.SessionStore):
    """The class name is part of the salt that signs session data, so renaming it would end all sessions."""

    def load(self) -> dict[str, Any]:
        """Return the session data, with the stored backend path replaced by the configured one.

        Django treats a session as signed out if its path is not in `AUTHENTICATION_BACKENDS`. An earlier
        release may have stored another path for the site's only backend.
        """
        data = super().load()
        if BACKEND_SESSION_KEY in data:
            (data[BACKEND_SESSION_KEY],) = settings.AUTHENTICATION_BACKENDS
        return data

    def get_session_cookie_age(self) -> int:
        """Return a short lifetime before sign-in, because any client can create such sessions."""
        if SESSION_KEY in self:
            return super().get_session_cookie_age()
        return int(ANONYMOUS_SESSION_LIFETIME.total_seconds())

    def _get_session_from_db(self) -> Session | None:
        for session in _filter_unexpired_sessions(self.session_key, timezone.now()):
            return session
        # Discard an unknown key from the client, to prevent session fixation.
        self._session_key = None
        return None


def delete_expired_sessions() -> None:
    """Delete the expired sessions. If there are none, SQLite's write lock is not taken."""
    if Session.objects.filter(expire_date__lt=timezone.now()).exists():
        SessionStore.clear_expired()


@precompile_query
def _filter_unexpired_sessions(key: str | None, now: datetime) -> QuerySet[Session]:
    return Session.objects.filter(session_key=key, expire_date__gt=now)
