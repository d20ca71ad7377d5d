"""The routes of `competition.submissions`."""

from competition.models import Evaluation, EvaluationStatus, Submission
from competition.submissions import moderation
from tests.access.request_data import make_reason_builder
from tests.access.route_spec import COURSE_MEMBERS, INSTRUCTOR, STAFF, TEAM_MEMBER, RouteSpec
from tests.support.classroom import make_predictions


def build_submission_data(scenario):
    return {"file": make_predictions()}


def fail_submissions(scenario):
    Evaluation.objects.exclude(team=None).update(
        status=EvaluationStatus.FAILED, public_score=None, private_score=None
    )


def void_submission(scenario):
    moderation.void_submission(scenario.classroom.get_viewer(), scenario.submission.pk, "Copied")


def build_settlement_data(scenario):
    submission_ids = list(Submission.objects.exclude(team=None).values_list("pk", flat=True))
    return {"action": "waive", "submission_ids": submission_ids, "reason": "Outage"}


ROUTES = [
    RouteSpec("submissions", COURSE_MEMBERS),
    RouteSpec(
        "submit", COURSE_MEMBERS, "post", data=lambda scenario: {"file": make_predictions(), "check": "yes"}
    ),
    RouteSpec("check_file", COURSE_MEMBERS, "post", data=lambda scenario: {"file": make_predictions()}),
    RouteSpec("select_submission", TEAM_MEMBER, "post"),
    RouteSpec("submission_file", TEAM_MEMBER | STAFF),
    RouteSpec("manage_submissions", STAFF),
    RouteSpec("manage_submission", STAFF),
    RouteSpec("manage_submission", INSTRUCTOR, "post", data=make_reason_builder(action="void")),
    RouteSpec("unscored_submissions", STAFF, prepare=fail_submissions),
    RouteSpec("unscored_submissions", INSTRUCTOR, "post", fail_submissions, build_settlement_data),
    RouteSpec("api:submissions", COURSE_MEMBERS),
    RouteSpec("api:submissions", COURSE_MEMBERS, "post", data=build_submission_data),
    RouteSpec("api:submission", TEAM_MEMBER | STAFF),
    RouteSpec("api:submission", TEAM_MEMBER, "patch", data=lambda scenario: {"picked": True}),
    RouteSpec("api:submission_file", TEAM_MEMBER | STAFF),
    RouteSpec("api:check", COURSE_MEMBERS, "post", data=build_submission_data),
    RouteSpec("api:quota", COURSE_MEMBERS),
    *(
        RouteSpec(f"api:{action}_submission", INSTRUCTOR, "post", data=make_reason_builder())
        for action in ("void", "restore", "retry")
    ),
    RouteSpec("delete_submission_file", INSTRUCTOR, prepare=void_submission),
    *(
        RouteSpec(name, INSTRUCTOR, "post", void_submission, make_reason_builder())
        for name in ("delete_submission_file", "api:delete_submission_file")
    ),
    RouteSpec("api:unscored_submissions", STAFF, prepare=fail_submissions),
    RouteSpec("api:unscored_submissions", INSTRUCTOR, "post", fail_submissions, build_settlement_data),
]
