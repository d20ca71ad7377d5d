"""The routes of the `heldout` package."""

from tests.access.route_spec import EVERYONE, OPERATOR, RouteSpec

ROUTES = [
    RouteSpec("client_wheel", EVERYONE),
    RouteSpec("retry_mail", OPERATOR, "post"),
    RouteSpec("healthz", EVERYONE),
    RouteSpec("metrics", frozenset()),  # It accepts only its own token, never an account.
    RouteSpec("site_status", OPERATOR),
]
