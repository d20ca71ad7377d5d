"""The number of queries of every page and API list is independent of the size of the class."""

import pytest
from django.db import connection, reset_queries, transaction
from django.test.utils import CaptureQueriesContext

from competition.common.locking import renew_board_version
from tests.access.route_requests import ROUTES, request_route

pytestmark = pytest.mark.django_db

GET_ROUTES = [route for route in ROUTES if route.method == "get"]


def count_queries_by_route(scenario):
    counts = {}
    for index, route in enumerate(GET_ROUTES):
        for role in route.allowed_roles & {"member", "instructor", "operator"}:
            with transaction.atomic():
                renew_board_version(scenario.classroom.competition.pk)
                reset_queries()  # The query log is capped, and a full log makes every count zero.
                with CaptureQueriesContext(connection) as queries:
                    request_route(scenario, route, scenario.users[role])
                counts[index, route.name, role] = len(queries)
                transaction.set_rollback(True)
    return counts


def add_teams_with_submissions(scenario, prefix):
    for number in range(4):
        _, members = scenario.classroom.add_team(f"{prefix} {number}")
        for uploader in (*members, scenario.users["member"]):
            scenario.classroom.submit(uploader, public=number, private=number)


def test_query_count_does_not_grow_with_class_size(scenario):
    scenario.classroom.update_competition(daily_limit=20)
    add_teams_with_submissions(scenario, "First")
    small_counts = count_queries_by_route(scenario)
    add_teams_with_submissions(scenario, "Second")
    large_counts = count_queries_by_route(scenario)
    assert sum(count > 0 for count in large_counts.values()) > 0.9 * len(large_counts)
    assert {
        route: (small_counts[route], count)
        for route, count in large_counts.items()
        if count > small_counts[route]
    } == {}
