"""The CPU time of requests whose results a worker stores: course totals and the debrief.

python -m benchmarks.stored_results [totals] [debrief]

The jobs run in this process, so the time of a cold request includes the worker's.
"""

import random
from datetime import timedelta
from functools import partial

lazy from django.core.files.base import ContentFile
lazy from django.test import Client
lazy from django.utils import timezone

from benchmarks.gradebook import ANSWER_KEY_CSV, measure_request
from benchmarks.support import open_temporary_installation, print_table_row, run_selected_parts
lazy from benchmarks.load.population import populate_course
lazy from competition.accounts.services import add_verified_account
lazy from competition.baselines.services import create_threshold_baseline
lazy from competition.common.permissions import CompetitionViewer, CourseViewer, get_competition_viewer
lazy from competition.courses.services import create_course, update_course
lazy from competition.lifecycle.services import (
    create_competition,
    publish_competition,
    release_results,
    update_competition,
)
lazy from competition.models import Enrolment, Evaluation, Membership, Submission, Team, User
lazy from competition.scoring.answer_keys import ScoringOptions
lazy from grading.gradebook.overrides import set_override
lazy from grading.gradebook.releases import release_grades
lazy from grading.saved_schemes.serialization import parse_scheme
lazy from grading.saved_schemes.services import save_scheme
lazy from heldout.ops.database import update_planner_statistics

STUDENT_COUNT = 5000
COMPETITION_COUNT = 30
UNRELEASED_COUNT = 2
TEAM_SIZE = 4
DEBRIEF_TEAM_COUNT = 500
SCHEME = {"parts": [{"kind": "ladder", "title": "Baselines", "points": 100, "interpolate": True}]}


def add_competition(course_viewer: CourseViewer, number: int, users: list[User]) -> CompetitionViewer:
    """Create a competition whose results are released. Each team has a submission, and a tenth are late."""
    rng, deadline = random.Random(number), timezone.now() - timedelta(days=100 - number)
    settings = {"title": f"Week {number}", "deadline": deadline, "late_days": 3}
    answer_key = ContentFile(ANSWER_KEY_CSV, "key.csv")
    viewer = create_competition(
        course_viewer, f"week-{number}", settings, answer_key, ScoringOptions("accuracy")
    )
    competition = publish_competition(viewer)
    for threshold in (0.5, 0.6, 0.7):
        create_threshold_baseline(viewer, str(threshold), threshold)
    save_scheme(viewer, parse_scheme(SCHEME))
    teams = Team.objects.bulk_create(
        Team(competition=competition, name=f"Team {index}") for index in range(len(users) // TEAM_SIZE)
    )
    Membership.objects.bulk_create(
        Membership(competition=competition, team=teams[index // TEAM_SIZE], user=user)
        for index, user in enumerate(users)
    )
    submissions = Submission.objects.bulk_create(
        Submission(
            competition=competition,
            team=team,
            size=1,
            received_at=deadline + timedelta(hours=1 if (is_late := rng.random() < 0.1) else -1),
            arrived="late" if is_late else "on_time",
        )
        for team in teams
    )
    Evaluation.objects.bulk_create(
        Evaluation.build_for_submission(
            submission,
            solution=competition.active_solution,
            status="scored",
            public_score=(score := rng.gauss(0.6, 0.08)),
            private_score=score,
        )
        for submission in submissions
    )
    update_planner_statistics()
    release_results(viewer)
    return viewer


def sign_in(user: User) -> Client:
    client = Client(SERVER_NAME="localhost")
    client.force_login(user)
    return client


def measure_totals() -> None:
    """Print the cost of the totals page of a large course, without and with free late days."""
    instructor = add_verified_account("totals@example.edu", can_teach=True)
    course_viewer = create_course(instructor, "large", {"name": "Large"})
    users = User.objects.bulk_create(User(email=f"{index}@example.edu") for index in range(STUDENT_COUNT))
    enrolments = Enrolment.objects.bulk_create(
        Enrolment(course=course_viewer.course, user=user, email=user.email, name=f"Student {user.pk}")
        for user in users
    )
    for number in range(COMPETITION_COUNT):
        viewer = add_competition(course_viewer, number, users)
        if number < COMPETITION_COUNT - UNRELEASED_COUNT:
            release_grades(viewer)
    get_class_totals = partial(sign_in(instructor).get, "/courses/large/grades/")
    get_own_total = partial(sign_in(users[0]).get, "/courses/large/grades/")
    print_table_row("free late days", "first view", "next view", "after one override", "a student's own")
    for late_day_budget in (0, 3):
        update_course(course_viewer, {"late_day_budget": late_day_budget})
        cold, warm = measure_request(get_class_totals, 1), measure_request(get_class_totals, 3)
        set_override(viewer, enrolments[late_day_budget].pk, None, "Ill")
        changed = measure_request(get_class_totals, 1)
        print_table_row(late_day_budget, cold, warm, changed, measure_request(get_own_total))


def measure_debrief() -> None:
    """Print the cost of a student's debrief page, and of its fragment with the interval."""
    course = populate_course("debrief", DEBRIEF_TEAM_COUNT, 20 * DEBRIEF_TEAM_COUNT)
    viewer = get_competition_viewer(course.instructor, course.slug)
    update_competition(viewer, {"deadline": timezone.now()})
    release_results(viewer)
    client = sign_in(viewer.competition.memberships.earliest("pk").user)
    print_table_row("page", "first view", "next view")
    for path in ("debrief/", "debrief/entry/"):
        send_request = partial(client.get, f"/c/{course.slug}/{path}")
        print_table_row(path, measure_request(send_request, 1), measure_request(send_request))


if __name__ == "__main__":
    with open_temporary_installation():
        run_selected_parts({"totals": measure_totals, "debrief": measure_debrief})
