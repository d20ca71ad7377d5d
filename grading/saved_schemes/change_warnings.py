"""Warnings about the effect of a new scheme on existing marks, reports and overrides."""

from collections.abc import Collection

from django.db.models import Count

from competition.models import Competition
from grading.models import Report
from grading.saved_schemes.selectors import get_scheme
from grading.schemes import Scheme
from grading.schemes.values import format_decimal, format_full_list
from mlcore.formatting import format_count


def list_change_warnings(competition: Competition, scheme: Scheme) -> list[str]:
    """Describe the stored work that `scheme` would stop counting, or would interpret on another scale."""
    saved_scheme, mark_counts = get_scheme(competition), _count_marks(competition)
    warnings = list_removal_warnings(competition, {(item.kind, item.key) for item in scheme.items})
    saved_max_marks = {item.key: item.max_mark for item in saved_scheme.items}
    for item in scheme.items:
        saved_max_mark = saved_max_marks.get(item.key, item.max_mark)
        if item.key in mark_counts and saved_max_mark != item.max_mark:
            marks = format_count(mark_counts[item.key], "mark")
            warnings.append(
                f"“{item.title}” has {marks} given out of {format_decimal(saved_max_mark)}, "
                f"which this scheme reads as out of {format_decimal(item.max_mark)}. "
                f"To scale them, set “Marked out of” to {format_decimal(saved_max_mark)}."
            )
    override_count = competition.overrides.exclude(points=None).count()
    if override_count and saved_scheme.full_points != scheme.full_points:
        overrides = format_count(override_count, "override")
        warnings.append(
            f"Check the {overrides} set out of {format_decimal(saved_scheme.full_points)}, "
            f"which this scheme reads as out of {format_decimal(scheme.full_points)}."
        )
    return warnings


def list_removal_warnings(competition: Competition, kept_parts: Collection[tuple[str, str]]) -> list[str]:
    """Describe the marks and files of each saved item whose (kind, key) is not in `kept_parts`."""
    mark_counts, reports = _count_marks(competition), Report.objects.filter(team__competition=competition)
    file_counts = dict(reports.values_list("item").annotate(Count("pk")).order_by())
    warnings = []
    for item in get_scheme(competition).items:
        counts = {"mark": mark_counts.get(item.key), "file": file_counts.get(item.key)}
        count_texts = [format_count(count, noun) for noun, count in counts.items() if count]
        if count_texts and (item.kind, item.key) not in kept_parts:
            warnings.append(
                f"This scheme removes “{item.title}”, which has {format_full_list(count_texts)}. "
                "That work stops counting. It is kept, and counts again if you add the part back under its "
                "first title."
            )
    return warnings


def _count_marks(competition: Competition) -> dict[str, int]:
    """Return the number of marked teams or students, by item key."""
    owner_count = Count("team", distinct=True) + Count("enrolment", distinct=True)
    return dict(competition.marks.values_list("item").annotate(count=owner_count).order_by())
