"""What the scenarios share: a class, its accounts, and the measurement. Set up Django before importing it."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from http.client import HTTPException
from itertools import count, takewhile
from pathlib import Path

from benchmarks.isolation.client import Client, Response, require_success
from benchmarks.isolation.inputs import InputFiles
from benchmarks.isolation.installation import Installation
from benchmarks.isolation.probe import Probe, Samples
from benchmarks.isolation.report import Expectation, Report
from benchmarks.isolation.resources import MB, monitor_peak_usage
from benchmarks.load.population import PopulatedCourse, create_session, make_predictions, populate_course
from competition.accounts.tokens import create_token

MEASUREMENT_SECONDS = 12
MIN_MEASUREMENT_SECONDS = 2
WARM_UP_SECONDS = 3


@dataclass
class Measurement:
    """The heavy user's side of one measurement, which lasts at least until `ends_at`."""

    ends_at: float
    outcomes: list[str] = field(default_factory=list)

    def iterate_rounds(self) -> Iterator[int]:
        """Yield round indexes until `ends_at`, and at least one. No sample is thus taken after the action."""
        return takewhile(lambda index: index == 0 or time.monotonic() < self.ends_at, count())

    def record[**Arguments](
        self,
        action: str,
        send_request: Callable[Arguments, Response],
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Response | None:
        """Call `send_request`, and count its outcome under `action`. Return None if the connection fails."""
        try:
            response = send_request(*args, **kwargs)
        except (OSError, HTTPException) as error:
            self.outcomes.append(f"{action} {type(error).__name__}")
            return None
        self.outcomes.append(f"{action} {response.outcome}")
        return response

    def record_concurrently(self, action: str, requests: Iterable[Callable[[], Response]]) -> None:
        """Call `record` for all of `requests` at once."""
        request_list = list(requests)
        with ThreadPoolExecutor(len(request_list)) as pool:
            list(pool.map(lambda send_request: self.record(action, send_request), request_list))


class Harness:
    """A class of 500 teams on `installation`. One of its students is the probe."""

    def __init__(self, installation: Installation, inputs: InputFiles, report: Report) -> None:
        self.installation, self.inputs, self.report = installation, inputs, report
        team_count = inputs.scale_count(500, minimum=50)
        self.course = populate_course("class", team_count, submission_count=20 * team_count)
        user = self.course.instructor
        token = create_token(user, "Benchmark")[1]
        self.instructor = Client(installation.site.port, token, create_session(user))
        self.unused_students = iter(self.list_students(self.course))
        self.predictions_path = inputs.get_file("predictions.csv", lambda: [make_predictions(0)])
        self._probe = Probe(next(self.unused_students), self.course.slug, self.predictions_path)
        self._seconds = inputs.scale_count(MEASUREMENT_SECONDS, MIN_MEASUREMENT_SECONDS)
        self._quiet_title = "quiet"
        self._quiet_samples: Samples | None = None

    def list_students(self, course: PopulatedCourse) -> list[Client]:
        credentials = zip(course.tokens, course.session_keys, strict=True)
        return [Client(self.installation.site.port, token, session_key) for token, session_key in credentials]

    def publish_competition(
        self,
        slug: str,
        answer_key_path: Path | None = None,
        data_paths: Iterable[Path] = (),
        **fields: object,
    ) -> None:
        """Add a competition to the class through the API. `fields` override its settings."""
        settings = self.build_settings(slug) | fields
        answer_key_path = answer_key_path or self.predictions_path
        require_success(self.instructor.post_file("competitions/", answer_key_path, "solution", **settings))
        for data_path in data_paths:
            require_success(self.instructor.post_file(f"competitions/{slug}/files/", data_path))
        require_success(self.instructor.send_json("POST", f"competitions/{slug}/publish/"))

    def build_settings(self, slug: str) -> dict[str, object]:
        """Return the required fields of a new competition in the class."""
        names = {"course": self.course.slug, "slug": slug, "title": slug}
        return names | {"metric": "accuracy", "deadline": "2999-01-01T00:00:00Z"}

    @contextmanager
    def measure(
        self, title: str, expectation: Expectation, *, probes_uploads: bool = True
    ) -> Iterator[Measurement]:
        """Run the probe and sample the resources during the block, and add a row to the report."""
        installation = self.installation
        installation.wait_until_idle()
        os.sync()  # The write-back of the set-up's files would delay the server's `fsync` calls.
        quiet_samples = self._quiet_samples = self._quiet_samples or self._measure_quiet_server()
        probe = self._probe if probes_uploads else replace(self._probe, predictions_path=None)
        initial_stored_bytes = installation.get_stored_bytes()
        with (
            monitor_peak_usage(installation.site.process.pid, installation.temporary_directory) as usage,
            probe.collect_samples() as samples,
        ):
            yield (measurement := Measurement(time.monotonic() + self._seconds))
        installation.wait_until_idle()
        usage.stored_mb = (installation.get_stored_bytes() - initial_stored_bytes) / MB
        self.report.add_row(title, expectation, Counter(measurement.outcomes), usage, samples, quiet_samples)

    @contextmanager
    def override_environment(self, quiet_title: str, **variables: str) -> Iterator[None]:
        """Run the block on a site that has the additional `variables`, and its own quiet medians."""
        previous_title, self._quiet_title, self._quiet_samples = self._quiet_title, quiet_title, None
        try:
            with self.installation.override_environment(**variables):
                yield
        finally:
            self._quiet_title, self._quiet_samples = previous_title, None

    def _measure_quiet_server(self) -> Samples:
        for seconds in (WARM_UP_SECONDS, self._seconds):
            with self._probe.collect_samples() as samples:
                time.sleep(seconds)
        self.report.add_quiet_row(self._quiet_title, samples)
        return samples
