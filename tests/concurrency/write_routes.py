"""Every write route, with a state and data in which it succeeds."""

import re
from dataclasses import replace

from competition.accounts.tokens import create_token
from competition.baselines.training import services as training_services
from competition.common.permissions import get_competition_viewer
from competition.courses.enrolments import invite_person
from competition.courses.services import create_course
from competition.kaggle.signed_urls import sign_transfer
from competition.lifecycle.services import create_competition, publish_competition
from competition.models import Evaluation, EvaluationStatus, SentMail, Submission
from competition.models.notifications import MailStatus
from competition.notifications.ical import get_calendar_feed_path
from competition.scoring.answer_keys import ScoringOptions
from competition.teams import services as teams_services
from tests.access.request_data import make_reason_builder
from tests.access.route_requests import ROUTES
from tests.access.route_spec import INSTRUCTOR, OPERATOR, TEAM_MEMBER, RouteSpec
from tests.access.routes.accounts import create_sign_in_link, remove_operators
from tests.access.routes.baselines import add_test_data_file, start_training
from tests.access.routes.courses import join_by_course_code
from tests.access.routes.grading import add_extension, add_report
from tests.access.routes.kaggle import make_transfer_preparer
from tests.access.routes.lifecycle import LABELLED_TABLE_CSV
from tests.access.routes.privacy import close_competition
from tests.access.routes.submissions import void_submission
from tests.access.routes.teams import build_move_data, build_team_code_data, get_change_parameters
from tests.support.classroom import ANSWER_KEY_CSV, create_web_client, make_file, make_predictions

# Routes that accept a POST and store nothing.
READ_ONLY_ROUTE_NAMES = {
    *("check_file", "site_reset_link", "table_columns", "export_grades"),
    *("api:account_reset_link", "api:table_columns", "api:check", "api:scheme_preview"),
    *("api:export_grades", "api:export_course_grades", "api:extension_preview"),
    *(route.name for route in ROUTES if route.name.startswith("kaggle:")),
} - {"kaggle:upload", "kaggle:CreateSubmission"}

STRANGER, CLASSMATE = frozenset({"stranger"}), frozenset({"classmate"})
DEADLINE = "2040-03-01T12:00"
NEW_COMPETITION = {"title": "New", "metric": "accuracy", "daily_limit": 5, "max_team_size": 4}


def make_fields_builder(**fields):
    return lambda scenario: fields


def make_file_builder(content, field="file", **fields):
    return lambda scenario: {field: make_file(content, "upload.csv"), **fields}


def make_confirmation_builder(build_data, button="confirmed", role="instructor"):
    """Return a builder that posts `build_data` once, and adds the value of the preview's `button`."""

    def build_confirmed_data(scenario):
        preview = create_web_client(scenario.users[role]).post(scenario.url, build_data(scenario)).text
        return build_data(scenario) | {button: re.search(f'name="{button}" value="([^"]+)"', preview)[1]}

    return build_confirmed_data


def create_draft(scenario):
    settings = {"title": "Draft", "deadline": scenario.classroom.competition.deadline}
    create_competition(
        scenario.classroom.staff, "draft", settings, make_file(ANSWER_KEY_CSV), ScoringOptions("accuracy")
    )
    return {"slug": "draft"}


def publish_draft(scenario):
    parameters = create_draft(scenario)
    publish_competition(get_competition_viewer(scenario.classroom.instructor, "draft"))
    return parameters


def create_empty_course(scenario):
    viewer = create_course(scenario.classroom.instructor, "empty", {"name": "Empty"})
    invite_person(viewer, scenario.users["second_instructor"].email, role="instructor")
    return {"course": "empty"}


def invite_student(scenario):
    return {"secret": invite_person(scenario.classroom.staff, "invited@example.edu").invitation}


def fail_email(scenario):
    enrolment = invite_person(scenario.classroom.staff, "invited@example.edu")
    SentMail.objects.create(enrolment=enrolment, topic="invitation", status=MailStatus.FAILED, error="554")


def fail_submission(scenario):
    Evaluation.objects.filter(submission=scenario.submission).update(status=EvaluationStatus.FAILED)
    Submission.objects.filter(pk=scenario.submission.pk).update(charged=False)


def cancel_training(scenario):
    parameters = start_training(scenario)
    training_services.cancel_training(scenario.classroom.get_viewer(), parameters["baseline_id"])
    return parameters


def release_results(scenario):
    scenario.classroom.release_results()


def leave_team(scenario):
    teams_services.leave_team(scenario.classroom.get_viewer(scenario.users["member"]))


def create_instructor_calendar_feed(scenario):
    get_calendar_feed_path(scenario.classroom.get_viewer())


def submit_through_kaggle(scenario):
    scenario.classroom.submit(scenario.users["member"], idempotency_key="key")
    scenario.signed_token = sign_transfer(
        "upload", create_token(scenario.users["member"], "Kaggle")[0], "pets", key="key"
    )


def build_extension_data(scenario):
    return {
        "team_id": scenario.team.pk,
        "who": f"team_id:{scenario.team.pk}",
        "reason": "Ill",
        "deadline": DEADLINE,
    }


def build_marks_data(scenario):
    return {"file": make_file("Email,Report\nstudent1@ml.example.edu,1\n")}


def make_write_route(name, prepare=None, data=None, roles=INSTRUCTOR, method="post"):
    changes = {field: value for field, value in {"prepare": prepare, "data": data}.items() if value}
    return replace(RouteSpec(name, roles, method), **changes)


# These override the specifications in `tests.access`, whose data only has to pass the permission check.
SUCCEEDING_ROUTES = [
    make_write_route("account", data=make_fields_builder(name="Renamed")),
    make_write_route("tokens", data=make_fields_builder(purpose="Laptop")),
    make_write_route("setup", remove_operators, roles=STRANGER),
    make_write_route("sign_in_link", create_sign_in_link, roles=STRANGER),
    make_write_route("site_accounts", data=make_fields_builder(email="new@example.edu"), roles=OPERATOR),
    make_write_route("new_course", data=make_fields_builder(name="New", time_zone="UTC")),
    make_write_route(
        "course_settings", data=make_fields_builder(name="Renamed", time_zone="UTC", late_day_budget=1)
    ),
    make_write_route("delete_course", create_empty_course),
    make_write_route("api:course", create_empty_course, method="delete"),
    *(
        make_write_route(
            name, data=lambda scenario: {"code": scenario.classroom.course.join_code}, roles=STRANGER
        )
        for name in ("home", "api:join_course")
    ),
    *(
        make_write_route(name, invite_student, roles=STRANGER)
        for name in ("invitation", "api:accept_invitation")
    ),
    *(make_write_route(name, invite_student) for name in ("mail_invitations", "api:mail_invitations")),
    *(make_write_route(name, fail_email, roles=OPERATOR) for name in ("retry_mail", "api:mail_failures")),
    make_write_route("people", data=make_fields_builder(email="new@example.edu", role="student")),
    make_write_route("change_person", data=make_fields_builder(role="assistant")),
    make_write_route("confirm_person", join_by_course_code),
    make_write_route(
        "import_roster",
        data=make_confirmation_builder(make_file_builder("email\nnew@example.edu\n"), "apply"),
    ),
    make_write_route("calendar", create_instructor_calendar_feed),
    make_write_route(
        "new_competition",
        data=make_file_builder(
            LABELLED_TABLE_CSV,
            target="Label",
            deadline=DEADLINE,
            test_percent=40,
            public_percent=30,
            **NEW_COMPETITION,
        ),
    ),
    make_write_route(
        "api:competitions",
        data=make_file_builder(
            ANSWER_KEY_CSV, "solution", course="ml", deadline=f"{DEADLINE}Z", **NEW_COMPETITION
        ),
    ),
    make_write_route(
        "manage_settings",
        data=make_fields_builder(
            deadline=DEADLINE, grace_minutes=0, late_days=0, final_picks=2, score_digits=5, **NEW_COMPETITION
        ),
    ),
    make_write_route("manage_files", data=make_file_builder("Notes", "files")),
    make_write_route("api:files", data=make_file_builder("Notes")),
    make_write_route("publish", create_draft, make_fields_builder(confirmed="data_warnings")),
    make_write_route("api:publish", create_draft),
    make_write_route("delete_draft", create_draft),
    make_write_route("api:competition", create_draft, method="delete"),
    *(make_write_route(name, publish_draft) for name in ("withdraw", "api:withdraw")),
    *(make_write_route(name, close_competition) for name in ("release", "api:release")),
    *(
        make_write_route(name, leave_team, make_fields_builder(name="New"), TEAM_MEMBER)
        for name in ("name_team", "api:teams")
    ),
    *(
        make_write_route(name, data=build_team_code_data, roles=CLASSMATE)
        for name in ("api:join_team", "api:merge_team")
    ),
    make_write_route(
        "team", data=make_confirmation_builder(build_team_code_data, role="classmate"), roles=CLASSMATE
    ),
    make_write_route(
        "undo_team_change", get_change_parameters, make_confirmation_builder(make_reason_builder())
    ),
    make_write_route("move_student", data=make_confirmation_builder(build_move_data)),
    make_write_route(
        "submit",
        data=lambda scenario: {"file": make_predictions(), "idempotency_key": "one"},
        roles=TEAM_MEMBER,
    ),
    make_write_route("select_submission", data=make_fields_builder(picked="yes"), roles=TEAM_MEMBER),
    make_write_route(
        "kaggle:CreateSubmission",
        submit_through_kaggle,
        lambda scenario: {
            "competitionName": "pets",
            "blobFileTokens": scenario.signed_token,
            "submissionDescription": "KNN",
        },
        TEAM_MEMBER,
    ),
    make_write_route("api:retry_submission", fail_submission, make_reason_builder()),
    make_write_route("api:restore_submission", void_submission, make_reason_builder()),
    make_write_route(
        "train_baselines",
        add_test_data_file,
        make_fields_builder(models="knn", train="train.csv", test="test.csv", features="auto", seed=0),
    ),
    *(make_write_route(name, cancel_training) for name in ("retrain_baseline", "api:retrain_baseline")),
    make_write_route(
        "scheme",
        data=make_fields_builder(
            save="",
            decimals=2,
            rounding="up",
            late_penalty=10,
            late_penalty_limit=100,
            **{
                "part0-kind": "target",
                "part0-title": "Baseline",
                "part0-points": 10,
                "part0-judged_on": "private",
            },
        ),
    ),
    make_write_route("student_grade", data=make_fields_builder(points=1, reason="Agreed")),
    # The body is the empty JSON object, of two bytes.
    make_write_route(
        "kaggle:upload",
        make_transfer_preparer("upload", "member", name="a.csv", size=2, key="key"),
        roles=TEAM_MEMBER,
        method="put",
    ),
    make_write_route("course_grades", data=make_fields_builder(pets=2)),
    make_write_route("extensions", data=build_extension_data),
    make_write_route(
        "api:extensions", data=lambda scenario: build_extension_data(scenario) | {"deadline": f"{DEADLINE}Z"}
    ),
    make_write_route("revoke_extension", add_extension, make_confirmation_builder(make_fields_builder())),
    make_write_route("import_marks", add_report, make_confirmation_builder(build_marks_data, "save")),
    make_write_route("api:marks", add_report, build_marks_data),
    *(make_write_route(name, release_results) for name in ("release_grades", "api:release_grades")),
]

_routes_by_name_and_method = {
    (route.name, route.method): route for route in [*ROUTES, *SUCCEEDING_ROUTES] if route.allowed_roles
}
WRITE_ROUTES = [
    route
    for route in _routes_by_name_and_method.values()
    if route.method != "get" and route.name not in READ_ONLY_ROUTE_NAMES
]
