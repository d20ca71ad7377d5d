"""The routes of `competition.analytics`."""

from tests.access.route_spec import STAFF, RouteSpec

STAFF_ROUTE_NAMES = [
    "watch_list",
    "uncertainty",
    "uncertainty_results",
    "similarity",
    "similarity_results",
    "debrief",
    "debrief_hardest_rows",
    "api:watch_list",
    "api:uncertainty",
    "api:similarity",
    "api:debrief",
    "api:hardest_rows",
    "api:diagnosis",
]

ROUTES = [
    *(RouteSpec(name, STAFF) for name in STAFF_ROUTE_NAMES),
    RouteSpec("debrief_diagnosis", STAFF, data=lambda scenario: {"submission": scenario.submission.pk}),
    # Students may use these only after the release.
    *(RouteSpec(name, STAFF) for name in ("my_debrief", "my_debrief_diagnosis", "api:my_debrief")),
]
