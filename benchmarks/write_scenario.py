"""The scenario of the access tests with a whole class added, and the write routes with data of that size."""

import random
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from competition.common.locking import renew_board_version
from competition.models import (
    Competition,
    Enrolment,
    Evaluation,
    EvaluationStatus,
    Membership,
    Role,
    Submission,
    Team,
    User,
)
from competition.submissions.views.staff import MAX_UNSCORED_ROWS
from grading.models import ItemMark, Report
from tests.access.scenario import AccessScenario
from tests.concurrency.write_routes import WRITE_ROUTES, make_confirmation_builder
from tests.grading.helpers import LADDER, REPORT, set_scheme
from tests.support.classroom import make_file, make_predictions

TEAM_SIZE = 4
SUBMISSIONS_PER_TEAM = 20


@transaction.atomic
def build_scenario(student_count: int) -> Any:
    """Return an `AccessScenario` with `student_count` more students, their submissions and marked reports."""
    scenario: Any = AccessScenario()
    classroom, competition = scenario.classroom, scenario.classroom.competition
    scenario.users["second_instructor"] = classroom.add_student(Role.INSTRUCTOR)
    scenario.student_count = student_count
    set_scheme(classroom, LADDER, REPORT)
    users = User.objects.bulk_create(
        User(email=f"class{index}@example.edu", name=f"Classmate {index}") for index in range(student_count)
    )
    Enrolment.objects.bulk_create(
        Enrolment(course=classroom.course, user=user, email=user.email, name=user.name) for user in users
    )
    teams = Team.objects.bulk_create(
        Team(competition=competition, name=f"Team {index}") for index in range(student_count // TEAM_SIZE)
    )
    Membership.objects.bulk_create(
        Membership(competition=competition, user=user, team=teams[index // TEAM_SIZE])
        for index, user in enumerate(users)
    )
    _add_work(competition, dict(zip(teams, users[::TEAM_SIZE], strict=True)))
    renew_board_version(competition.pk)
    return scenario


def list_class_sized_routes() -> list[Any]:
    """Return every write route. Those that import a roster or marks get a row for each student."""
    data_by_name = {
        "import_roster": make_confirmation_builder(_build_roster_data, "apply"),
        "api:roster": _build_roster_data,
        "import_marks": make_confirmation_builder(_build_marks_data, "save"),
        "api:marks": _build_marks_data,
        "unscored_submissions": partial(_build_settlement_data, "waive"),
        "api:unscored_submissions": partial(_build_settlement_data, "retry"),
    }
    return [replace(route, data=data_by_name.get(route.name, route.data)) for route in WRITE_ROUTES]


def _add_work(competition: Competition, uploaders: dict[Team, User]) -> None:
    rng, content = random.Random(0), make_predictions().read()

    def store_upload(team: Team, name: str) -> dict[str, Any]:
        """Write a file without `fsync`, and return the fields that submissions and reports share."""
        Path(default_storage.path(name)).write_bytes(content)
        file_fields = {"file": name, "file_name": "upload.csv", "size": len(content)}
        return file_fields | {"team": team, "uploader": uploaders[team], "received_at": timezone.now()}

    submissions = Submission.objects.bulk_create(
        Submission(competition=competition, **store_upload(team, f"submissions/{team.pk}-{index}"))
        for team in uploaders
        for index in range(SUBMISSIONS_PER_TEAM)
    )
    Evaluation.objects.bulk_create(
        Evaluation.build_for_submission(
            submission,
            solution=competition.active_solution,
            status=EvaluationStatus.SCORED,
            public_score=rng.random(),
            private_score=rng.random(),
        )
        for submission in submissions
    )
    reports = Report.objects.bulk_create(
        Report(item="report", **store_upload(team, f"submissions/{team.pk}-report")) for team in uploaders
    )
    ItemMark.objects.bulk_create(
        ItemMark(competition=competition, item="report", team=report.team, report=report, points=10)
        for report in reports
    )


def _build_roster_data(scenario: Any) -> dict[str, Any]:
    rows = (f"new{index}@example.edu,Newcomer {index}\n" for index in range(scenario.student_count + 1))
    return {"file": make_file("Email,Name\n" + "".join(rows))}


def _build_marks_data(scenario: Any) -> dict[str, Any]:
    rows = (f"class{index}@example.edu,15\n" for index in range(scenario.student_count))
    return {"file": make_file("Email,Report\nstudent1@ml.example.edu,1\n" + "".join(rows))}


def _build_settlement_data(action: str, scenario: Any) -> dict[str, Any]:
    submission_ids = Submission.objects.exclude(team=None).values_list("pk", flat=True)[:MAX_UNSCORED_ROWS]
    return {"action": action, "submission_ids": list(submission_ids), "reason": "Outage"}
