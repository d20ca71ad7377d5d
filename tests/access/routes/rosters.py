"""The routes of `competition.rosters`."""

from tests.access.route_spec import INSTRUCTOR, STAFF, RouteSpec
from tests.access.routes.courses import join_by_course_code
from tests.support.classroom import make_file


def build_roster_data(scenario):
    return {"file": make_file("email\nnew@example.edu\n")}


ROUTES = [
    RouteSpec("confirm_person", INSTRUCTOR, "post"),
    RouteSpec("import_roster", INSTRUCTOR),
    RouteSpec("import_roster", INSTRUCTOR, "post", data=build_roster_data),
    RouteSpec("download_roster", STAFF),
    RouteSpec("api:confirm_person", INSTRUCTOR, "post", join_by_course_code),
    RouteSpec("api:confirm_person", STAFF),
    RouteSpec("api:roster", STAFF),
    RouteSpec("api:roster", INSTRUCTOR, "post", data=build_roster_data),
]
