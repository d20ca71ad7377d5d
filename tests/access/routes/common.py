"""The routes of `competition.common`."""

from tests.access.route_spec import EVERYONE, STAFF, RouteSpec

ROUTES = [
    RouteSpec("audit_log", STAFF),
    RouteSpec("course_audit_log", STAFF),
    RouteSpec("api:schema", EVERYONE),
    RouteSpec("api:docs", EVERYONE),
    RouteSpec("api:no_such_route", frozenset(), prepare=lambda scenario: {"route": "nothing/"}),
    RouteSpec("api:audit_log", STAFF),
    RouteSpec("api:course_audit_log", STAFF),
]
