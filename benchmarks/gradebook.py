"""The CPU time and query count of a large class's gradebook, through the API and the pages.

python -m benchmarks.gradebook
"""

import random
import statistics
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial

lazy from django.core.files.base import ContentFile
lazy from django.db import connection
lazy from django.http import HttpResponse
lazy from django.test import Client
lazy from django.test.utils import CaptureQueriesContext
lazy from django.utils import timezone

from benchmarks.support import open_temporary_installation
lazy from competition.accounts.services import add_verified_account
lazy from competition.accounts.tokens import create_token
lazy from competition.baselines.services import create_threshold_baseline
lazy from competition.common.permissions import CompetitionViewer
lazy from competition.courses.services import create_course
lazy from competition.lifecycle.services import create_competition, publish_competition, release_results
lazy from competition.models import Enrolment, Evaluation, Membership, Submission, Team, User
lazy from competition.scoring.answer_keys import ScoringOptions
lazy from grading.models import ItemMark, Report
lazy from grading.saved_schemes.serialization import parse_scheme
lazy from grading.saved_schemes.services import save_scheme

# Pairs of a student count and a team size.
CLASSES = ((300, 4), (3000, 4), (3000, 1))
SUBMISSIONS_PER_TEAM = 20
RUN_COUNT = 5
ANSWER_KEY_CSV = b"Id,Label,Usage\n1,a,Public\n2,b,Public\n3,a,Private\n4,b,Private\n"
SCHEME = {
    "parts": [
        {"kind": "ladder", "title": "Baselines", "points": 60, "interpolate": True},
        {"kind": "rank", "title": "Top three", "points": 3, "places": [2, 1]},
        {"kind": "team_item", "title": "Report", "points": 20},
        {"kind": "student_item", "title": "Exam", "points": 20},
    ]
}


def build_class(student_count: int, team_size: int) -> CompetitionViewer:
    """Create a competition whose results are released, and return its instructor's viewer.

    Every team has scored submissions and a marked report. A tenth of the teams have late ones.
    """
    rng, slug = random.Random(student_count), f"class-{student_count}-{team_size}"
    deadline = timezone.now() - timedelta(days=9)
    instructor = add_verified_account(f"{slug}@example.edu", can_teach=True)
    course_viewer = create_course(instructor, slug, {"name": slug, "late_day_budget": 1})
    settings = {"title": slug, "deadline": deadline, "late_days": 3}
    answer_key = ContentFile(ANSWER_KEY_CSV, "key.csv")
    viewer = create_competition(course_viewer, slug, settings, answer_key, ScoringOptions("accuracy"))
    competition = publish_competition(viewer)
    for threshold in (0.5, 0.6, 0.7, 0.8):
        create_threshold_baseline(viewer, str(threshold), threshold)
    save_scheme(viewer, parse_scheme(SCHEME))

    users = User.objects.bulk_create(
        User(email=f"student{index}@{slug}.example.edu") for index in range(student_count)
    )
    enrolments = Enrolment.objects.bulk_create(
        Enrolment(
            course=course_viewer.course,
            user=user,
            email=user.email,
            name=f"Student {index}",
            lms_id=str(index),
        )
        for index, user in enumerate(users)
    )
    teams = Team.objects.bulk_create(
        Team(competition=competition, name=f"Team {index}") for index in range(student_count // team_size)
    )
    Membership.objects.bulk_create(
        Membership(competition=competition, team=teams[index // team_size], user=user)
        for index, user in enumerate(users)
    )
    receipts = [
        (team, deadline + timedelta(hours=rng.uniform(-400, 60 if team.pk % 10 == 0 else 0)))
        for team in teams * SUBMISSIONS_PER_TEAM
    ]
    submissions = Submission.objects.bulk_create(
        Submission(
            competition=competition,
            team=team,
            size=1,
            received_at=received_at,
            arrived="late" if received_at > deadline else "on_time",
        )
        for team, received_at in receipts
    )
    Evaluation.objects.bulk_create(
        Evaluation.build_for_submission(
            submission,
            solution=competition.active_solution,
            status="scored",
            public_score=(score := rng.gauss(0.6, 0.08)),
            private_score=score + rng.gauss(0, 0.02),
        )
        for submission in submissions
    )
    reports = Report.objects.bulk_create(
        Report(team=team, item="report", size=1, received_at=received_at, arrived_late=received_at > deadline)
        for team, received_at in receipts[: len(teams)]
    )
    build_mark = partial(ItemMark, competition=competition)
    ItemMark.objects.bulk_create(
        build_mark(item="report", team=report.team, report=report, points=rng.randint(0, 20))
        for report in reports
    )
    ItemMark.objects.bulk_create(
        build_mark(item="exam", enrolment=enrolment, points=rng.randint(0, 20)) for enrolment in enrolments
    )
    release_results(viewer)
    return viewer


def measure_request(send_request: Callable[[], HttpResponse], run_count: int = RUN_COUNT) -> str:
    """Return the median CPU time and the query count of `send_request`, as text."""
    durations = []
    for _ in range(run_count):
        with CaptureQueriesContext(connection) as queries:
            started_at = time.process_time()
            response = send_request()
            response.getvalue()
            durations.append(time.process_time() - started_at)
        assert response.status_code in (200, 302), response.getvalue()
    return f"{statistics.median(durations):.2f} s, {len(queries)} queries"


def measure_class(viewer: CompetitionViewer) -> dict[str, str]:
    """Return the result of `measure_request` for each gradebook request, by its description."""
    web_client = Client(SERVER_NAME="localhost")
    web_client.force_login(viewer.user)
    _, token = create_token(viewer.user, "Benchmark")
    api_client = Client(SERVER_NAME="localhost", headers={"Authorization": f"Bearer {token}"})
    page_path = f"/c/{viewer.competition.slug}/manage/gradebook/"
    export_path = f"/api/v1/competitions/{viewer.competition.slug}/grades/export/"
    return {
        "Canvas file": measure_request(partial(api_client.get, f"{export_path}?lms=canvas")),
        "Excel file": measure_request(partial(api_client.get, f"{export_path}?lms=xlsx")),
        "Gradebook page": measure_request(partial(web_client.get, page_path)),
        "Release": measure_request(partial(web_client.post, f"{page_path}release/"), run_count=1),
        "Page after release": measure_request(partial(web_client.get, page_path)),
    }


def main() -> None:
    with open_temporary_installation():
        for student_count, team_size in CLASSES:
            submission_count = student_count // team_size * SUBMISSIONS_PER_TEAM
            print(f"{student_count:,} students in teams of {team_size}, {submission_count:,} submissions")
            for description, result in measure_class(build_class(student_count, team_size)).items():
                print(f"  {description:20}{result}")


if __name__ == "__main__":
    main()
