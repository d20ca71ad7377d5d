"""An instructor's submit-only token against every API route. Allowing it another route fails here."""

from functools import partial

import pytest
from django.db import transaction

from tests.access import route_requests
from tests.access.route_requests import ROUTES, request_route
from tests.access.scenario import PRIVATE_SCORE_MARKERS
from tests.support.classroom import create_api_client
from tests.support.routes import SERVED_ROUTES

pytestmark = pytest.mark.django_db

READABLE_ROUTE_NAMES = (
    "me competitions competition files file data_archive starter submissions quota leaderboard"
)
EXPECTED_ROUTES = {
    *(f"get api:{name}" for name in READABLE_ROUTE_NAMES.split()),
    "post api:submissions",
    "post api:check",
}


def test_submit_only_token_reaches_only_data_submissions_and_public_scores(scenario, monkeypatch):
    monkeypatch.setattr(route_requests, "create_api_client", partial(create_api_client, submit_only=True))
    admitted_routes = set()
    for route in ROUTES:
        if SERVED_ROUTES[route.name][0]:
            with transaction.atomic():
                response, body = request_route(scenario, route, scenario.users["instructor"])
                transaction.set_rollback(True)
            assert not any(marker.encode() in body for marker in PRIVATE_SCORE_MARKERS), route.name
            if response.status_code not in (401, 403, 404):
                admitted_routes.add(f"{route.method} {route.name}")
    assert {name for name in admitted_routes if " api:" in name} == EXPECTED_ROUTES
    assert not admitted_routes & {"post kaggle:GetSubmission", "post kaggle:DownloadSubmission"}
