"""The health status in Prometheus's text format. No metric names a person, a course or a competition."""

from collections.abc import Iterator, Mapping

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from heldout.ops.health import HealthStatus


class HealthCollector(Collector):
    """Read a new `HealthStatus` for each scrape."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        health = HealthStatus()
        queue_depths = {lane.name: lane.queue_depth for lane in health.lanes}
        worker_counts = {lane.name: len(lane.workers) for lane in health.lanes}
        labelled_gauges: list[tuple[str, str, str, Mapping[str, float]]] = [
            ("queue_depth", "Evaluations that are queued or being scored.", "lane", queue_depths),
            ("live_workers", "Worker processes with a recent heartbeat.", "lane", worker_counts),
            ("recent_results", "Recently finished submissions.", "status", health.recent_status_counts),
            ("recent_wait_seconds", "Recent times from receipt to result.", "statistic", health.recent_waits),
        ]
        for name, description, label, values in labelled_gauges:
            gauge = GaugeMetricFamily(f"heldout_{name}", description, labels=[label])
            for label_value, sample in values.items():
                gauge.add_metric([label_value], sample)
            yield gauge
        for name, description, value in [
            ("oldest_wait_seconds", "Age of the oldest pending submission.", health.oldest_wait_seconds),
            ("disk_free_bytes", "Disk space available for files.", health.free_bytes),
            ("redis_up", "Whether Redis responds.", health.is_redis_up),
        ]:
            if value is not None:
                yield GaugeMetricFamily(f"heldout_{name}", description, value)


def render_metrics() -> bytes:
    """Return the response body of /metrics."""
    registry = CollectorRegistry()
    registry.register(HealthCollector())
    return generate_latest(registry)
