"""Summary statistics and the histogram of a set of grades."""

from decimal import Decimal
from statistics import mean, median
from typing import Any, NamedTuple

from grading.gradebook.rows import GradebookRow

HISTOGRAM_BIN_COUNT = 10


class GradeSummary(NamedTuple):
    """The statistics of the rows that have points."""

    student_count: int
    graded_count: int
    mean: Decimal | None
    median: Decimal | None
    histogram: list[int]
    """The number of grades in each tenth of the full points. The last bin has no upper bound."""


def summarise_grades(rows: list[GradebookRow]) -> GradeSummary:
    """Return the counts, mean, median and histogram of `rows`."""
    grades = [(row.points, row.grade.out_of) for row in rows if row.grade and row.points is not None]
    histogram = [0] * HISTOGRAM_BIN_COUNT
    for points, out_of in grades:
        histogram[min(HISTOGRAM_BIN_COUNT - 1, int(points * HISTOGRAM_BIN_COUNT / out_of))] += 1
    if not grades:
        return GradeSummary(len(rows), 0, None, None, histogram)
    values = [points for points, _ in grades]
    return GradeSummary(len(rows), len(values), round(mean(values), 2), round(median(values), 2), histogram)


def build_histogram_chart(summaries: dict[str, GradeSummary]) -> dict[str, Any]:
    """Return the Chart.js configuration of a bar chart with a series for each label in `summaries`."""
    bin_width = 100 // HISTOGRAM_BIN_COUNT
    labels = [f"{start}–{start + bin_width}" for start in range(0, 100 - bin_width, bin_width)]
    labels.append(f"{100 - bin_width} and up")
    datasets = [
        {"label": label, "data": summary.histogram, "borderRadius": 4} for label, summary in summaries.items()
    ]
    axes = {
        "x": {"grid": {"display": False}, "title": {"display": True, "text": "Percent of the full points"}},
        "y": {"ticks": {"precision": 0}, "title": {"display": True, "text": "Students"}},
    }
    return {
        "type": "bar",
        "data": {"labels": labels, "datasets": datasets},
        "options": {"scales": axes, "plugins": {"legend": {"display": len(datasets) > 1}}},
    }
