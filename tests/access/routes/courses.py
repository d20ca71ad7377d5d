"""The routes of `competition.courses`."""

from competition.accounts.services import add_verified_account
from competition.courses.enrolments import join_course_by_code
from tests.access.request_data import build_name_data
from tests.access.route_spec import COURSE_MEMBERS, INSTRUCTOR, OPERATOR, SIGNED_IN, STAFF, RouteSpec


def join_by_course_code(scenario):
    user = add_verified_account("walk-in@example.edu")
    join_course_by_code(user, scenario.classroom.course.join_code)
    return {"enrolment_id": user.enrolments.get().pk}


ROUTES = [
    RouteSpec("home", SIGNED_IN),
    RouteSpec("new_course", INSTRUCTOR | OPERATOR | {"other_instructor"}),
    RouteSpec("course", COURSE_MEMBERS),
    RouteSpec("course_settings", INSTRUCTOR),
    RouteSpec("renew_course_code", INSTRUCTOR, "post"),
    RouteSpec("people", STAFF),
    RouteSpec("people", INSTRUCTOR, "post"),
    RouteSpec("person", STAFF),
    RouteSpec("change_person", INSTRUCTOR, "post"),
    RouteSpec("unbind_person", INSTRUCTOR, "post"),
    RouteSpec("delete_course", INSTRUCTOR, "post"),
    RouteSpec("api:courses", SIGNED_IN),
    RouteSpec("api:courses", INSTRUCTOR | OPERATOR | {"other_instructor"}, "post", data=build_name_data),
    RouteSpec(
        "api:join_course",
        SIGNED_IN,
        "post",
        data=lambda scenario: {"code": scenario.classroom.course.join_code},
    ),
    RouteSpec("api:course", COURSE_MEMBERS),
    RouteSpec("api:course", INSTRUCTOR, "patch", data=build_name_data),
    RouteSpec("api:course_code", INSTRUCTOR, "post"),
    RouteSpec("api:people", STAFF),
    RouteSpec("api:people", INSTRUCTOR, "post", data=lambda scenario: {"email": "new@example.edu"}),
    RouteSpec("api:person", STAFF),
    RouteSpec("api:person", INSTRUCTOR, "patch", data=lambda scenario: {"dropped": True}),
    RouteSpec("api:unbind_person", INSTRUCTOR, "post"),
    RouteSpec("api:course", INSTRUCTOR, "delete"),
]
