"""Every write route, sent twice concurrently: by one user, as in a double click, and by two instructors."""

import inspect
import re
from contextlib import closing
from copy import copy, deepcopy
from functools import partial

import pytest
from django.conf import global_settings
from django.urls import get_resolver
from django.utils import timezone

from competition.common.http import RECEIVED_AT_KEY
from competition.invitations import services as invitations_services
from competition.models import Role
from competition.submissions.views import student
from tests.access.route_requests import get_route_url, send_request
from tests.access.scenario import AccessScenario
from tests.concurrency.snapshot import DatabaseSnapshot
from tests.concurrency.write_routes import READ_ONLY_ROUTE_NAMES, WRITE_ROUTES
from tests.support.classroom import create_api_client, create_web_client
from tests.support.concurrency import run_concurrently
from tests.support.routes import SERVED_ROUTES

BOOKKEEPING_TABLES = ("competition_writerequest", "rate_limits")
PREFERRED_ROLES = ("instructor", "member", "operator", "classmate", "stranger")


def list_page_views(patterns):
    for pattern in patterns:
        if hasattr(pattern, "url_patterns"):
            yield from list_page_views(pattern.url_patterns)
        elif pattern.name in SERVED_ROUTES and not hasattr(pattern.callback, "cls"):
            yield pattern.name, inspect.unwrap(pattern.callback)


def test_write_routes_cover_every_page_that_handles_post():
    views = list_page_views(get_resolver().url_patterns)
    post_route_names = {
        name
        for name, view in views
        if re.search(r"POST|\b(bind_form|get_cleaned_data)\(", inspect.getsource(view))
    }
    assert len(post_route_names) > 50
    assert sorted(post_route_names - {route.name for route in WRITE_ROUTES} - READ_ONLY_ROUTE_NAMES) == []


def copy_client(client):
    """Return a client for another thread, with the same credentials and a CSRF cookie."""
    duplicate = copy(client)
    duplicate.cookies = deepcopy(client.cookies)
    duplicate.cookies[global_settings.CSRF_COOKIE_NAME] = "s" * 32
    duplicate.raise_request_exception = False
    return duplicate


def send_concurrently(scenario, snapshot, route, roles):
    """Send `route` as each of `roles` at once, then restore `snapshot`.

    Return the statuses, and the number of new rows for each table that changed.
    """
    scenario.url = get_route_url(route, scenario.url_parameters | (route.prepare(scenario) or {}))
    is_api = SERVED_ROUTES[route.name][0] is not None
    csrf_data = {} if is_api else {"csrfmiddlewaretoken": "masked" * 10}
    options = {RECEIVED_AT_KEY: timezone.now()}
    if route.name == "api:submissions":
        # Without a key, a second request with the same file is a second submission.
        options["headers"] = {"Idempotency-Key": "one"}
    clients = [copy_client(scenario.clients[role, is_api]) for role in roles]
    requests = [
        partial(send_request, client, route, scenario.url, csrf_data | route.data(scenario), **options)
        for client in clients
    ]
    tables_before = snapshot.read_tables()
    statuses = [response.status_code for response in run_concurrently(requests)]
    tables_after = snapshot.read_tables()
    snapshot.restore(tables_after)
    changed_tables = [
        name
        for name in tables_before
        if tables_after[name] != tables_before[name] and name not in BOOKKEEPING_TABLES
    ]
    return statuses, {name: len(tables_after[name]) - len(tables_before[name]) for name in changed_tables}


def find_write_problems(scenario, snapshot, route):
    """Yield a description of each way in which `route` mishandles concurrent requests."""
    role = next(role for role in PREFERRED_ROLES if role in route.allowed_roles)
    (status,), expected_counts = send_concurrently(scenario, snapshot, route, [role])
    if status >= 400 or not expected_counts:
        yield f"sent once, it writes nothing ({status}): give it valid data in write_routes.py"
    statuses, row_counts = send_concurrently(scenario, snapshot, route, [role, role])
    if status not in statuses or max(statuses) >= 500 or row_counts != expected_counts:
        yield f"sent twice: {statuses} and {row_counts}, not {status} and {expected_counts}"
    if role == "instructor":
        statuses, _ = send_concurrently(scenario, snapshot, route, [role, "second_instructor"])
        if status not in statuses or max(statuses) >= 500:
            yield f"sent by two instructors: {statuses}"


@pytest.mark.both_databases
def test_write_sent_twice_concurrently_runs_once(transactional_db, tmp_path, settings, monkeypatch):
    settings.MAIL_IS_SET_UP = True
    # An empty storage, since the snapshot would otherwise copy the files of all earlier tests.
    storage = settings.STORAGES["default"] | {"OPTIONS": {"location": tmp_path / "files"}}
    settings.STORAGES = settings.STORAGES | {"default": storage}
    # No worker runs here, so these requests would wait for an email or a score until they time out.
    monkeypatch.setattr(invitations_services, "DELIVERY_WAIT_SECONDS", 0)
    monkeypatch.setattr(student, "RESULT_TIMEOUT_SECONDS", 0)
    scenario = AccessScenario()
    scenario.users["second_instructor"] = scenario.classroom.add_student(Role.INSTRUCTOR)
    scenario.clients = {
        (role, is_api): (create_api_client if is_api else create_web_client)(scenario.users[role])
        for role in (*PREFERRED_ROLES, "second_instructor")
        for is_api in (False, True)
    }
    with closing(DatabaseSnapshot(tmp_path)) as snapshot:
        problems = [
            f"{route.method} {route.name}: {problem}"
            for route in WRITE_ROUTES
            for problem in find_write_problems(scenario, snapshot, route)
        ]
    assert not problems, "\n".join(problems)
