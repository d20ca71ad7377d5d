"""Queries that decide whether a course can be erased."""

from django.utils import timezone

from competition.common.deadlines import get_longest_window
from competition.models import Competition, Course


def list_unfinished_competitions(course: Course) -> list[Competition]:
    """Return the published, unreleased competitions of `course` whose submissions can still be graded."""
    unreleased = course.competitions.exclude(published_at=None).filter(released_at=None)
    return [
        competition
        for competition in unreleased
        if get_longest_window(competition).closes_at >= timezone.now()
    ]
