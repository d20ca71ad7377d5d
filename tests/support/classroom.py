"""A small course for tests, created and changed through the product's services."""

from datetime import timedelta
from itertools import count

from django.core.files.base import ContentFile
from django.test import Client
from django.utils import timezone
from rest_framework.test import APIClient

from competition.accounts.services import add_verified_account
from competition.accounts.tokens import create_token
from competition.baselines.services import create_predictions_baseline
from competition.common.permissions import get_competition_viewer
from competition.courses.enrolments import invite_person
from competition.courses.services import create_course
from competition.lifecycle.services import (
    create_competition,
    publish_competition,
    release_results,
    update_competition,
)
from competition.models import Competition, Role, User
from competition.scoring.answer_keys import ScoringOptions
from competition.submissions.services import create_submission
from competition.tasks import JOB_RUNNERS, drain_lane
from competition.teams.services import create_team, join_team

# With 37 private rows, a private score has digits that no public score has, so a leak is easy to detect.
PUBLIC_ROW_COUNT, PRIVATE_ROW_COUNT = 10, 37
LABELS = ["cat" if row % 2 else "dog" for row in range(PUBLIC_ROW_COUNT + PRIVATE_ROW_COUNT)]
ANSWER_KEY_CSV = "Id,Label,Usage\n" + "".join(
    f"{row},{label},{'Public' if row < PUBLIC_ROW_COUNT else 'Private'}\n" for row, label in enumerate(LABELS)
)


def make_file(text, name="file.csv"):
    return ContentFile(text.encode() if isinstance(text, str) else text, name=name)


def make_predictions(public=5, private=20):
    """Return a file with `public` and `private` correct rows. Its accuracies are public / 10 and private /
    37.
    """
    correct_rows = {*range(public), *range(PUBLIC_ROW_COUNT, PUBLIC_ROW_COUNT + private)}
    wrong_labels = {"cat": "dog", "dog": "cat"}
    rows = "".join(
        f"{row},{label if row in correct_rows else wrong_labels[label]}\n" for row, label in enumerate(LABELS)
    )
    return make_file(f"Id,Label\n{rows}", "predictions.csv")


def run_workers():
    """Run every queued job in this process."""
    for lane in JOB_RUNNERS:
        drain_lane(lane)


def create_api_client(user, **token_options):
    client = APIClient()
    client.credentials(HTTP_AUTHORIZATION=f"Bearer {create_token(user, 'test', **token_options)[1]}")
    return client


def create_web_client(user):
    client = Client()
    client.force_login(user)
    return client


class Classroom:
    """A course in Helsinki with one published competition, due in a week."""

    def __init__(
        self,
        course="ml",
        slug="pets",
        *,
        solution=ANSWER_KEY_CSV,
        metric="accuracy",
        publish=True,
        **settings,
    ):
        self.slug, self._numbers = slug, count(1)
        self.instructor = add_verified_account(f"instructor@{course}.example.edu", can_teach=True)
        self.staff = create_course(
            self.instructor, course, {"name": course.upper(), "time_zone": "Europe/Helsinki"}
        )
        self.course = self.staff.course
        settings = {"title": slug.title(), "deadline": timezone.now() + timedelta(days=7), **settings}
        creator = create_competition(self.staff, slug, settings, make_file(solution), ScoringOptions(metric))
        if publish:
            publish_competition(creator)

    @property
    def competition(self):
        return Competition.objects.get(slug=self.slug)

    def get_viewer(self, user=None):
        """Return a newly loaded viewer for `user`, as a request would have. The default is the instructor."""
        return get_competition_viewer(user or self.instructor, self.slug)

    def add_student(self, role=Role.STUDENT):
        number = next(self._numbers)
        email = f"{role}{number}@{self.course.slug}.example.edu"
        invite_person(self.staff, email, f"{role.title()} {number}", role)
        return User.objects.get(pk=add_verified_account(email).pk)

    def add_assistant(self):
        return self.add_student(Role.ASSISTANT)

    def add_team(self, name, size=2):
        """Create a team of `size` new students, and return it with its members."""
        first, *others = members = [self.add_student() for _ in range(size)]
        team = create_team(self.get_viewer(first), name)
        for member in others:
            join_team(self.get_viewer(member), team.join_code)
        return team, members

    def submit(self, user, public=5, private=20, *, content=None, at=None, score=True, **options):
        content = content or make_predictions(public, private)
        submission = create_submission(
            self.get_viewer(user), content, received_at=at or timezone.now(), **options
        )
        if score:
            run_workers()
        return submission

    def add_baseline(self, name, public, private, **options):
        baseline = create_predictions_baseline(
            self.get_viewer(), name, make_predictions(public, private), **options
        )
        run_workers()
        return baseline

    def update_competition(self, **settings):
        return update_competition(self.get_viewer(), settings)

    def close_competition(self):
        self.update_competition(
            deadline=timezone.now() - timedelta(days=self.competition.late_days, microseconds=1)
        )

    def release_results(self):
        self.close_competition()
        release_results(self.get_viewer())
