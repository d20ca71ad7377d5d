"""Grading schemes, marks and released grades for the demo."""

from decimal import Decimal

from competition.common.permissions import CompetitionViewer
from grading.gradebook.releases import release_grades
from grading.marking.services import set_mark
from grading.saved_schemes.selectors import get_scheme
from grading.saved_schemes.services import save_scheme
from grading.schemes.presets import build_presets


def apply_scheme_preset(viewer: CompetitionViewer, preset: str) -> None:
    """Save the preset named `preset` as the competition's grading scheme."""
    save_scheme(viewer, build_presets(viewer.competition.deadline)[preset].scheme)


def mark_and_release_grades(viewer: CompetitionViewer) -> None:
    """Give every team a mark for each item of the scheme, and release the grades."""
    for item in get_scheme(viewer.competition).items:
        for index, team in enumerate(viewer.competition.teams.order_by("pk")):
            points = item.max_mark * (1 - Decimal(index % 3) / 4)
            set_mark(viewer, item.key, team.pk, points, "An example mark. Feedback for the team goes here.")
    release_grades(viewer)
