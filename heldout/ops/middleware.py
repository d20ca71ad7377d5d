"""Request logging."""

import logging
import time
from collections.abc import Callable

from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse

logger = logging.getLogger("heldout.requests")
Handler = Callable[[HttpRequest], HttpResponse]


def log_requests(get_response: Handler) -> Handler:
    """Log each request at level INFO, by its route. The path and the query may contain a secret."""
    if not logger.isEnabledFor(logging.INFO):
        raise MiddlewareNotUsed

    def log_request(request: HttpRequest) -> HttpResponse:
        started_at = time.perf_counter()
        response = get_response(request)
        details = {
            "method": request.method,
            "route": request.resolver_match and f"/{request.resolver_match.route}",
            "status": response.status_code,
            "ms": round((time.perf_counter() - started_at) * 1000, 1),
        }
        logger.info("Request", extra={"details": details})
        return response

    return log_request
