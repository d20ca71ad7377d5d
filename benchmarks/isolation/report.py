"""What each measurement must show, and the Markdown table of the results."""

import statistics
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict, dataclass, field

from benchmarks.isolation.probe import Samples
from benchmarks.isolation.resources import Usage
from benchmarks.support import print_table_row

MAX_LATENCY_RATIO = 10
AT_LEAST_ONE = None
COLUMNS = (
    "scenario",
    "upload, p95",
    "read, p95",
    "samples",
    "errors",
    "memory, MB",
    "temporary, MB",
    "stored, MB",
    "the heavy user received",
)


@dataclass(frozen=True)
class Expectation:
    """What the heavy user must receive, and the bounds of `Usage`. Any other outcome is a failure."""

    required: Mapping[str, int | None]
    """The exact count of each outcome, or `AT_LEAST_ONE`."""
    optional: Collection[str] = ()
    memory_mb: float = 300
    temporary_mb: float = 10
    stored_mb: float = 20

    def find_failures(self, outcomes: Counter[str], usage: Usage) -> Iterator[str]:
        for outcome, expected_count in self.required.items():
            if not outcomes[outcome] or expected_count not in (AT_LEAST_ONE, outcomes[outcome]):
                yield f"{outcomes[outcome]} × “{outcome}”, expected {expected_count or 'at least 1'}"
        for outcome in sorted(outcomes.keys() - {*self.required, *self.optional}):
            yield f"{outcomes[outcome]} × “{outcome}”, expected 0"
        for name, size_mb in asdict(usage).items():
            if size_mb > (limit_mb := getattr(self, name)):
                yield f"{name} is {size_mb:,.0f}, expected at most {limit_mb:,.0f}"


@dataclass
class Report:
    """Prints a row for each measurement, and collects the failures."""

    failures: list[str] = field(default_factory=list)

    def print_header(self) -> None:
        print_table_row(*COLUMNS)
        print_table_row(*["---"] * len(COLUMNS))

    def add_quiet_row(self, title: str, quiet: Samples) -> None:
        """Print the samples whose medians the following rows are compared with."""
        upload_ms, read_ms = (1000 * statistics.median(d) for d in (quiet.upload_seconds, quiet.read_seconds))
        title = f"{title}: medians of {upload_ms:.1f} ms and {read_ms:.1f} ms"
        self._print_row(title, *self._check_samples(title, quiet, quiet))

    def add_row(
        self,
        title: str,
        expectation: Expectation,
        outcomes: Counter[str],
        usage: Usage,
        samples: Samples,
        quiet: Samples,
    ) -> None:
        """Print a measurement, and record its failures."""
        self.failures += [f"{title}: {failure}" for failure in expectation.find_failures(outcomes, usage)]
        usage_cells = [f"{round(size_mb):,}" for size_mb in asdict(usage).values()]
        sample_cells = self._check_samples(title, samples, quiet)
        self._print_row(title, *sample_cells, *usage_cells, _format_counts(outcomes))

    def add_unmeasured_row(self, title: str, result: str) -> None:
        self._print_row(title, *[""] * (len(COLUMNS) - 2), result)

    def print_failures(self) -> None:
        print("\nFailed:" if self.failures else "\nEvery scenario met its aims.", flush=True)
        for failure in self.failures:
            print(f"- {failure}", flush=True)

    def _check_samples(self, title: str, samples: Samples, quiet: Samples) -> list[str]:
        """Record the failures of `samples`, and return their cells."""
        if samples.errors:
            self.failures.append(f"{title}: the other student received {_format_counts(samples.errors)}")
        return [
            self._check_latency(f"{title}: uploads", samples.upload_seconds, quiet.upload_seconds),
            self._check_latency(f"{title}: reads", samples.read_seconds, quiet.read_seconds),
            f"{len(samples.upload_seconds)} + {len(samples.read_seconds)}",
            _format_counts(samples.errors) or "0",
        ]

    def _check_latency(self, subject: str, durations: list[float], quiet_durations: list[float]) -> str:
        if not durations:
            return ""
        p95_seconds = statistics.quantiles(durations, n=20, method="inclusive")[-1]
        if (ratio := p95_seconds / statistics.median(quiet_durations)) > MAX_LATENCY_RATIO:
            self.failures.append(f"{subject} took {ratio:.1f}×, expected at most {MAX_LATENCY_RATIO}×")
        return f"{ratio:.1f}× ({1000 * p95_seconds:,.0f} ms)"

    def _print_row(self, *cells: str) -> None:
        print_table_row(*cells, *[""] * (len(COLUMNS) - len(cells)))


def _format_counts(outcomes: Counter[str]) -> str:
    return ", ".join(f"{count:,} × {outcome}" for outcome, count in sorted(outcomes.items()))
