"""The load scenarios. Set up Django on the server's database before importing this module."""

import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from threading import Event

import requests

from benchmarks.load.population import PASSWORD, PopulatedCourse, make_predictions, populate_course
from benchmarks.load.probe import probe_response_times
from benchmarks.load.traffic import Throughput, get_cpu_seconds, run_wrk
from competition.common.permissions import get_competition_viewer
from competition.leaderboard.ranking import Split
from competition.leaderboard.selectors import Leaderboard
from competition.leaderboard.visibility import get_score_visibility
from competition.models import Evaluation, User
from tests.support.site import ApiSession, Site, wait_until

PREDICTIONS = make_predictions(99)
LARGE_ROW_COUNT = 2_000_000


@dataclass(frozen=True)
class Burst:
    """The duration of a burst of requests, and the response times of the leaderboard during it."""

    seconds: float
    leaderboard_seconds: list[float]

    def get_leaderboard_wait_seconds(self, percentile: int) -> float:
        return statistics.quantiles(self.leaderboard_seconds, n=100, method="inclusive")[percentile - 1]


@dataclass(frozen=True)
class LoadScenarios:
    """Measurements of `course` on `site`. Each throughput measurement lasts `seconds`."""

    site: Site
    pids: list[int]
    """The roots of the process trees whose CPU time is counted."""
    course: PopulatedCourse
    seconds: int

    def measure_leaderboard_api(self) -> Throughput:
        return self._measure_api("leaderboard/")

    def measure_leaderboard_api_during_scoring(self) -> Throughput:
        with self._submit_ten_per_second():
            return self.measure_leaderboard_api()

    def measure_leaderboard_page(self) -> Throughput:
        url = f"{self.site.url}/c/{self.course.slug}/leaderboard/"
        cookies = [f"sessionid={session_key}" for session_key in self.course.session_keys]
        return run_wrk(url, self.pids, self.seconds, "Cookie", cookies)

    def measure_submissions(self) -> tuple[Throughput, Throughput]:
        """Return the throughput of accepting submissions, and that until the last one is scored."""
        started_at, cpu_seconds_before = time.monotonic(), get_cpu_seconds(self.pids)
        accepted = self._measure_api("submissions/", PREDICTIONS)
        wait_until(lambda: not Evaluation.objects.pending().exists())
        cpu_seconds = get_cpu_seconds(self.pids) - cpu_seconds_before
        return accepted, replace(accepted, seconds=time.monotonic() - started_at, cpu_seconds=cpu_seconds)

    def measure_score_latency_ms(self, run_count: int = 60) -> float:
        """Return the median time from upload to score, over one persistent connection."""
        return measure_median_ms(partial(self._post_and_wait, self._open_session(0), PREDICTIONS), run_count)

    def measure_score_latency_during_large_submissions_ms(self) -> float:
        """Return the same while a student of another course keeps submitting `LARGE_ROW_COUNT` rows."""
        course = populate_course("heavy", team_count=1, submission_count=1, row_count=LARGE_ROW_COUNT)
        large_scenarios, content = replace(self, course=course), make_predictions(1, LARGE_ROW_COUNT)
        stop_event = Event()

        def submit_until_stopped() -> None:
            while not stop_event.is_set():
                large_scenarios.submit_and_wait(0, content)

        with ThreadPoolExecutor(1) as pool:
            future = pool.submit(submit_until_stopped)
            try:
                return self.measure_score_latency_ms(run_count=200)
            finally:
                stop_event.set()
                future.result()

    def measure_burst(self, action: Callable[[int], None]) -> Burst:
        """Call `action` with every active student's index at once, while others read the leaderboard."""
        student_count = len(self.course.tokens)
        url = f"{self.site.url}/api/v1/competitions/{self.course.slug}/leaderboard/"
        with (
            probe_response_times(url, self.course.reader_tokens) as leaderboard_seconds,
            ThreadPoolExecutor(student_count) as pool,
        ):
            started_at = time.monotonic()
            list(pool.map(action, range(student_count)))
            burst_seconds = time.monotonic() - started_at
        return Burst(burst_seconds, leaderboard_seconds)

    def submit_and_wait(self, student_index: int, content: bytes = PREDICTIONS) -> None:
        """Submit `content` over a new connection, and wait for its score."""
        self._post_and_wait(self._open_session(student_index), content)

    def sign_in(self, student_index: int) -> None:
        """Sign in with a password, as a browser does."""
        url = f"{self.site.url}/accounts/login/"
        with requests.Session() as browser:
            form = {"login": f"student{student_index}@{self.course.slug}.example.edu", "password": PASSWORD}
            form["csrfmiddlewaretoken"] = browser.get(url, timeout=120).cookies["csrftoken"]
            if "Sign out" not in browser.post(url, form, timeout=120).text:
                raise RuntimeError(f"{form['login']} could not sign in")

    def _measure_api(self, path: str, file_content: bytes | None = None) -> Throughput:
        url = f"{self.site.url}/api/v1/competitions/{self.course.slug}/{path}"
        header_values = [f"Bearer {token}" for token in self.course.tokens]
        return run_wrk(url, self.pids, self.seconds, "Authorization", header_values, file_content)

    def _open_session(self, student_index: int) -> ApiSession:
        return ApiSession(self.site.url, self.course.tokens[student_index])

    def _post_and_wait(self, session: ApiSession, content: bytes) -> None:
        response = session.post(
            f"competitions/{self.course.slug}/submissions/?wait=60", files={"file": content}
        )
        if response.json().get("status") != "scored":
            raise RuntimeError(f"A submission was not scored: {response.text}")

    @contextmanager
    def _submit_ten_per_second(self) -> Iterator[None]:
        stop_event = Event()

        def post_submission(student_index: int) -> None:
            path = f"competitions/{self.course.slug}/submissions/"
            self._open_session(student_index).post(path, files={"file": PREDICTIONS}).raise_for_status()

        def schedule_submissions() -> None:
            futures, started_at = [], time.monotonic()
            while not stop_event.wait(started_at + len(futures) / 10 - time.monotonic()):
                futures.append(pool.submit(post_submission, len(futures) % len(self.course.tokens)))
            for future in futures:
                future.result()

        with ThreadPoolExecutor(12) as pool:
            scheduler = pool.submit(schedule_submissions)
            try:
                yield
            finally:
                stop_event.set()
                scheduler.result()


def measure_leaderboard_build_ms(slug: str) -> float:
    """Return the median time to build a student's public leaderboard from the database, with no cache."""
    viewer = get_competition_viewer(User.objects.get(email=f"student0@{slug}.example.edu"), slug)
    return measure_median_ms(
        lambda: Leaderboard(viewer.competition, Split.PUBLIC, get_score_visibility(viewer)).rows, 9
    )


def measure_median_ms(action: Callable[[], object], run_count: int) -> float:
    """Return the median wall-clock time of `run_count` calls of `action`."""
    durations = []
    for _ in range(run_count):
        started_at = time.perf_counter()
        action()
        durations.append(time.perf_counter() - started_at)
    return 1000 * statistics.median(durations)
