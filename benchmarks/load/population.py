"""A large course with random scores, inserted directly into the database."""

import random
from dataclasses import dataclass
from datetime import timedelta

from django.contrib.auth.hashers import make_password
from django.core.files.base import ContentFile
from django.db import transaction
from django.test import Client
from django.utils import timezone

from competition.accounts.services import add_verified_account
from competition.accounts.tokens import create_token
from competition.baselines.services import create_threshold_baseline
from competition.common.locking import renew_board_version
from competition.common.storage import save_with_rollback
from competition.courses.services import create_course
from competition.lifecycle.services import create_competition, publish_competition
from competition.models import Enrolment, Evaluation, EvaluationStatus, Membership, Submission, Team, User
from competition.scoring.answer_keys import ScoringOptions
from heldout.ops.database import update_planner_statistics

DEFAULT_ROW_COUNT = 1000
LABELS = ["asphalt", "carpet", "gravel", "tiles", "wood"]
ACTIVE_STUDENT_COUNT = 300
READER_COUNT = 50
PASSWORD = "one for the whole class"


@dataclass(frozen=True)
class PopulatedCourse:
    """A course and its competition, both named `slug`, with credentials for the active students."""

    slug: str
    instructor: User
    tokens: list[str]
    session_keys: list[str]
    reader_tokens: list[str]
    """The tokens of up to `READER_COUNT` other students, who only read."""


def make_predictions(seed: int, row_count: int = DEFAULT_ROW_COUNT) -> bytes:
    """Return a CSV file of random labels."""
    rng = random.Random(seed)
    return ("Id,Label\n" + "".join(f"{row},{rng.choice(LABELS)}\n" for row in range(row_count))).encode()


@transaction.atomic
def populate_course(
    slug: str, team_count: int, submission_count: int, team_size: int = 1, row_count: int = DEFAULT_ROW_COUNT
) -> PopulatedCourse:
    """Create a course with one published competition, its teams and their scored submissions."""
    rng, now = random.Random(0), timezone.now()
    instructor = add_verified_account("instructor@example.edu", can_teach=True)
    settings = {"title": slug, "deadline": now + timedelta(days=1), "daily_limit": 100_000}
    course_viewer = create_course(instructor, slug, {"name": slug})
    viewer = create_competition(
        course_viewer, slug, settings, ContentFile(make_predictions(0, row_count)), ScoringOptions("accuracy")
    )
    competition = publish_competition(viewer)
    for name, score in {"LDA": 0.6, "KNN": 0.7, "CNN": 0.85}.items():
        create_threshold_baseline(viewer, name, score)

    password = make_password(PASSWORD)
    users = User.objects.bulk_create(
        User(email=f"student{index}@{slug}.example.edu", name=f"Student {index}", password=password)
        for index in range(team_count * team_size)
    )
    Enrolment.objects.bulk_create(
        Enrolment(course=course_viewer.course, user=user, email=user.email, name=user.name) for user in users
    )
    teams = Team.objects.bulk_create(
        Team(competition=competition, name=f"Team {index}") for index in range(team_count)
    )
    Membership.objects.bulk_create(
        Membership(competition=competition, user=user, team=teams[index % team_count])
        for index, user in enumerate(users)
    )
    file_paths = []
    for seed in range(1, min(team_count, 750) + 1):
        with save_with_rollback(f"submissions/{competition.pk}", ContentFile(make_predictions(seed))) as name:
            file_paths.append(name)
    submissions = Submission.objects.bulk_create(
        (
            Submission(
                competition=competition,
                team=teams[index % team_count],
                uploader=users[index % team_count],
                file=file_paths[index % len(file_paths)],
                file_name="predictions.csv",
                size=0,
                received_at=now - timedelta(seconds=submission_count - index),
            )
            for index in range(submission_count)
        ),
        batch_size=2000,
    )
    Evaluation.objects.bulk_create(
        (
            Evaluation.build_for_submission(
                submission,
                solution=competition.active_solution,
                status=EvaluationStatus.SCORED,
                public_score=rng.randrange(100, 290) / 300,
                private_score=rng.randrange(250, 680) / 700,
            )
            for submission in submissions
        ),
        batch_size=2000,
    )
    renew_board_version(competition.pk)
    update_planner_statistics()
    tokens = [create_token(user, "Benchmark")[1] for user in users[: ACTIVE_STUDENT_COUNT + READER_COUNT]]
    session_keys = [create_session(user) for user in users[:ACTIVE_STUDENT_COUNT]]
    return PopulatedCourse(
        slug, instructor, tokens[:ACTIVE_STUDENT_COUNT], session_keys, tokens[ACTIVE_STUDENT_COUNT:]
    )


def create_session(user: User) -> str:
    """Sign `user` in, and return the session key."""
    client = Client()
    client.force_login(user)
    return client.cookies["sessionid"].value
