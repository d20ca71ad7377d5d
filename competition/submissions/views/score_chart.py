"""The Submit page's chart of a team's scores and the baselines."""

from typing import Any

from competition.baselines.selectors import BaselineProgress
from competition.submissions.selectors import SubmissionResult


def build_score_chart(
    results: list[SubmissionResult], baselines: list[BaselineProgress]
) -> dict[str, Any] | None:
    """Return a Chart.js configuration for `results`, given newest first, or None with under two scores."""
    scored = [result for result in reversed(results) if result.public_score is not None and not result.voided]
    if len(scored) < 2:
        return None
    series = {
        "Public": [result.public_score for result in scored],
        "Private": [result.private_score for result in scored if result.private_score is not None],
    }
    datasets: list[dict[str, Any]] = [{"label": name, "data": data} for name, data in series.items() if data]
    dashed_style = {"borderDash": [5, 4], "borderWidth": 1, "pointRadius": 0}
    datasets += [
        {"label": baseline.name, "data": [baseline.public_score] * len(scored), **dashed_style}
        for baseline in baselines
    ]
    return {
        "type": "line",
        "data": {"labels": list(range(1, len(scored) + 1)), "datasets": datasets},
        "options": {"scales": {"x": {"title": {"display": True, "text": "Scored submission"}}}},
    }
