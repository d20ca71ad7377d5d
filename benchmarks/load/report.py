"""The named scenarios of the load benchmark, each printed beside its aim."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from benchmarks.load.traffic import Throughput, get_memory_mb, measure_bare_view
lazy from benchmarks.load.population import populate_course
lazy from benchmarks.load.scenarios import LoadScenarios, measure_leaderboard_build_ms

DEFAULT_MODE, FULL_STACK_MODE = MODES = ("default", "full-stack")
# The aim for each throughput is that of the bare view divided by this number.
LEADERBOARD_API_AIMS = {DEFAULT_MODE: 3.3, FULL_STACK_MODE: 4.5}
SCORED_SUBMISSION_AIMS = {DEFAULT_MODE: 18, FULL_STACK_MODE: 24}
MAX_BURST_WAIT_FRACTION = 0.1


@dataclass
class LoadReport:
    """Runs `scenarios` on a site in `mode`, and prints the results."""

    scenarios: LoadScenarios
    mode: str

    @cached_property
    def bare_throughput(self) -> Throughput:
        throughput = measure_bare_view(self.scenarios.seconds)
        unit = f"a second, {throughput.cpu_ms_per_request:.2f} ms CPU"
        print_result("bare view", throughput.requests_per_second, unit)
        return throughput

    def print_memory(self, name: str) -> None:
        print_result(name, get_memory_mb([self.scenarios.site.process.pid]), "MB")

    def print_standings(self) -> None:
        print_result("standings rebuilt, 500 teams", measure_leaderboard_build_ms("class"), "ms", "20 ms")

    def print_leaderboard_api(self) -> None:
        aim = LEADERBOARD_API_AIMS[self.mode]
        self._print_throughput("leaderboard API, 500 rows", self.scenarios.measure_leaderboard_api(), aim)

    def print_idle_connections(self) -> None:
        with self.scenarios.site.open_idle_connections(600):
            throughput = self.scenarios.measure_leaderboard_api()
        self._print_throughput("leaderboard API, 600 idle connections", throughput)

    def print_leaderboard_page(self) -> None:
        self._print_throughput("leaderboard page", self.scenarios.measure_leaderboard_page(), 12)

    def print_score_latency(self) -> None:
        print_result("upload to score, median", self.scenarios.measure_score_latency_ms(), "ms", "50 ms")

    def print_leaderboard_during_scoring(self) -> None:
        throughput = self.scenarios.measure_leaderboard_api_during_scoring()
        self._print_throughput("leaderboard API, ten scores a second", throughput, 16)

    def print_uploads(self) -> None:
        replace(self.scenarios, seconds=1).measure_submissions()  # Warms up the workers.
        accepted, scored = self.scenarios.measure_submissions()
        self._print_throughput("submissions accepted", accepted)
        self._print_throughput("submissions accepted and scored", scored, SCORED_SUBMISSION_AIMS[self.mode])

    def print_upload_burst(self) -> None:
        self._print_burst("300 submit and wait at once", self.scenarios.submit_and_wait)

    def print_sign_in_burst(self) -> None:
        self._print_burst("300 sign in at once", self.scenarios.sign_in)

    def print_large_submissions(self) -> None:
        latency_ms = self.scenarios.measure_score_latency_during_large_submissions_ms()
        print_result("upload to score, during large submissions", latency_ms, "ms")

    def print_large_standings(self) -> None:
        populate_course("large", team_count=5000, submission_count=200_000)
        print_result("standings rebuilt, 5,000 teams", measure_leaderboard_build_ms("large"), "ms", "250 ms")

    def _print_throughput(self, name: str, throughput: Throughput, aim: float | None = None) -> None:
        ratio = self.bare_throughput.requests_per_second / throughput.requests_per_second
        cpu_ratio = throughput.cpu_ms_per_request / self.bare_throughput.cpu_ms_per_request
        unit = (
            f"a second, 1/{ratio:.1f} of bare; {throughput.cpu_ms_per_request:.2f} ms CPU, {cpu_ratio:.1f}x"
        )
        print_result(name, throughput.requests_per_second, unit, f"1/{aim}" if aim else "")

    def _print_burst(self, name: str, action: Callable[[int], None]) -> None:
        burst = self.scenarios.measure_burst(action)
        print_result(name, burst.seconds, "s")
        for label, percentile, aim in [("median", 50, ""), ("95th percentile", 95, MAX_BURST_WAIT_FRACTION)]:
            wait_seconds = burst.get_leaderboard_wait_seconds(percentile)
            unit = f"ms, {wait_seconds / burst.seconds:.2f} of the burst"
            print_result(f"  leaderboard meanwhile, {label}", 1000 * wait_seconds, unit, str(aim))


SCENARIOS: dict[str, Callable[[LoadReport], None]] = {
    "standings": LoadReport.print_standings,
    "leaderboard-api": LoadReport.print_leaderboard_api,
    "idle-connections": LoadReport.print_idle_connections,
    "leaderboard-page": LoadReport.print_leaderboard_page,
    "score-latency": LoadReport.print_score_latency,
    "leaderboard-during-scoring": LoadReport.print_leaderboard_during_scoring,
    "uploads": LoadReport.print_uploads,
    "upload-burst": LoadReport.print_upload_burst,
    "sign-in-burst": LoadReport.print_sign_in_burst,
    "memory": lambda report: report.print_memory("memory, after the load"),
    "large-submissions": LoadReport.print_large_submissions,
    "large-standings": LoadReport.print_large_standings,
}


def print_result(name: str, value: float, unit: str, aim: str = "") -> None:
    """Print one line of the results."""
    print(f"{name:<44}{value:>7.1f} {unit}{f' (aim: {aim})' if aim else ''}", flush=True)
