"""What a request says about the site's URL and its own time of receipt."""

from datetime import datetime

from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone

# A key of the WSGI environment. The keys of headers start with HTTP_, so no client can set this one.
RECEIVED_AT_KEY = "heldout.received_at"
# The query parameter of a URL that shows the progress, and then the response, of a deferred POST.
JOB_PARAMETER = "job"
# Its value is the exception with which the server has rejected the request. The body is then empty.
REJECTION_KEY = "heldout.rejection"


def get_site_url(request: HttpRequest) -> str:
    """Return the scheme and host with which the site's absolute URLs start."""
    return settings.PUBLIC_URL or f"{request.scheme}://{request.get_host()}"


def get_received_at(request: HttpRequest) -> datetime:
    """Return when the last byte of `request` arrived. Deadlines and quotas use only this time.

    Call it after reading the body: under a server that does not set `RECEIVED_AT_KEY`, it returns the current
    time.
    """
    return request.META.get(RECEIVED_AT_KEY) or timezone.now()
