"""The server's check of a large body, for every role on every route that takes a file."""

from contextlib import suppress

import pytest
from django.db import transaction
from django.test import RequestFactory

from competition.accounts.tokens import create_token
from competition.common.exceptions import ServiceError
from heldout.server.body_limits import MAX_FILE_BYTES_BY_ROUTE, PREDICTION_ROUTES, get_body_limit
from tests.access.route_requests import ROUTES, get_route_url
from tests.access.route_spec import STAFF
from tests.support.classroom import create_web_client
from tests.support.routes import SERVED_ROUTES

pytestmark = pytest.mark.django_db

UPLOAD_ROUTE_NAMES = PREDICTION_ROUTES | set(MAX_FILE_BYTES_BY_ROUTE)


def build_credential_headers(user):
    if user is None:
        return {}
    session_key = create_web_client(user).cookies["sessionid"].value
    return {"Authorization": f"Bearer {create_token(user, 'Test')[1]}", "Cookie": f"sessionid={session_key}"}


def test_every_route_that_takes_file_has_limit(scenario):
    route_names = set()
    for route in ROUTES:
        with transaction.atomic():
            route.prepare(scenario)
            data = route.data(scenario)
            if isinstance(data, dict) and any(hasattr(value, "read") for value in data.values()):
                route_names.add(route.name)
            transaction.set_rollback(True)
    assert route_names <= UPLOAD_ROUTE_NAMES <= set(SERVED_ROUTES)


@pytest.mark.parametrize("name", sorted(UPLOAD_ROUTE_NAMES))
def test_get_body_limit_grants_file_size_to_allowed_roles_only(scenario, name):
    route = max((route for route in ROUTES if route.name == name), key=lambda route: route.method != "get")
    url = get_route_url(route, {**scenario.url_parameters, **(route.prepare(scenario) or {})})
    admitted_roles = set()
    for role, user in scenario.users.items():
        with suppress(ServiceError):
            get_body_limit(RequestFactory().post(url, headers=build_credential_headers(user))).check_size(
                2**23
            )
            admitted_roles.add(role)
    # The check applies a route's role. Its service may refuse some staff too, once the body has been read.
    assert route.allowed_roles <= admitted_roles <= route.allowed_roles | STAFF | {"other_instructor"}
