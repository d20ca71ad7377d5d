"""Deferred requests: a web process stores the request unparsed, and a worker passes it through Django.

The view, its permission checks and its response are thus the same as in a web process.
"""

import base64
import json
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache, lru_cache
from io import BytesIO, RawIOBase
from typing import IO, Any, cast

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.handlers.base import BaseHandler
from django.core.handlers.wsgi import WSGIRequest
from django.http import HttpRequest
from django.urls import Resolver404, resolve
from django.utils import timezone
from django.utils.crypto import salted_hmac

from competition.common.exceptions import RateLimitError, ServiceError
from competition.common.http import RECEIVED_AT_KEY, get_received_at
from competition.common.permissions import CourseViewer
from competition.common.queue import wake_workers
from competition.common.request_threads import release_thread_and_connection
from competition.common.storage import save_with_rollback
from competition.common.stored_responses import serialize_response
from competition.jobs.exceptions import SECRET_KEY_MISMATCH, WORKERS_UNAVAILABLE, JobFailedError
from competition.jobs.queue import build_job, filter_backlog
from competition.models import Job, JobStatus, Lane, User

MAX_UNFINISHED_REQUESTS = 16
RETRY_PERIOD = timedelta(seconds=5)
# After this time, a request was abandoned by a killed web process, or nobody expects it to take effect.
MAX_REQUEST_AGE = timedelta(minutes=30)
CACHED_ROUTE_COUNT = 128


def run_in_worker[View: Callable[..., Any]](
    title: str, *, page_method: str = "post"
) -> Callable[[View], View]:
    """Return a decorator that defers a page's `page_method` requests, or those of an API view's method.

    A page's POST shows `title` while it waits. A GET shows no progress, which suits only a download.
    """

    def mark_view(view: View) -> View:
        view.job_title, view.job_method = title, page_method  # type: ignore[attr-defined]
        return view

    return mark_view


def find_job_title(request: HttpRequest) -> str | None:
    """Return the title that `run_in_worker` gave the view of `request`, or None if it is not deferred."""
    return _find_job_title(
        "get" if request.method == "HEAD" else str(request.method).lower(), request.path_info
    )


def defer_request(request: HttpRequest, title: str, user: User, viewer: CourseViewer | None) -> Job:
    """Store `request`, whose body must be unread, and return its queued job.

    Raise `RateLimitError` if `user` or their team has `MAX_UNFINISHED_REQUESTS` unfinished jobs.
    """
    request.get_host()  # This validates it. A worker accepts any host.
    job = build_job(user, viewer, function=f"{__name__}:{run_deferred_request.__name__}", title=title)
    if (job_count := filter_backlog(job).count()) >= MAX_UNFINISHED_REQUESTS:
        detail = f"The server is still working on {job_count} of your requests. Wait for them to finish."
        raise RateLimitError("too_many_jobs", detail, timezone.now() + RETRY_PERIOD)
    if viewer and not viewer.is_staff:
        job.timeout_seconds = settings.SCORING_SECONDS
    # The row precedes the body, so that no stored file is without one.
    job.status, job.expires_at = JobStatus.RECEIVING, timezone.now() + MAX_REQUEST_AGE
    job.save(force_insert=True)
    try:
        body_name = _save_body(request, job)
    except Exception:
        Job.objects.filter(pk=job.pk).update(status=JobStatus.FAILED, expires_at=timezone.now())
        raise
    environment = {name: value for name, value in request.META.items() if isinstance(value, str)}
    environment[RECEIVED_AT_KEY] = get_received_at(request).isoformat()
    arguments = [_get_cipher().encrypt(json.dumps(environment).encode()).decode(), body_name]
    Job.objects.filter(pk=job.pk).update(status=JobStatus.QUEUED, arguments=arguments, expires_at=None)
    wake_workers(Lane.REQUESTS)
    return job


def run_deferred_request(job: Job) -> str:
    """Handle the request that `job` stores, and return its response as JSON."""
    if timezone.now() - job.created_at > MAX_REQUEST_AGE:
        raise JobFailedError(WORKERS_UNAVAILABLE)
    encrypted_environment, body_name = job.arguments
    try:
        environment = json.loads(_get_cipher().decrypt(encrypted_environment))
    except InvalidToken:
        raise JobFailedError(SECRET_KEY_MISMATCH) from None
    environment[RECEIVED_AT_KEY] = datetime.fromisoformat(environment[RECEIVED_AT_KEY])
    with default_storage.open(body_name) if body_name else BytesIO() as body:
        request = WSGIRequest(environment | {"wsgi.input": body})
        try:
            response = serialize_response(_get_handler().get_response(request))
        finally:
            request.close()
    if body_name:
        # The request may have been committed, so it must not fail now. The sweep tries again.
        with suppress(OSError, ServiceError):
            default_storage.delete(body_name)
    return response


class _BodyReader(RawIOBase):
    """The body of a request as a file, which can be read only once."""

    def __init__(self, request: HttpRequest) -> None:
        self._request = request

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        return self._request.read(size)


@lru_cache(CACHED_ROUTE_COUNT)
def _find_job_title(method: str, path: str) -> str | None:
    try:
        view = resolve(path).func
    except Resolver404:
        return None
    if hasattr(view, "cls"):
        return getattr(getattr(view.cls, method, None), "job_title", None)
    return getattr(view, "job_title", None) if method == getattr(view, "job_method", None) else None


def _save_body(request: HttpRequest, job: Job) -> str | None:
    """Copy the body of `request` into the directory of `job`. Return its name, or None if it is empty."""
    body = File(cast(IO[bytes], _BodyReader(request)))
    body.size = int(request.META.get("CONTENT_LENGTH") or 0)
    if not body.size:
        return None
    with release_thread_and_connection(), save_with_rollback(job.directory, body) as name:
        return name


@cache
def _get_handler() -> BaseHandler:
    handler = BaseHandler()
    handler.load_middleware()
    return handler


def _get_cipher() -> Fernet:
    """Return the cipher for a request's headers, which contain its token or its session cookie."""
    return Fernet(base64.urlsafe_b64encode(salted_hmac("deferred request", "", algorithm="sha256").digest()))
