"""Threshold baselines. A threshold is a score under one metric, so it needs a value for each metric."""

from collections.abc import Mapping

from competition.common.audit import record_audit_entry
from competition.common.exceptions import ConflictError, ServiceError
from competition.common.permissions import CompetitionViewer
from competition.models import Baseline, Competition
from mlcore.formatting import format_list
from mlcore.metrics import Metric, get_metric


def list_threshold_baselines(competition: Competition) -> list[Baseline]:
    """Return the baselines of `competition` that are thresholds, without predictions."""
    return [baseline for baseline in competition.baselines.all() if baseline.thresholds]


def list_baselines_without_threshold(competition: Competition, metric_name: str) -> list[Baseline]:
    """Return the threshold baselines that have no value for `metric_name`."""
    return [
        baseline
        for baseline in list_threshold_baselines(competition)
        if metric_name not in baseline.thresholds
    ]


def build_active_thresholds(competition: Competition, value: float) -> dict[str, float]:
    """Validate `value` for the active metric, and return it in the form of `Baseline.thresholds`.

    Raise ConflictError while a rescoring is changing the metric, and ServiceError if `value` is out of
    bounds.
    """
    metric, next_solution = competition.metric, competition.next_solution
    if next_solution and next_solution.metric != metric.name:
        raise ConflictError(
            "still_scoring",
            f"The metric is changing from {metric.name} to {next_solution.metric}. "
            "Set the threshold when the rescoring has finished.",
        )
    _require_within_bounds(metric, value)
    return {metric.name: value}


def set_thresholds_for_metric(
    viewer: CompetitionViewer, metric_name: str, values: Mapping[str, float]
) -> None:
    """Save `values`, by baseline name, for `metric_name`. The caller must hold the competition lock.

    Raise ServiceError if `metric_name` is the active metric, a name is unknown or a value is out of bounds.
    """
    if not values:
        return
    competition, metric = viewer.competition, get_metric(metric_name)
    if metric_name == competition.active_solution.metric:
        raise ServiceError(
            "metric_unchanged",
            f"The metric stays {metric_name}. To change a threshold, edit its baseline instead.",
        )
    baselines = {baseline.name: baseline for baseline in list_threshold_baselines(competition)}
    for name, value in values.items():
        if (baseline := baselines.get(name)) is None:
            raise ServiceError("not_a_threshold", f"There is no threshold baseline named “{name}”.")
        _require_within_bounds(metric, value)
        save_thresholds(viewer, baseline, {metric_name: value})


def save_thresholds(viewer: CompetitionViewer, baseline: Baseline, values: Mapping[str, float]) -> None:
    """Save and audit those of `values`, by metric name, that differ from the stored ones."""
    for metric_name, value in values.items():
        if (previous := baseline.thresholds.get(metric_name, "none")) != value:
            baseline.thresholds[metric_name] = value
            baseline.save(update_fields=["thresholds"])
            change = f"{metric_name} threshold: {previous} → {value}"
            record_audit_entry(viewer, "baseline", f"Baseline “{baseline}”: {change}")


def require_thresholds_for_metric(competition: Competition, metric_name: str) -> None:
    """Raise ServiceError if `metric_name` is not active and a threshold baseline has no value for it."""
    if metric_name != competition.active_solution.metric and (
        missing := list_baselines_without_threshold(competition, metric_name)
    ):
        names = format_list([f"“{baseline}”" for baseline in missing], limit=len(missing))
        raise ServiceError(
            "thresholds_required",
            f"A threshold for {competition.active_solution.metric} does not apply to {metric_name}. "
            f"Give new thresholds for {names}, or delete these baselines.",
        )


def delete_unused_thresholds(competition: Competition) -> None:
    """Delete the values for metrics that no version of the answer key uses."""
    metric_names = set(competition.solutions.values_list("metric", flat=True))
    for baseline in list_threshold_baselines(competition):
        if not baseline.thresholds.keys() <= metric_names:
            baseline.thresholds = {
                name: value for name, value in baseline.thresholds.items() if name in metric_names
            }
            baseline.save(update_fields=["thresholds"])


def _require_within_bounds(metric: Metric, value: float) -> None:
    if not metric.is_within_bounds(value):
        raise ServiceError(
            "bad_threshold", f"A threshold for {metric.title} is {metric.describe_bounds()}, not {value:g}."
        )
