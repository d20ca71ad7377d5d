"""The large courses of the scenarios, inserted directly into the database."""

import random
from datetime import timedelta
from pathlib import Path

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from benchmarks.load.population import PopulatedCourse, make_predictions, populate_course
from competition.baselines.services import create_threshold_baseline
from competition.common.locking import renew_board_version
from competition.courses.services import create_course
from competition.lifecycle.services import create_competition, publish_competition
from competition.models import (
    Competition,
    Enrolment,
    Evaluation,
    EvaluationStatus,
    Membership,
    Submission,
    Team,
    User,
)
from competition.scoring.answer_keys import ScoringOptions
from heldout.ops.database import update_planner_statistics

TEAM_SIZE = 5


def populate_released_course(slug: str, prediction_paths: list[Path], row_count: int) -> PopulatedCourse:
    """Create a course with released results, and a team that submitted each of `prediction_paths`."""
    team_count = len(prediction_paths)
    course = populate_course(slug, team_count, submission_count=team_count, row_count=row_count)
    competitions, now = Competition.objects.filter(slug=slug), timezone.now()
    for submission, prediction_path in zip(
        competitions.get().submissions.all(), prediction_paths, strict=True
    ):
        stored_path = Path(default_storage.path(submission.file.name))
        stored_path.unlink()
        stored_path.hardlink_to(prediction_path)
    competitions.update(deadline=now, released_at=now)
    renew_board_version(competitions.get().pk)
    return course


def populate_graded_course(slug: str, instructor: User, student_count: int, competition_count: int) -> None:
    """Create a course whose students have a score and an unreleased grade in each competition."""
    course_viewer = create_course(instructor, slug, {"name": slug})
    users = User.objects.bulk_create(
        User(email=f"student{index}@{slug}.example.edu") for index in range(student_count)
    )
    Enrolment.objects.bulk_create(
        Enrolment(course=course_viewer.course, user=user, email=user.email, name=f"Student {index}")
        for index, user in enumerate(users)
    )
    for index in range(competition_count):
        settings = {"title": f"Week {index}", "deadline": timezone.now() + timedelta(days=1)}
        answer_key, scoring = ContentFile(make_predictions(0)), ScoringOptions("accuracy")
        viewer = create_competition(course_viewer, f"{slug}-{index}", settings, answer_key, scoring)
        create_threshold_baseline(viewer, "Pass", 0.5)
        _populate_teams(publish_competition(viewer), users)
    update_planner_statistics()


@transaction.atomic
def _populate_teams(competition: Competition, users: list[User]) -> None:
    """Put `users` into teams of `TEAM_SIZE`, each with one scored submission."""
    rng, now = random.Random(competition.slug), timezone.now()
    teams = Team.objects.bulk_create(
        Team(competition=competition, name=f"Team {index}") for index in range(0, len(users), TEAM_SIZE)
    )
    Membership.objects.bulk_create(
        Membership(competition_id=competition.pk, team_id=teams[index // TEAM_SIZE].pk, user_id=user.pk)
        for index, user in enumerate(users)
    )
    submissions = Submission.objects.bulk_create(
        Submission(competition=competition, team=team, size=0, received_at=now) for team in teams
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
    renew_board_version(competition.pk)
