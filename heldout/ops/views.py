"""The health check, the Prometheus endpoint and the operator's status page."""

from importlib.metadata import version

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError, InterfaceError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from prometheus_client import CONTENT_TYPE_LATEST

from competition.accounts.selectors import require_operator
from competition.common.web.pages import get_request_user
from competition.notifications.outbox import list_failed_emails, retry_failed_emails
from heldout.ops.disk_usage import get_disk_usage
from heldout.ops.health import HealthStatus
from heldout.ops.metrics import render_metrics


@login_not_required
@never_cache
def show_health(request: HttpRequest) -> JsonResponse:
    """Report the site's health as JSON.

    Only a database failure gives 503, so that a load balancer keeps routing submissions to a site without
    workers.
    """
    health = HealthStatus()
    try:
        problems = list(health.problems)
    except DatabaseError, InterfaceError:
        return JsonResponse({"status": "down", "problems": ["database_down"]}, status=503)
    return JsonResponse(
        {
            "status": "degraded" if problems else "ok",
            "problems": problems,
            "queue_depth": health.queue_depth,
            "oldest_wait_seconds": health.oldest_wait_seconds,
            "live_workers": health.live_worker_count,
        }
    )


@login_not_required
@never_cache
def show_metrics(request: HttpRequest) -> HttpResponse:
    """Return the Prometheus metrics to a client that sends `settings.METRICS_TOKEN` as its bearer token."""
    token, authorization = settings.METRICS_TOKEN, request.headers.get("Authorization", "")
    if not (token and constant_time_compare(authorization, f"Bearer {token}")):
        advice = "Set HELDOUT_METRICS_TOKEN on the server, and send it as a bearer token.\n"
        return HttpResponse(advice, "text/plain", status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(render_metrics(), CONTENT_TYPE_LATEST)


@never_cache
def show_site_status(request: HttpRequest) -> HttpResponse:
    """Show the operator the queue, the workers, undelivered emails and what uses the disk."""
    require_operator(get_request_user(request))
    context = {
        "health": HealthStatus(),
        "version": version("heldout"),
        "database": connection.display_name,
        "public_url": settings.PUBLIC_URL,
        "failed_emails": list_failed_emails(get_request_user(request)),
        # The page's periodic refresh omits this part, whose queries read every submission.
        "usage": None if "HX-Request" in request.headers else get_disk_usage(get_request_user(request)),
    }
    return render(request, "ops/status.html", context)


@require_POST
def requeue_failed_emails(request: HttpRequest) -> HttpResponse:
    """Queue every undelivered email again."""
    messages.success(request, f"Emails queued again: {retry_failed_emails(get_request_user(request))}.")
    return redirect("site_status")
