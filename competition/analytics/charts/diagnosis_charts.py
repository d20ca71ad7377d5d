"""The charts of one submission's diagnosis: ROC curves, a confusion matrix or residuals."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

from competition.analytics.charts.builders import (
    GUIDE_LINE_STYLE,
    LINE_STYLE,
    ChartConfig,
    build_axis,
    build_chart,
    build_points,
    build_series,
)
from mlcore.debrief import ConfusionMatrix, Diagnosis, ResidualSummary, RocCurve

MAX_SHADE = 5


class ConfusionCell(NamedTuple):
    """One cell of a confusion matrix."""

    row_count: int
    is_correct: bool
    shade: int
    """From 0 to `MAX_SHADE`, relative to the true class's size if correct, or else to the largest error."""


def build_diagnosis_charts(diagnosis: Diagnosis) -> dict[str, Any]:
    """Return the template context that shows `diagnosis`."""
    return {
        "roc_chart": diagnosis.curves and _build_roc_chart(diagnosis.curves),
        "classes": diagnosis.confusion and diagnosis.confusion.classes,
        "matrix": diagnosis.confusion and _build_confusion_rows(diagnosis.confusion),
        "residual_charts": [
            (residuals, _build_residual_scatter(residuals), _build_residual_histogram(residuals))
            for residuals in diagnosis.residuals
        ],
    }


def _build_roc_chart(curves: list[RocCurve]) -> ChartConfig:
    style = {**LINE_STYLE, "pointHitRadius": 6, "borderWidth": 2.5, "clip": False}
    datasets = [
        build_series(
            f"{curve.name} (AUC {curve.auc:.3f})", build_points(curve.points), f"--series-{number}", **style
        )
        for number, curve in enumerate(curves, start=1)
    ]
    datasets.append(build_series("Chance", build_points([(0, 0), (1, 1)]), "--series-8", **GUIDE_LINE_STYLE))
    x, y = (build_axis(f"{kind} positive rate", min=0, max=1) for kind in ("False", "True"))
    return build_chart("scatter", datasets, x=x, y=y)


def _build_confusion_rows(confusion: ConfusionMatrix) -> list[tuple[str, list[ConfusionCell]]]:
    counts = confusion.counts
    max_error_count = max(
        (count for i, row in enumerate(counts) for j, count in enumerate(row) if i != j), default=0
    )

    def build_cell(i: int, j: int) -> ConfusionCell:
        full_shade_count = sum(counts[i]) if i == j else max_error_count
        return ConfusionCell(
            counts[i][j], i == j, math.ceil(MAX_SHADE * counts[i][j] / max(full_shade_count, 1))
        )

    return [
        (name, [build_cell(i, j) for j in range(len(counts))]) for i, name in enumerate(confusion.classes)
    ]


def _build_residual_scatter(residuals: ResidualSummary) -> ChartConfig:
    predicted = [x for x, _ in residuals.points]
    datasets = [
        build_series(
            "No error", build_points([(min(predicted), 0), (max(predicted), 0)]), "--text", **GUIDE_LINE_STYLE
        ),
        build_series("Rows", build_points(residuals.points), "--series-1", pointRadius=2),
    ]
    return build_chart(
        "scatter", datasets, legend=False, x=build_axis("Predicted"), y=build_axis("True minus predicted")
    )


def _build_residual_histogram(residuals: ResidualSummary) -> ChartConfig:
    centres = [(low + high) / 2 for low, high in pairwise(residuals.edges)]
    bars = build_series(
        "Rows", build_points(zip(centres, residuals.counts, strict=True)), "--series-1", categoryPercentage=1
    )
    x = build_axis("True minus predicted", offset=False, grid={"offset": False})
    return build_chart("bar", [bars], legend=False, x=x, y=build_axis("Rows", ticks={"precision": 0}))
