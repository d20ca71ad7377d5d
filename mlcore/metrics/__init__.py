"""Lookup of the built-in and plugin metrics."""

from difflib import get_close_matches

from mlcore.metrics.base import Input, Metric
from mlcore.metrics.plugins import load_plugin_metrics
from mlcore.metrics.registry import BUILT_IN

__all__ = ["BUILT_IN", "Input", "Metric", "UnknownMetricError", "get_all_metrics", "get_metric"]


class UnknownMetricError(ValueError):
    """No built-in or plugin metric has the requested name."""


def get_all_metrics() -> dict[str, Metric]:
    """Return the built-in and then the plugin metrics, by name. A plugin cannot replace a built-in."""
    return BUILT_IN | {name: metric for name, metric in load_plugin_metrics().items() if name not in BUILT_IN}


def get_metric(name: str | Metric) -> Metric:
    """Return the metric called `name`, or `name` itself if it is a `Metric`. Raises `UnknownMetricError`."""
    if isinstance(name, Metric):
        return name
    if metric := BUILT_IN.get(name) or load_plugin_metrics().get(name):
        return metric
    names = list(get_all_metrics())
    suggestions = get_close_matches(name.lower(), names, n=1)
    advice = f"Did you mean '{suggestions[0]}'?" if suggestions else f"Choose from: {', '.join(names)}."
    raise UnknownMetricError(f"There is no metric '{name}'. {advice}")
