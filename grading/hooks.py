"""The implementations that `GradingConfig.ready()` registers with `competition.common.hooks`."""

from collections.abc import Callable, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

from competition.common.hooks import BaselineRules, FeedbackRedactor
from competition.common.permissions import CompetitionViewer
from competition.models import Competition, Course, Enrolment, Solution
lazy from grading.erasure import erase_course_work, erase_student_work
lazy from grading.gradebook.selectors import calculate_points, has_student_work
lazy from grading.gradebook.snapshots import redact_released_feedback
lazy from grading.gradebook.versions import get_grade_versions
lazy from grading.own_grade.lateness import get_own_lateness, list_due_dates
lazy from grading.saved_schemes.selectors import dump_scheme, get_baseline_rules
lazy from grading.saved_schemes.services import load_scheme


class GradebookProvider:
    """Implements `GradingProvider`."""

    def calculate_points(self, competition: Competition, solution: Solution) -> dict[int, Decimal | None]:
        return calculate_points(competition, solution)

    def get_grade_version(self, competition: Competition) -> str:
        return get_grade_versions(competition.course).get(competition.pk, "")

    def get_baseline_rules(self, competition: Competition) -> BaselineRules:
        return get_baseline_rules(competition)

    def has_student_work(self, competition: Competition) -> bool:
        return has_student_work(competition)

    def get_own_lateness(self, viewer: CompetitionViewer) -> object:
        return get_own_lateness(viewer)

    def list_due_dates(self, viewer: CompetitionViewer) -> Sequence[tuple[str, str, datetime, datetime]]:
        return list_due_dates(viewer)


class GradeErasureHandler:
    """Implements `ErasureHandler` for reports, marks, overrides and released grades."""

    def erase_student(self, enrolment: Enrolment) -> None:
        erase_student_work(enrolment)

    def redact_feedback(self, course: Course, redact: FeedbackRedactor) -> None:
        redact_released_feedback(course, redact)

    def erase_course(self, course: Course) -> None:
        erase_course_work(course)


class SchemeBundleSection:
    """Implements `BundleSection` for the grading scheme."""

    title = "the grading scheme"

    def dump_settings(self, competition: Competition) -> dict[str, Any] | None:
        return dump_scheme(competition)

    def load_settings(
        self, viewer: CompetitionViewer, data: object, shift_date: Callable[[datetime], datetime]
    ) -> None:
        load_scheme(viewer, data, shift_date)
