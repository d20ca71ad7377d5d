"""A class that submits as fast as it can and, like the client, retries requests that get no response."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd
import requests

from tests.support.api_journey import ClassificationTask, assert_json, format_time_from_now, open_competition
from tests.support.metric_plugin import make_constant_predictions, open_fragile_competition
from tests.support.site import ApiSession, wait_until

ROW_COUNT = 1000
SENDER_COUNT = 8
TEAM_NAME = "Racers"
TEAM_SIZE = 4
TOTAL_LIMIT = 30
RETRY_TIMEOUT_SECONDS = 90
# Without throttling, a fast machine would use up every student's submissions during a long fault.
THROTTLE_SECONDS = 1.5


class AcknowledgedSubmission(NamedTuple):
    id: int
    sender: ApiSession
    content: str
    is_valid: bool


class SubmissionTraffic:
    """Concurrent submissions to a new competition on `site`.

    One in five comes from a team of four that races past `TOTAL_LIMIT`. One in twenty is invalid.
    """

    def __init__(self, site, student_count):
        labels = np.random.default_rng(0).integers(2, size=ROW_COUNT)
        usage = np.where(np.arange(ROW_COUNT) % 10 < 3, "Public", "Private")
        self.answer_key = pd.DataFrame({"Id": range(ROW_COUNT), "Label": labels, "Usage": usage})
        task = ClassificationTask({}, self.answer_key, labels)
        slug, self.instructor, students = open_competition(
            site, task, student_count, daily_limit=1000, total_limit=TOTAL_LIMIT
        )
        self.path = f"competitions/{slug}/"
        fragile_slug = open_fragile_competition(self.instructor, slug, format_time_from_now(days=7))
        self._fragile_path = f"competitions/{fragile_slug}/"
        self.team_members, self.solo_students = students[:TEAM_SIZE], students[TEAM_SIZE:]
        team = assert_json(self.team_members[0].post(f"{self.path}teams/", json={"name": TEAM_NAME}), 201)
        for member in self.team_members[1:]:
            assert_json(member.post(f"{self.path}teams/join/", json={"code": team["join_code"]}))

        self.acknowledged = {}
        """By idempotency key."""
        self.expected_fragile_statuses = {}
        """The final status of each submission to the fragile competition, by its id."""
        self._sequence_numbers = count()
        self.reset_statistics()

    def reset_statistics(self):
        self.response_counts = Counter()
        self.max_response_seconds = 0.0

    @contextmanager
    def run_senders(self, min_count):
        """Submit at full speed until `min_count` more are acknowledged, then slowly until the block exits."""
        target_count, stop_event = len(self.acknowledged) + min_count, threading.Event()

        def submit_until_stopped():
            while not stop_event.is_set():
                self._submit_next()
                if len(self.acknowledged) >= target_count:
                    stop_event.wait(THROTTLE_SECONDS)

        with ThreadPoolExecutor(SENDER_COUNT) as pool:
            futures = [pool.submit(submit_until_stopped) for _ in range(SENDER_COUNT)]
            try:
                self.wait_for_acknowledgements(SENDER_COUNT)
                yield
                self.wait_for_acknowledgements(target_count - len(self.acknowledged))
            finally:
                stop_event.set()
                for future in futures:
                    future.result()

    def wait_for_acknowledgements(self, additional_count):
        target_count = len(self.acknowledged) + additional_count
        wait_until(lambda: len(self.acknowledged) >= target_count, description="acknowledgements")

    def submit_with_retries(self, sender, idempotency_key, content, competition_path=None):
        """Return the submission's id, or None if the team has reached its limit."""
        deadline = time.monotonic() + RETRY_TIMEOUT_SECONDS
        while (started_at := time.monotonic()) < deadline:
            try:
                response = sender.post(
                    f"{competition_path or self.path}submissions/",
                    data={"description": idempotency_key},
                    files={"file": content},
                    headers={"Idempotency-Key": idempotency_key, "Connection": "close"},
                )
            except requests.RequestException:
                self.response_counts["none"] += 1
            else:
                self.response_counts[response.status_code] += 1
                self.max_response_seconds = max(self.max_response_seconds, time.monotonic() - started_at)
                if response.status_code < 500:
                    return None if response.status_code == 429 else assert_json(response, 201)["id"]
            time.sleep(0.25)
        raise TimeoutError(f"Submission {idempotency_key} was not acknowledged: {self.response_counts}")

    def submit_fragile(self, prediction, expected_status):
        """Submit the constant `prediction` to the competition whose metric misbehaves on some values."""
        key, content = f"fragile-{len(self.expected_fragile_statuses)}", make_constant_predictions(prediction)
        # Each comes from another student, because one student occupies at most one worker.
        sender = self.solo_students[len(self.expected_fragile_statuses)]
        submission_id = self.submit_with_retries(sender, key, content, self._fragile_path)
        self.expected_fragile_statuses[submission_id] = expected_status

    def _submit_next(self):
        number = next(self._sequence_numbers)
        rng = np.random.default_rng(number)
        senders = self.solo_students if number % 5 else self.team_members
        sender, is_valid = senders[rng.integers(len(senders))], number % 20 != 7
        labels = self.answer_key["Label"].to_numpy() ^ (rng.random(ROW_COUNT) < rng.uniform(0.1, 0.4))
        rows = list(enumerate(labels.tolist()))[0 if is_valid else 10 :]
        content = "Id,Label\n" + "".join(f"{row_id},{label}\n" for row_id, label in rows)
        if submission_id := self.submit_with_retries(sender, key := f"submission-{number}", content):
            self.acknowledged[key] = AcknowledgedSubmission(submission_id, sender, content, is_valid)
