"""Middleware that hands the requests of `run_in_worker` views to a worker, and returns their responses.

An API request or a download waits for its response. A form waits briefly, and then continues at a URL with
`?job=`, which shows the progress and finally the response, also after a reload.
"""

from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from django.core import signing
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.utils.encoding import escape_uri_path
from django.utils.http import escape_leading_slashes

from competition.common.api.exception_handler import describe_service_error
from competition.common.exceptions import ServiceError
from competition.common.hooks import hooks
from competition.common.http import JOB_PARAMETER, REJECTION_KEY
from competition.common.route_access import authorize_request
from competition.common.stored_responses import deserialize_response
from competition.jobs.cleanup import discard_results
from competition.jobs.deferred_requests import defer_request, find_job_title
from competition.jobs.exceptions import INTERRUPTED, JobFailedError, JobPendingError
from competition.jobs.pages import render_job_error, render_progress
from competition.jobs.waiting import PAGE_TIMEOUT_SECONDS, wait_for_job
from competition.models import Job, JobStatus

type RequestHandler = Callable[[HttpRequest], HttpResponseBase]


def defer_requests(get_response: RequestHandler) -> RequestHandler:
    """Return middleware that defers requests in a web process. It must precede any that reads the body."""

    def handle_request(request: HttpRequest) -> HttpResponseBase:
        if not hooks.uses_job_workers or not (title := find_job_title(request)):
            return get_response(request)
        if REJECTION_KEY in request.META:
            return get_response(request)  # It has no body, and `RejectionMiddleware` answers it.
        try:
            user, viewer = authorize_request(request)
        except ServiceError:
            return get_response(request)  # The view refuses it too, in its own words.
        assert user, "A public view cannot run in a worker."
        try:
            return _wait_for_response(request, defer_request(request, title, user, viewer))
        except ServiceError as error:
            return _render_error(request, error)

    return handle_request


def resume_deferred_pages(get_response: RequestHandler) -> RequestHandler:
    """Return middleware that answers the URLs with `?job=`, for the session that created the job."""

    def handle_request(request: HttpRequest) -> HttpResponseBase:
        is_page_read = request.method == "GET" and not _is_api(request)
        if not is_page_read or JOB_PARAMETER not in request.GET or not request.user.is_authenticated:
            return get_response(request)
        try:
            return _resume_page(request)
        except ServiceError as error:
            return _render_error(request, error)

    return handle_request


def _wait_for_response(request: HttpRequest, job: Job) -> HttpResponse:
    shows_progress = request.method == "POST" and not _is_api(request)
    try:
        job = wait_for_job(job, PAGE_TIMEOUT_SECONDS) if shows_progress else wait_for_job(job)
    except JobPendingError as pending:
        url = _build_url(request, job)
        return render_progress(request, pending.job, url) if _is_htmx(request) else redirect(url)
    response = _load_response(job)
    discard_results(Job.objects.filter(pk=job.pk))
    return response


def _resume_page(request: HttpRequest) -> HttpResponse:
    job = None
    with suppress(signing.BadSignature):
        job_id = _get_signer(request).unsign(request.GET[JOB_PARAMETER])
        job = Job.objects.filter(pk=job_id).exclude(status=JobStatus.DONE, result="").first()
    if job is None:
        return redirect(_build_url(request, None))
    try:
        response = _load_response(job if job.is_finished else wait_for_job(job, PAGE_TIMEOUT_SECONDS))
    except JobPendingError as pending:
        return render_progress(request, pending.job, _build_url(request, job))
    response["Job-Finished"] = "true"
    if "HX-Redirect" in response and not _is_htmx(request):
        response.status_code, response["Location"] = 302, response["HX-Redirect"]
    return response


def _load_response(job: Job) -> HttpResponse:
    if job.error:
        raise JobFailedError(job.error)
    if not job.result:
        raise JobFailedError(INTERRUPTED)  # An erasure has just discarded it.
    return deserialize_response(job.result)


def _get_signer(request: HttpRequest) -> signing.Signer:
    """Return a signer whose signatures are valid only for the session and the path of `request`."""
    return signing.Signer(salt=f"job {request.COOKIES.get(settings.SESSION_COOKIE_NAME)} {request.path}")


def _build_url(request: HttpRequest, job: Job | None) -> str:
    """Return the URL of `request` with the parameter for `job`, or without any if it is None."""
    query = request.GET.copy()
    query.setlist(JOB_PARAMETER, [_get_signer(request).sign(job.pk.hex)] if job else [])
    path = escape_leading_slashes(escape_uri_path(request.path))
    return f"{path}?{query.urlencode()}".removesuffix("?")


def _render_error(request: HttpRequest, error: ServiceError) -> HttpResponse:
    if _is_api(request):
        body, headers = describe_service_error(error)
        return JsonResponse(body, status=error.status, headers=headers)
    return render_job_error(request, error)


def _is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")


def _is_htmx(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers
