"""Calculation of a grade from a student's results, with an explanatory line for each step."""

from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from grading.schemes.inputs import CompetitionResults, MarkedVersion, StudentResults, TeamScores
from grading.schemes.items import Item
from grading.schemes.part import PartResult
from grading.schemes.scheme import Scheme
from grading.schemes.values import HUNDRED, ZERO, format_decimal, format_full_list, quantize_points
from mlcore.formatting import format_count

DISQUALIFIED_RESULT = PartResult(ZERO, "The team is disqualified.")
ROUNDING_TITLE = "Rounding"
# Digits beyond this precision are only division remainders and floating-point noise from scores.
EXACT_DECIMAL_PLACES = 9


class GradeLine(NamedTuple):
    """One step of a grade's calculation.

    Released grades store it as a positional JSON array, so the field order must not change. They are also
    compared with recalculated grades, so rewording a `title` or a `note` lists every released grade that
    contains it as a change to approve.
    """

    title: str
    points: Decimal
    note: str
    out_of: Decimal | None = None
    feedback: str = ""


class Grade(NamedTuple):
    """A student's grade. The points of `lines` add up to `points`; an excused student has neither.

    Released grades store it as a positional JSON array, so the field order must not change.
    """

    points: Decimal | None
    out_of: Decimal
    band: str = ""
    lines: tuple[GradeLine, ...] = ()
    entry_id: int | None = None
    """The id of the submission that was graded."""
    days_late: int = 0
    overridden: bool = False


class Penalty(NamedTuple):
    """A percentage to deduct from part of a grade."""

    title: str
    percent: Decimal
    note_prefix: str = ""

    def build_line(self, base_points: Decimal, base_description: str) -> GradeLine:
        """Return the line that deducts the penalty from `base_points`."""
        base = f"{format_decimal(quantize_points(base_points))} {base_description}"
        note = f"{self.note_prefix}{format_decimal(self.percent)}% off {base}."
        return GradeLine(self.title, -base_points * self.percent / HUNDRED, note)


def calculate_grade(scheme: Scheme, student: StudentResults, competition: CompetitionResults) -> Grade:
    """Return the grade of `student` under `scheme`.

    It is the best of the grades for the on-time scores and for the scores after each late day, so a late
    submission never lowers a grade.
    """
    candidates: list[TeamScores | None] = [
        scores for scores in (student.on_time_scores, *student.late_scores) if scores
    ]
    grades = [_calculate_with_scores(scheme, student, scores, competition) for scores in candidates or [None]]
    return max(grades, key=lambda grade: grade.points or ZERO)


def select_best_version(
    scheme: Scheme, item: Item, versions: Iterable[MarkedVersion], free_late_days: int
) -> MarkedVersion:
    """Return the version of `item` that gives the best grade after its penalty, or the first of equals."""

    def get_sort_key(version: MarkedVersion) -> tuple[bool, Decimal]:
        points = item.convert_mark(version.mark)
        percent = scheme.get_late_penalty_percent(max(0, version.days_late - free_late_days))
        # The requirement comes first: it is checked before the penalty, and failing it makes the grade 0.
        return item.is_requirement_met(quantize_points(points)), points * (HUNDRED - percent)

    return max(versions, key=get_sort_key)


def apply_override(scheme: Scheme, grade: Grade, points: Decimal) -> Grade:
    """Return `grade` with its points set to `points`, and with a line for the difference."""
    note = f"An instructor set the grade to {format_decimal(points)}."
    line = GradeLine("Override", points - _sum_points(grade.lines), note)
    return grade._replace(
        points=points, band=scheme.get_band(points), lines=(*grade.lines, line), overridden=True
    )


def build_excused_grade(scheme: Scheme) -> Grade:
    """Return the grade of an excused student, which has no points and no lines."""
    return Grade(None, scheme.full_points)


def _calculate_with_scores(
    scheme: Scheme, student: StudentResults, scores: TeamScores | None, competition: CompetitionResults
) -> Grade:
    lines, leaderboard_penalties, late_report_lines, unmet_titles = [], [], [], []
    leaderboard_points = ZERO
    for part in scheme.parts:
        if student.is_disqualified and part.is_for_team:
            result = DISQUALIFIED_RESULT
        else:
            result = part.calculate_result(student, scores, competition)
        lines.append(GradeLine(part.title, result.points, result.note, part.points, result.feedback))
        if part.is_leaderboard_part:
            leaderboard_points += result.points
        if result.penalty_percent:
            leaderboard_penalties.append(Penalty(f"{part.title} missed", result.penalty_percent))
        if result.days_late:
            penalty = _build_late_penalty(f"{part.title} late", result.days_late, scheme, student)
            late_report_lines.append(penalty.build_line(result.points, "points"))
        if not part.is_requirement_met(quantize_points(result.points)):
            unmet_titles.append(part.title)

    submission_id, days_late = (scores.submission_id, scores.days_late) if scores else (None, 0)
    if days_late:
        leaderboard_penalties.append(_build_late_penalty("Late entry", days_late, scheme, student))
    for penalty in leaderboard_penalties:
        lines.append(penalty.build_line(leaderboard_points, "leaderboard points"))
        leaderboard_points += lines[-1].points
    lines += late_report_lines

    # The total uses the unrounded points: with rounding up, three lines of 6.6667 would give 21.
    total, adjustment_title, adjustment_note = _calculate_total(scheme, _sum_points(lines), unmet_titles)
    lines = [line._replace(points=quantize_points(line.points)) for line in lines]
    if (adjustment := total - _sum_points(lines)) or unmet_titles:
        lines.append(GradeLine(adjustment_title, adjustment, adjustment_note))
    return Grade(total, scheme.full_points, scheme.get_band(total), tuple(lines), submission_id, days_late)


def _build_late_penalty(title: str, days_late: int, scheme: Scheme, student: StudentResults) -> Penalty:
    free_days = min(days_late, student.free_late_days)
    free_days_note = f", {free_days} free" if free_days else ""
    note_prefix = f"{format_count(days_late, 'day')} late{free_days_note}: "
    return Penalty(title, scheme.get_late_penalty_percent(days_late - free_days), note_prefix)


def _calculate_total(
    scheme: Scheme, exact_points: Decimal, unmet_titles: list[str]
) -> tuple[Decimal, str, str]:
    """Return the final points, and the title and note of the line that adjusts `exact_points` to them."""
    if unmet_titles:
        return ZERO, "Requirement not met", f"Too few points for {format_full_list(unmet_titles)}."
    rounded_points = scheme.round_points(round(exact_points, EXACT_DECIMAL_PLACES))
    if scheme.cap is not None and rounded_points > scheme.cap:
        return scheme.cap, "Cap", f"The grade is at most {format_decimal(scheme.cap)}."
    return rounded_points, ROUNDING_TITLE, ""


def _sum_points(lines: Iterable[GradeLine]) -> Decimal:
    return sum((line.points for line in lines), ZERO)
