"""The demo's start-up time, and a student's wait for a score with and without a baseline in training.

    python -m benchmarks.training

The two states alternate in rounds, so that other load on the machine affects both equally.
"""

import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.site import ApiSession, Site, wait_until

ROUND_COUNT = 4
SUBMISSIONS_PER_ROUND = 40
COMPETITION_PATH = "competitions/digits"


def delete_networks(instructor: ApiSession) -> None:
    """Delete the demo's CNN baselines, so that nothing is in training."""
    for slug in ("digits", "sinusoid"):
        for baseline in instructor.get(f"competitions/{slug}/baselines/").json()["results"]:
            if baseline["name"] == "CNN":
                instructor.delete(f"competitions/{slug}/baselines/{baseline['id']}/").raise_for_status()


def measure_waits(student: ApiSession, content: bytes) -> list[float]:
    """Submit `content` for one round, and return the seconds until each score."""
    durations = []
    for _ in range(SUBMISSIONS_PER_ROUND):
        started_at = time.perf_counter()
        response = student.post(f"{COMPETITION_PATH}/submissions/?wait=60", files={"file": content})
        durations.append(time.perf_counter() - started_at)
        assert response.json()["status"] == "scored", response.text
    return durations


def measure_waits_during_training(instructor: ApiSession, student: ApiSession, content: bytes) -> list[float]:
    """Call `measure_waits` while a CNN trains, and then cancel the training."""
    baseline = instructor.post(f"{COMPETITION_PATH}/baselines/", json={"model": "cnn"}).json()
    path = f"{COMPETITION_PATH}/baselines/{baseline['id']}/"
    wait_until(lambda: instructor.get(path).json()["progress"], 300, "the training")
    durations = measure_waits(student, content)
    assert instructor.get(path).json()["status"] == "training"
    instructor.delete(path).raise_for_status()
    return durations


def compare_waits(instructor: ApiSession, student: ApiSession) -> None:
    """Print the median and the 95th percentile of the wait in both states."""
    delete_networks(instructor)
    instructor.patch(f"{COMPETITION_PATH}/", json={"daily_limit": 10_000}).raise_for_status()
    sample = student.get(f"{COMPETITION_PATH}/files/sample_submission.csv").content
    measure_waits(student, sample)  # Warms up the workers.
    idle_waits, busy_waits = [], []
    for _ in range(ROUND_COUNT):
        time.sleep(2)  # A cancelled training is killed within a second.
        idle_waits += measure_waits(student, sample)
        busy_waits += measure_waits_during_training(instructor, student, sample)
    for name, index in (("median", 9), ("95th percentile", 18)):
        idle_ms, busy_ms = (
            statistics.quantiles(waits, n=20)[index] * 1000 for waits in (idle_waits, busy_waits)
        )
        times = f"{idle_ms:.0f} ms idle, {busy_ms:.0f} ms training"
        print(f"Upload to score, {name}: {times}, {busy_ms / idle_ms:.2f}×")


def main() -> None:
    with TemporaryDirectory() as directory:
        started_at = time.perf_counter()
        with Site(Path(directory), "--demo") as site:
            print(f"The demo responded after {time.perf_counter() - started_at:.1f} s.")
            compare_waits(*site.create_api_sessions("instructor@example.edu", "student1@example.edu"))


if __name__ == "__main__":
    main()
