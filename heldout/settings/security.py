"""Secrets, hosts, TLS and the content security policy."""

import os
from urllib.parse import urlsplit

from django.utils.csp import CSP

from heldout.environment import get_int_env, get_public_url, get_secret_key

DEBUG = False
SECRET_KEY = get_secret_key()

PUBLIC_URL = get_public_url()
_public_url_parts = urlsplit(PUBLIC_URL)

ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    *filter(None, [_public_url_parts.hostname, *os.environ.get("HELDOUT_ALLOWED_HOSTS", "").split(",")]),
]
CSRF_TRUSTED_ORIGINS = [f"{_public_url_parts.scheme}://{_public_url_parts.netloc}"] if PUBLIC_URL else []
CSRF_FAILURE_VIEW = "competition.accounts.unsent_forms.handle_csrf_failure"

if _public_url_parts.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    # Health checks connect directly to the port. Kaggle's client, whose paths start with a dotted name, calls
    # http://localhost and cannot follow a redirect.
    SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$", r"^api/v1/[^/]+\.[^/]+/"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600

# The number of proxies that append to X-Forwarded-For. An https URL implies one, since Heldout has no TLS.
_has_proxy = _public_url_parts.scheme == "https" or os.environ.get("HELDOUT_PROXY_COUNT")
ALLAUTH_TRUSTED_PROXY_COUNT = get_int_env("HELDOUT_PROXY_COUNT", 1) if _has_proxy else 0

SILENCED_SYSTEM_CHECKS = [
    # HSTS covers only the public URL's host. Subdomains and preloading are the domain owner's decision.
    "security.W005",
    "security.W021",
    # Email is optional: without it, staff distribute links themselves.
    "mail.E001",
]

SECURE_CSP = {
    "default-src": [CSP.SELF],
    "img-src": [CSP.SELF, "data:"],
    "object-src": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "frame-ancestors": [CSP.NONE],
}
