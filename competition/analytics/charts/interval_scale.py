"""The horizontal scale on which the uncertainty page draws score intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

from competition.analytics.charts.builders import make_inlier_filter
from competition.analytics.uncertainty import TeamInterval
from mlcore.metrics import Metric


@dataclass(frozen=True)
class IntervalScale:
    """Maps the scores from `low` to `high` onto the width of a table cell."""

    low: float
    high: float

    @classmethod
    def from_intervals(cls, intervals: Sequence[TeamInterval], metric: Metric) -> IntervalScale:
        """Return the smallest scale that covers all `intervals` except outliers."""
        if not intervals:
            return cls(0, 0)
        is_inlier = make_inlier_filter([interval.score for interval in intervals], metric)
        inliers = [interval for interval in intervals if is_inlier(interval.score)]
        return cls(min(interval.low for interval in inliers), max(interval.high for interval in inliers))

    def format_position(self, score: float) -> str:
        """Return the position of `score` as a percentage. An outlier is clamped to just outside the cell."""
        fraction = (score - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return f"{2 + 96 * min(max(fraction, -0.1), 1.1):.1f}%"
