"""Scheme parts and helpers that the grading tests share."""

from datetime import timedelta

from django.utils import timezone

from competition.baselines.services import create_threshold_baseline
from grading.gradebook.selectors import get_gradebook
from grading.saved_schemes.serialization import parse_scheme
from grading.saved_schemes.services import save_scheme

LADDER = {"kind": "ladder", "title": "Baselines", "points": 100}
REPORT = {"kind": "team_item", "title": "Report", "points": 20}
EXAM = {"kind": "student_item", "title": "Exam", "points": 30}


def set_scheme(classroom, *parts, **settings):
    """Save a scheme of `parts` and `settings` for the classroom's competition."""
    save_scheme(classroom.get_viewer(), parse_scheme({"parts": list(parts), **settings}))


def set_two_baseline_ladder(classroom, *parts, **settings):
    """Save a scheme of `LADDER` and `parts`, and add two baselines.

    The ladder then gives 50 points for 11 to 20 correct private rows, and 100 for more.
    """
    classroom.add_baseline("Weak", public=3, private=10)
    classroom.add_baseline("Strong", public=6, private=20)
    set_scheme(classroom, LADDER, *parts, **settings)


def add_pass_mark(classroom, threshold=0.0):
    return create_threshold_baseline(classroom.get_viewer(), "Pass mark", threshold)


def get_enrolment_id(user):
    return user.enrolments.get().pk


def load_gradebook(classroom):
    return get_gradebook(classroom.get_viewer())


def list_points(classroom, *users):
    """Return the points that the gradebook shows for each of `users`."""
    points_by_user = {row.student.user_id: row.points for row in load_gradebook(classroom).rows}
    return [points_by_user[user.pk] for user in users]


def offset_from_now(**delta):
    return timezone.now() + timedelta(**delta)


def offset_from_deadline(classroom, **delta):
    return classroom.competition.deadline + timedelta(**delta)
