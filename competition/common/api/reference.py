"""The OpenAPI document, the API reference page, and the response to unknown routes."""

from functools import cache

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer


@login_not_required
@require_safe
def serve_openapi_schema(request: HttpRequest) -> HttpResponse:
    """Return the OpenAPI document as JSON."""
    return HttpResponse(_render_openapi_schema(), content_type="application/json")


@login_not_required
@require_safe
def show_api_reference(request: HttpRequest) -> HttpResponse:
    """Show the interactive API reference."""
    return render(request, "competition/common/api_reference.html")


@login_not_required
@csrf_exempt
def reject_unknown_route(request: HttpRequest, route: str) -> HttpResponse:
    """Return a 404 in the API's error format, also if `route` lacks only its trailing slash.

    After a redirect, a client would resend a POST as a GET, which would appear to succeed.
    """
    hint = "" if route.endswith("/") or not route else " Most routes end with a slash."
    detail = f"There is no such route.{hint} All are listed at {reverse('api:docs')}."
    return JsonResponse({"code": "not_found", "detail": detail}, status=404)


@cache
def _render_openapi_schema() -> bytes:
    """Generate the document once. It takes about a second, needs no token, and depends only on the code."""
    return OpenApiJsonRenderer().render(SchemaGenerator().get_schema(public=True), renderer_context={})
