"""How a route declares the roles that may use it. A role is a key of `AccessScenario.users`."""

from collections.abc import Callable
from dataclasses import dataclass

INSTRUCTOR = frozenset({"instructor"})
STAFF = INSTRUCTOR | {"assistant"}
TEAM_MEMBER = frozenset({"member"})
STUDENTS = TEAM_MEMBER | {"classmate"}
COURSE_MEMBERS = STAFF | STUDENTS
OPERATOR = frozenset({"operator"})
SIGNED_IN = COURSE_MEMBERS | OPERATOR | {"stranger", "other_instructor"}
EVERYONE = SIGNED_IN | {"anonymous"}


@dataclass(frozen=True)
class RouteSpec:
    """A request that `allowed_roles` may make. All other roles must get 401, 403, 404 or the sign-in page.

    `prepare(scenario)` may change the database, and returns URL parameters that are added to
    `scenario.url_parameters`. `data(scenario)` returns the query of a GET, or the body of another method,
    which is multipart if it contains a file.
    """

    name: str
    allowed_roles: frozenset
    method: str = "get"
    prepare: Callable = lambda scenario: {}
    data: Callable = lambda scenario: {}
