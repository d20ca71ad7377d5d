"""How pages wait for a job: briefly, and then by showing its progress and asking again."""

from collections.abc import Callable
from datetime import datetime
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django_htmx.http import reswap, trigger_client_event

from competition.common.exceptions import ServiceError
from competition.jobs.computations import WaitPolicy, wait_policy
from competition.jobs.exceptions import JobFailedError, JobPendingError
from competition.jobs.waiting import PAGE_TIMEOUT_SECONDS, wait_for_job
from competition.models import Job

REFRESH_SECONDS = 1
# Holds when the user began to wait for a page, and for which job.
WAITING_COOKIE = "waiting_for_job"
WAITING_COOKIE_SECONDS = 5


def show_progress[View: Callable[..., HttpResponseBase]](view: View) -> View:
    """Decorate a page view, so that it shows the progress of a slow computation instead of blocking."""

    @wraps(view)
    def call_view(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if request.method != "GET":
            return view(request, *args, **kwargs)
        cookie = request.get_signed_cookie(WAITING_COOKIE, "", max_age=WAITING_COOKIE_SECONDS)
        asked_at, _, job_id = cookie.partition("/")
        policy = WaitPolicy(PAGE_TIMEOUT_SECONDS, datetime.fromisoformat(asked_at) if asked_at else None)
        asked_at = asked_at or timezone.now().isoformat()
        try:
            # A poll runs the view again only after the job that it waits for.
            if job_id and (job := Job.objects.unfinished().filter(pk=job_id).first()):
                wait_for_job(job, PAGE_TIMEOUT_SECONDS)
            with wait_policy.set(policy):
                response = view(request, *args, **kwargs)
        except JobPendingError as pending:
            response = render_progress(request, pending.job, request.get_full_path())
            response.set_signed_cookie(
                WAITING_COOKIE,
                f"{asked_at}/{pending.job.pk}",
                max_age=WAITING_COOKIE_SECONDS,
                path=request.path,
            )
            return response
        except JobFailedError as error:
            response = render_job_error(request, error)
        if cookie:
            response.delete_cookie(WAITING_COOKIE, request.path)
        return response

    return call_view  # type: ignore[return-value]


def render_progress(request: HttpRequest, job: Job, url: str) -> HttpResponse:
    """Return status 202 with the progress of `job`, after which the browser requests `url`.

    An htmx request swaps nothing: `jobs.js` shows the progress in the current page.
    """
    if "HX-Request" in request.headers:
        progress = render_to_string("competition/jobs/progress.html", {"job": job})
        response = reswap(HttpResponse(status=202), "none")
        trigger_client_event(response, "job-pending", {"url": url, "progress": progress})
    else:
        response = render(request, "competition/jobs/waiting.html", {"job": job}, status=202)
        response["Refresh"] = f"{REFRESH_SECONDS}; url={url}"
    add_never_cache_headers(response)
    return response


def render_job_error(request: HttpRequest, error: ServiceError) -> HttpResponse:
    """Return the page for `error`. htmx discards an error page, so `jobs.js` gets the message as an event."""
    response = render(request, "error.html", {"error": error}, status=error.status)
    return trigger_client_event(response, "job-failed", {"message": error.detail})
