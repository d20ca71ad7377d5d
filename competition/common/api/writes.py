"""How API writes handle repeated requests (`Idempotency-Key`) and stale ones (`If-Match`)."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.http.response import HttpResponseBase
from django.utils.http import parse_etags, quote_etag
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from competition.common.exceptions import StaleVersionError
from competition.common.http import get_received_at
from competition.common.idempotency import WriteIdentity, compute_content_digest, run_write_once
from competition.common.locking import lock_scope
from competition.common.versions import compute_version

WRITE_METHODS = ("POST", "PUT", "PATCH", "DELETE")
IDEMPOTENCY_KEY_LIFETIME = timedelta(days=1)


def is_versioned(view: APIView) -> bool:
    """Return whether `view` serves a resource that can be both read and edited."""
    return hasattr(view, "get") and (hasattr(view, "put") or hasattr(view, "patch"))


def compute_etag(response: Response) -> str:
    """Return a quoted ETag that depends only on the data of `response`."""
    return quote_etag(compute_version(JSONRenderer().render(response.data).decode()))


def handle_write(
    view: APIView, handler: Callable[..., HttpResponseBase], request: Request, **kwargs: Any
) -> HttpResponseBase:
    """Call `handler` once for identical requests that overlap in time or share an `Idempotency-Key`."""
    idempotency_key = request.headers.get("Idempotency-Key", "")
    write = WriteIdentity(
        credentials=request.headers.get("Authorization", ""),
        target=f"{request.method} {request.get_full_path()}",
        content_digest=compute_content_digest(request.data),
        received_at=get_received_at(request),
        replay_period=IDEMPOTENCY_KEY_LIFETIME if idempotency_key else timedelta(0),
        idempotency_key=idempotency_key,
        user_id=request.user.pk if request.user else None,
    )

    def perform_write() -> HttpResponseBase:
        response = _call_if_current(view, handler, request, **kwargs)
        return (
            view.finalize_response(request, response).render() if isinstance(response, Response) else response
        )

    return run_write_once(write, perform_write)


def _call_if_current(
    view: Any, handler: Callable[..., HttpResponseBase], request: Request, **kwargs: Any
) -> HttpResponseBase:
    """Call `handler`. Raise `StaleVersionError` if `If-Match` differs from the ETag of a GET."""
    if "If-Match" not in request.headers or not is_versioned(view):
        return handler(request, **kwargs)
    with lock_scope(view.viewer) if hasattr(view, "viewer") else transaction.atomic():
        # A compressing proxy marks an ETag as weak.
        expected_etags = {etag.removeprefix("W/") for etag in parse_etags(request.headers["If-Match"])}
        if expected_etags.isdisjoint({"*", compute_etag(view.get(request, **kwargs))}):
            raise StaleVersionError
        if not hasattr(handler, "job_title"):
            return handler(request, **kwargs)
    # Parsing a file must not hold the lock. The service rejects a change to the state that was just read.
    return handler(request, **kwargs)
