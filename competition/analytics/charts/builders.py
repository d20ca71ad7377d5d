"""Building blocks of Chart.js configurations. `charts.js` resolves colours such as "--series-1"."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from mlcore.metrics import Metric

ChartConfig = dict[str, Any]

LINE_STYLE = {"showLine": True, "pointRadius": 0, "pointStyle": "line"}
GUIDE_LINE_STYLE = {**LINE_STYLE, "borderDash": [5, 5], "borderWidth": 1.5, "pointHitRadius": 0}


def build_chart(
    kind: str, datasets: Iterable[ChartConfig], *, legend: bool = True, **scales: ChartConfig
) -> ChartConfig:
    """Return a chart of the Chart.js type `kind`, with the non-empty `datasets` and the axes in `scales`."""
    labels = {"padding": 14, "font": {"size": 13}, "usePointStyle": True, "boxHeight": 9}
    options = {
        "scales": scales,
        "plugins": {"legend": {"display": legend, "position": "bottom", "labels": labels}},
    }
    return {
        "type": kind,
        "data": {"datasets": [dataset for dataset in datasets if dataset["data"]]},
        "options": options,
    }


def build_series(label: str, data: Iterable[Any], colour: str, **style: Any) -> ChartConfig:
    """Return a dataset. `style` holds further Chart.js dataset options."""
    return {"label": label, "data": list(data), "borderColor": colour, **style}


def build_axis(title: str, **options: Any) -> ChartConfig:
    """Return a linear axis. `options` holds further Chart.js scale options."""
    return {"type": "linear", "title": {"display": True, "text": title, "font": {"size": 13}}, **options}


def build_points(pairs: Iterable[Sequence[float]]) -> list[ChartConfig]:
    """Return (x, y) `pairs` as Chart.js points."""
    return [{"x": x, "y": y} for x, y in pairs]


def make_inlier_filter(scores: Sequence[float], metric: Metric) -> Callable[[float], bool]:
    """Return a predicate that is false for a score so much worse than `scores` that it would distort a chart.

    The cut-off lies below the lower quartile by twice that quartile's distance from the best score.
    """
    sign = 1 if metric.higher_is_better else -1
    lower_quartile, best = np.quantile(np.multiply(scores, sign), [0.25, 1], method="higher")
    return lambda score: (
        best == lower_quartile or score * sign >= lower_quartile - 2 * (best - lower_quartile)
    )
