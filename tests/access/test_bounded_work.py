"""No route parses a file in a web process: it runs in a worker, or leaves the parsing to a computation."""

import sys
from contextlib import contextmanager

import pytest
from django.db import transaction

from competition.common.answer_key_cache import get_answer_key
from competition.common.storage import read_stored_file, read_uploaded_table
from competition.jobs.deferred_requests import find_job_title
from competition.jobs.progress import running_job
from mlcore.tables import read_table
from tests.access.route_requests import ROUTES, create_route_client, get_route_url, send_request

pytestmark = pytest.mark.django_db

HEAVY_FUNCTIONS = [get_answer_key, read_stored_file, read_table, read_uploaded_table]
MONITORING_TOOL_ID = 4


@contextmanager
def record_heavy_calls():
    """Yield the set of the names of the `HEAVY_FUNCTIONS` that the block calls outside a job."""
    names, monitoring = set(), sys.monitoring

    def record_call(code, offset):
        if not running_job.get():
            names.add(code.co_name)

    monitoring.use_tool_id(MONITORING_TOOL_ID, "heavy calls")
    monitoring.register_callback(MONITORING_TOOL_ID, monitoring.events.PY_START, record_call)
    for function in HEAVY_FUNCTIONS:
        monitoring.set_local_events(MONITORING_TOOL_ID, function.__code__, monitoring.events.PY_START)
    try:
        yield names
    finally:
        monitoring.free_tool_id(MONITORING_TOOL_ID)


def test_only_deferred_routes_parse_files(scenario):
    calls_by_route, deferred_routes = {}, set()
    for route in ROUTES:
        for role in route.allowed_roles & {"member", "instructor"}:
            with transaction.atomic():
                url = get_route_url(route, {**scenario.url_parameters, **(route.prepare(scenario) or {})})
                client, data = create_route_client(route, scenario.users[role]), route.data(scenario)
                with record_heavy_calls() as names:
                    response = send_request(client, route, url, data)
                    response.getvalue()
                transaction.set_rollback(True)
            if names:
                calls_by_route[route.method, route.name] = names
            if find_job_title(response.wsgi_request):
                deferred_routes.add((route.method, route.name))
    assert ("post", "api:check") in calls_by_route
    assert {route: names for route, names in calls_by_route.items() if route not in deferred_routes} == {}
