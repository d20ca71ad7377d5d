"""The routes of `competition.leaderboard`."""

from tests.access.request_data import make_reason_builder
from tests.access.route_spec import COURSE_MEMBERS, INSTRUCTOR, STAFF, RouteSpec

ROUTES = [
    RouteSpec("leaderboard", COURSE_MEMBERS),
    RouteSpec("leaderboard", STAFF, data=lambda scenario: {"split": "private"}),
    RouteSpec("projector", COURSE_MEMBERS),
    RouteSpec("projector", frozenset(), data=lambda scenario: {"split": "private"}),
    RouteSpec("manage_leaderboards", STAFF),
    RouteSpec("change_leaderboard_visibility", INSTRUCTOR, "post", data=make_reason_builder(change="freeze")),
    RouteSpec("api:leaderboard", COURSE_MEMBERS),
    RouteSpec("api:leaderboard", STAFF, data=lambda scenario: {"split": "private"}),
    RouteSpec("api:leaderboard", STAFF, data=lambda scenario: {"as_of": "2030-01-01T00:00:00Z"}),
]
