"""The routes of `competition.datafiles`."""

from competition.common.storage import save_with_rollback
from competition.models import Competition
from tests.access.route_spec import COURSE_MEMBERS, INSTRUCTOR, RouteSpec
from tests.access.routes.lifecycle import build_finding_data
from tests.support.classroom import make_file


def add_id_map(scenario):
    with save_with_rollback("solutions", make_file("Id,Line\n")) as name:
        Competition.objects.update(id_map=name)


ROUTES = [
    RouteSpec("data", COURSE_MEMBERS),
    RouteSpec("data_file", COURSE_MEMBERS),
    RouteSpec("data_archive", COURSE_MEMBERS),
    RouteSpec("manage_files", INSTRUCTOR),
    RouteSpec("remove_file", INSTRUCTOR, "post", data=lambda scenario: {"name": "train.csv"}),
    RouteSpec("id_map", INSTRUCTOR, prepare=add_id_map),
    RouteSpec("accept_finding", INSTRUCTOR, "post", data=build_finding_data),
    RouteSpec("api:files", COURSE_MEMBERS),
    RouteSpec("api:files", INSTRUCTOR, "post"),
    RouteSpec("api:file", COURSE_MEMBERS),
    RouteSpec("api:file", INSTRUCTOR, "delete"),
    RouteSpec("api:data_archive", COURSE_MEMBERS),
    RouteSpec("api:id_map", INSTRUCTOR, prepare=add_id_map),
]
