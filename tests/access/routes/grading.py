"""The routes of the `grading` app."""

from decimal import Decimal

from competition.teams.extensions import grant_extension
from grading.gradebook.overrides import set_override
from grading.marking.reports import submit_report
from tests.access.request_data import make_reason_builder
from tests.access.route_spec import COURSE_MEMBERS, INSTRUCTOR, STAFF, STUDENTS, TEAM_MEMBER, RouteSpec
from tests.grading.helpers import LADDER, REPORT, offset_from_deadline, offset_from_now, set_scheme
from tests.support.classroom import make_file


def add_report(scenario):
    # Interpolated points and their explanation would both reveal a private score.
    set_scheme(scenario.classroom, {**LADDER, "interpolate": True}, REPORT)
    member = scenario.classroom.get_viewer(scenario.users["member"])
    report = submit_report(member, "report", make_file("Our report"), received_at=offset_from_now())
    return {"key": "report", "owner_id": scenario.team.pk, "report_id": report.pk}


def add_extension(scenario):
    deadline = offset_from_deadline(scenario.classroom, days=1)
    return {
        "extension_id": grant_extension(
            scenario.classroom.get_viewer(), deadline, "Ill", team_id=scenario.team.pk
        ).pk
    }


def add_override(scenario):
    set_override(scenario.classroom.get_viewer(), scenario.enrolment.pk, Decimal(1), "Asked")


def build_file_data(scenario):
    return {"file": make_file("Email,Pets\nstudent1@ml.example.edu,1\n")}


def build_scheme_data(scenario):
    return {"parts": [LADDER]}


def build_extension_data(scenario):
    deadline = offset_from_deadline(scenario.classroom, days=1).isoformat()
    return {"team_id": scenario.team.pk, "deadline": deadline, "reason": "Ill"}


ROUTES = [
    RouteSpec("own_grade", COURSE_MEMBERS, prepare=add_report),
    RouteSpec("submit_report", STUDENTS, "post", add_report, build_file_data),
    RouteSpec("report_file", STAFF | TEAM_MEMBER, prepare=add_report),
    RouteSpec("course_grades", COURSE_MEMBERS),
    RouteSpec("course_grades", INSTRUCTOR, "post"),
    RouteSpec("export_course_grades", STAFF),
    RouteSpec("scheme", STAFF),
    RouteSpec("scheme", INSTRUCTOR, "post"),
    RouteSpec("extensions", STAFF, prepare=add_extension),
    RouteSpec("extensions", INSTRUCTOR, "post"),
    RouteSpec("revoke_extension", INSTRUCTOR, "post", add_extension),
    RouteSpec("marking", STAFF, prepare=add_report),
    RouteSpec("mark", STAFF, prepare=add_report),
    RouteSpec("mark", STAFF, "post", add_report),
    RouteSpec("import_marks", STAFF, "post", add_report, build_file_data),
    RouteSpec("all_reports", STAFF, prepare=add_report),
    RouteSpec("delete_report_file", INSTRUCTOR, prepare=add_report),
    *(
        RouteSpec(name, INSTRUCTOR, "post", add_report, make_reason_builder())
        for name in ("delete_report_file", "api:delete_report_file")
    ),
    RouteSpec("gradebook", STAFF),
    RouteSpec("grade_changes", STAFF),
    RouteSpec("release_grades", INSTRUCTOR, "post"),
    RouteSpec("export_grades", STAFF, "post", data=lambda scenario: {"lms": "csv"}),
    RouteSpec("student_grade", STAFF, prepare=add_override),
    RouteSpec("student_grade", INSTRUCTOR, "post"),
    RouteSpec("remove_override", INSTRUCTOR, "post", add_override),
    RouteSpec("api:scheme", STAFF),
    RouteSpec("api:scheme", INSTRUCTOR, "put", data=build_scheme_data),
    RouteSpec("api:scheme_preview", INSTRUCTOR, "post", data=build_scheme_data),
    RouteSpec("api:scheme_presets", STAFF),
    RouteSpec("api:extensions", STAFF, prepare=add_extension),
    RouteSpec("api:extensions", INSTRUCTOR, "post"),
    RouteSpec("api:extension", INSTRUCTOR, "delete", add_extension),
    RouteSpec("api:marks", STAFF, prepare=add_report),
    RouteSpec("api:marks", STAFF, "post", add_report, build_file_data),
    RouteSpec("api:mark", STAFF, "put", add_report, lambda scenario: {"points": 1}),
    RouteSpec("api:mark", STAFF, "delete", add_report),
    RouteSpec("api:reports", STAFF, prepare=add_report),
    RouteSpec("api:reports", STUDENTS, "post", add_report, build_file_data),
    RouteSpec("api:report_file", STAFF | TEAM_MEMBER, prepare=add_report),
    RouteSpec("api:grades", STAFF),
    RouteSpec("api:grade", STAFF),
    RouteSpec("api:own_grade", COURSE_MEMBERS, prepare=add_report),
    RouteSpec("api:override", INSTRUCTOR, "put", data=lambda scenario: {"points": 1, "reason": "Asked"}),
    RouteSpec("api:override", INSTRUCTOR, "delete", add_override),
    RouteSpec("api:release_grades", STAFF),
    RouteSpec("api:release_grades", INSTRUCTOR, "post"),
    RouteSpec("api:export_grades", STAFF),
    RouteSpec("api:export_grades", STAFF, "post", data=build_file_data),
    RouteSpec("api:course_grades", COURSE_MEMBERS),
    RouteSpec("api:course_weights", COURSE_MEMBERS),
    RouteSpec("api:course_weights", INSTRUCTOR, "put", data=lambda scenario: {"weights": {"pets": 2}}),
    RouteSpec("api:export_course_grades", STAFF),
    RouteSpec("api:export_course_grades", STAFF, "post", data=build_file_data),
    RouteSpec("api:extension_preview", INSTRUCTOR, "post", data=build_extension_data),
    RouteSpec("api:revocation_preview", INSTRUCTOR, prepare=add_extension),
    RouteSpec("api:own_lateness", COURSE_MEMBERS, prepare=add_report),
]
