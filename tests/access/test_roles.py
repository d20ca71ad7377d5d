"""Every role against every route. A new route fails here until a module in `routes/` lists it."""

import pytest
from django.db import transaction
from django.urls import reverse

from tests.access.route_requests import ROUTES, request_route
from tests.access.route_spec import STAFF
from tests.access.scenario import PRIVATE_SCORE_MARKERS
from tests.support.classroom import create_web_client
from tests.support.routes import SERVED_ROUTES

pytestmark = pytest.mark.django_db


def test_route_specs_cover_every_route_and_api_method():
    listed_routes = {(route.name, route.method) for route in ROUTES}
    unlisted_routes = set(SERVED_ROUTES) - {name for name, _ in listed_routes}
    for name, (api_view, _) in SERVED_ROUTES.items():
        methods = [
            method for method in ("get", "post", "put", "patch", "delete") if hasattr(api_view, method)
        ]
        unlisted_routes |= {f"{method} {name}" for method in methods if (name, method) not in listed_routes}
    assert sorted(unlisted_routes) == []


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: f"{route.method} {route.name}")
def test_route_admits_only_allowed_roles_and_leaks_no_private_score(scenario, route):
    admitted_roles = set()
    for role, user in scenario.users.items():
        with transaction.atomic():
            response, body = request_route(scenario, route, user)
            transaction.set_rollback(True)
        assert response.status_code < 500
        assert response.status_code != 405
        if not is_rejected(response):
            admitted_roles.add(role)
        if role not in STAFF:
            assert [marker for marker in PRIVATE_SCORE_MARKERS if marker.encode() in body] == [], role
    assert admitted_roles == route.allowed_roles


def test_routes_handle_id_beyond_database_range(scenario):
    for route in ROUTES:
        oversized_ids = {name: 10**30 for name in SERVED_ROUTES[route.name][1] if name.endswith("_id")}
        if oversized_ids:
            with transaction.atomic():
                response, _ = request_route(
                    scenario, route, scenario.users[min(route.allowed_roles)], **oversized_ids
                )
                transaction.set_rollback(True)
            assert response.status_code < 500, route.name


@pytest.mark.parametrize("path", ["leaderboard/?split=private", "submissions/"])
def test_private_score_markers_appear_after_release(scenario, path):
    with transaction.atomic():
        scenario.classroom.release_results()
        page = create_web_client(scenario.users["member"]).get(f"/c/{scenario.classroom.slug}/{path}")
        transaction.set_rollback(True)
    assert PRIVATE_SCORE_MARKERS[0] in page.text


def is_rejected(response):
    is_sign_in_redirect = response.status_code == 302 and response["Location"].startswith(
        reverse("account_login")
    )
    return is_sign_in_redirect or response.status_code in (401, 403, 404)
