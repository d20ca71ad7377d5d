"""The response time of every read-only route, for 300 students and for 3,000.

python -m benchmarks.load.routes
"""

import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import requests
lazy from django.urls import reverse

from heldout.environment import set_up_django
from tests.support.site import Site
lazy from benchmarks.load.population import create_session, populate_course
lazy from competition.accounts.tokens import create_token
lazy from competition.models import Submission
lazy from tests.support.routes import SERVED_ROUTES

STUDENT_COUNTS = (300, 3000)
TEAM_SIZE = 4
SUBMISSIONS_PER_TEAM = 20


def measure_request_ms(url: str, token: str, session_key: str) -> float | None:
    """Return the response time of a GET request, or None if its status is not 200."""
    started_at = time.perf_counter()
    headers = {"Authorization": f"Bearer {token}", "Cookie": f"sessionid={session_key}"}
    response = requests.get(url, headers=headers, allow_redirects=False, timeout=120)
    return 1000 * (time.perf_counter() - started_at) if response.status_code == 200 else None


def measure_routes(site: Site, student_count: int) -> dict[str, tuple[float, float]]:
    """Return the milliseconds of each route's first request and of the faster of two repeats.

    A student sends the requests if the route allows it, and otherwise the instructor.
    """
    team_count = student_count // TEAM_SIZE
    course = populate_course(
        f"class-{student_count}", team_count, team_count * SUBMISSIONS_PER_TEAM, TEAM_SIZE
    )
    submission = Submission.objects.filter(competition__slug=course.slug).earliest("pk")
    arguments = {
        "course": course.slug,
        "slug": course.slug,
        "submission_id": submission.pk,
        "team_id": submission.team_id,
    }
    student_credentials = course.tokens[0], course.session_keys[0]
    instructor_credentials = (
        create_token(course.instructor, "Benchmark")[1],
        create_session(course.instructor),
    )
    durations = {}
    for name, (_, parameters) in SERVED_ROUTES.items():
        if not set(parameters) <= set(arguments):
            continue
        url = site.url + reverse(name, kwargs={parameter: arguments[parameter] for parameter in parameters})
        for credentials in (student_credentials, instructor_credentials):
            if first_ms := measure_request_ms(url, *credentials):
                repeat_ms = min(measure_request_ms(url, *credentials) or first_ms for _ in range(2))
                durations[name] = first_ms, repeat_ms
                break
    return durations


def main() -> None:
    with TemporaryDirectory() as directory, Site(Path(directory), HELDOUT_WEB_PROCESSES="1") as site:
        os.environ.update(site.environment)
        set_up_django()
        small, large = (measure_routes(site, student_count) for student_count in STUDENT_COUNTS)
    print(f"{'ms, first and repeated':<36}{STUDENT_COUNTS[0]:>16}{STUDENT_COUNTS[1]:>16}")
    for name in sorted(large, key=lambda name: large[name], reverse=True):
        print(f"{name:<36}" + "".join(f"{duration:>8.0f}" for duration in (*small[name], *large[name])))


if __name__ == "__main__":
    main()
