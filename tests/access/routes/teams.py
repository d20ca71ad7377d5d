"""The routes of `competition.teams`."""

from competition.teams.selectors import list_team_changes
from tests.access.request_data import build_name_data, make_reason_builder
from tests.access.route_spec import COURSE_MEMBERS, INSTRUCTOR, STAFF, STUDENTS, RouteSpec


def build_team_code_data(scenario):
    return {"code": scenario.team.join_code}


def build_move_data(scenario):
    return {
        "user_id": scenario.url_parameters["user_id"],
        "team_id": scenario.other_team.pk,
        "reason": "Asked to",
    }


def get_change_parameters(scenario):
    return {"change_id": list_team_changes(scenario.classroom.get_viewer())[0].pk}


def build_undo_data(scenario):
    return {"reason": "Joined by mistake"}


ROUTES = [
    RouteSpec("team", COURSE_MEMBERS),
    RouteSpec("name_team", STUDENTS, "post", data=lambda scenario: {"name": "Renamed"}),
    RouteSpec("team", STUDENTS, "post", data=lambda scenario: {"code": scenario.team.join_code}),
    RouteSpec("leave_team", STUDENTS, "post"),
    RouteSpec("manage_teams", STAFF),
    RouteSpec("manage_team", STAFF),
    RouteSpec("change_team", INSTRUCTOR, "post", data=make_reason_builder(disqualified=True)),
    RouteSpec("grant_extra_submissions", INSTRUCTOR, "post", data=make_reason_builder(count=2)),
    RouteSpec("move_student", INSTRUCTOR),
    RouteSpec("move_student", INSTRUCTOR, "post", data=build_move_data),
    RouteSpec("team_changes", STAFF),
    RouteSpec("undo_team_change", INSTRUCTOR, prepare=get_change_parameters),
    RouteSpec("undo_team_change", INSTRUCTOR, "post", get_change_parameters, build_undo_data),
    RouteSpec("api:teams", COURSE_MEMBERS),
    RouteSpec("api:teams", STUDENTS, "post", data=build_name_data),
    RouteSpec("api:own_team", STUDENTS),
    RouteSpec("api:own_team", STUDENTS, "patch", data=build_name_data),
    RouteSpec("api:join_team", STUDENTS, "post", data=build_team_code_data),
    RouteSpec("api:merge_team", STUDENTS, "post", data=build_team_code_data),
    RouteSpec("api:leave_team", STUDENTS, "post"),
    RouteSpec("api:manage_team", STAFF),
    RouteSpec("api:manage_team", INSTRUCTOR, "patch", data=make_reason_builder(name="Others")),
    RouteSpec("api:grant_extra_submissions", INSTRUCTOR, "post", data=make_reason_builder(count=2)),
    RouteSpec("api:participants", STAFF),
    RouteSpec("api:move_student", INSTRUCTOR, "post", data=build_move_data),
    RouteSpec("api:team_changes", STAFF),
    RouteSpec("api:undo_team_change", INSTRUCTOR, "post", get_change_parameters, build_undo_data),
]
