"""Metrics that the operator installs, through the entry point group `heldout.metrics`."""

import inspect
import logging
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib.metadata import entry_points
from typing import Any

lazy import pandas as pd

from mlcore.metrics.base import Input, Metric

ENTRY_POINT_GROUP = "heldout.metrics"
logger = logging.getLogger(__name__)


@cache
def load_plugin_metrics() -> dict[str, Metric]:
    """Load the installed entry points once, and return their metrics by name. Failures are logged."""
    metrics = {}
    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        try:
            metrics[entry_point.name] = _build_metric(entry_point.name, entry_point.load())
        except Exception:
            # One broken plugin must not affect competitions that use other metrics.
            logger.exception("The metric %r could not be loaded.", entry_point.name)
    return metrics


def _build_metric(name: str, plugin: Any) -> Metric:
    """Return `plugin`, a `Metric` or a function with Kaggle's signature, as a `Metric` called `name`."""
    if isinstance(plugin, Metric):
        return replace(plugin, name=name)
    if "row_id_column_name" not in inspect.signature(plugin).parameters:
        raise TypeError("Expected a Metric, or a function score(solution, submission, row_id_column_name).")
    higher_is_better = (
        plugin.higher_is_better if hasattr(plugin, "higher_is_better") else _infer_higher_is_better(plugin)
    )
    return Metric(
        name=name,
        title=getattr(plugin, "title", name),
        description=(inspect.getdoc(plugin) or "A custom metric of this site.").splitlines()[0],
        function=plugin,
        input=Input(getattr(plugin, "input", Input.NUMBERS)),
        higher_is_better=higher_is_better,
        takes_frames=True,
        bounds=getattr(plugin, "bounds", Metric.bounds),
    )


def _infer_higher_is_better(score: Callable[..., float]) -> bool:
    """Compare the scores of a perfect and a poor prediction, since Kaggle's signature has no direction."""

    def build_frame(values: list[int]) -> pd.DataFrame:
        return pd.DataFrame({"id": range(len(values)), "target": values})

    truth = [1, 2, 1, 2, 1, 2]
    perfect_score, poor_score = (
        score(build_frame(truth), build_frame(predicted), "id") for predicted in (truth, [2, 1, 2, 2, 1, 1])
    )
    if not abs(perfect_score - poor_score) > 0:
        raise TypeError("Set `score.higher_is_better` to True or False.")
    return bool(perfect_score > poor_score)
