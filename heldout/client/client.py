"""The `Client` class: downloading data, submitting predictions and reading the leaderboard."""

import os
import time
from pathlib import Path
from typing import Any
from urllib.parse import quote
from uuid import uuid4

lazy import pandas as pd

from heldout.client.connection import ApiConnection, logger
from heldout.client.credentials import find_credentials
from heldout.client.downloads import download_file
from heldout.client.exceptions import ClientError, Refused
from heldout.client.predictions import serialize_predictions

PENDING_STATUSES = ("queued", "scoring")
# Well under the 60 seconds after which proxies close an idle request.
LONG_POLL_SECONDS = 25
MAX_POLL_DELAY_SECONDS = 2
LEADERBOARD_COLUMNS = ["rank", "team", "score", "entries", "baseline", "submitted_at", "beaten", "move"]
TIMING_NOTES = {
    "late": "This submission was late: it can earn points, but not a rank.",
    "practice": "The results are released, so this submission is for practice and earns no rank or points.",
}


class Client:
    """A student's access to one Heldout server. Each `slug` is a competition's short name.

    `url` and `token` default to HELDOUT_URL and HELDOUT_TOKEN, and then to what `heldout login` saved.
    `progress=False` hides progress bars. Every method raises `Refused` if the server rejects the request,
    and `ClientError` for other failures.
    """

    def __init__(self, url: str | None = None, token: str | None = None, *, progress: bool = True) -> None:
        self.connection = ApiConnection(find_credentials(url, token), show_progress=progress)

    def download(self, slug: str, folder: str | os.PathLike[str] | None = None, *, file: str = "") -> Path:
        """Download the data files, or only the one named `file`, into `folder`, and return its path.

        `folder` defaults to a directory named `slug`. Files that are up to date are skipped.
        """
        available_files = self.files(slug)
        requested_files = [
            data_file for data_file in available_files if not file or data_file["name"] == file
        ]
        if not requested_files:
            names = ", ".join(data_file["name"] for data_file in available_files)
            raise ClientError("not_found", f"There is no file “{file}”. The files are: {names}.")
        output_directory = Path(slug if folder is None else folder).expanduser()
        output_directory.mkdir(parents=True, exist_ok=True)
        for data_file in requested_files:
            download_file(self.connection, _build_path(slug, "files/"), data_file, output_directory)
        return output_directory

    def submit(self, slug: str, predictions: Any, message: str = "") -> float:
        """Submit `predictions` and return the public score.

        `predictions` is a path, a file's bytes, a table with ids, or an array in the order of the sample
        submission.
        """
        submission = self.upload(slug, predictions, message)
        for note in list_submission_notes(submission):
            logger.warning("%s", note)
        return submission["public_score"]

    def upload(self, slug: str, predictions: Any, message: str = "", *, wait: bool = True) -> dict[str, Any]:
        """Like `submit`, but return the whole submission. With `wait=False` it may still be queued."""
        submission = self.connection.post_file(
            _build_path(slug, "submissions/"),
            *self._serialize_predictions(slug, predictions),
            {"description": message},
            # Every retry sends the same key, so it counts once against the daily limit.
            headers={"Idempotency-Key": uuid4().hex},
            params={"wait": LONG_POLL_SECONDS} if wait else {},
        )
        delay_seconds = 0.1
        while wait and submission["status"] in PENDING_STATUSES:
            # A busy server ends a long poll early.
            delay_seconds = min(delay_seconds * 1.5, MAX_POLL_DELAY_SECONDS)
            time.sleep(delay_seconds)
            submission = self._poll_submission(slug, submission["id"])
        if submission["status"] in ("invalid", "failed"):
            raise Refused.from_problems(submission["status"], submission)
        return submission

    def check(self, slug: str, predictions: Any) -> list[str]:
        """Validate `predictions` without submitting them, and return notes on how the file was read."""
        file_name, content = self._serialize_predictions(slug, predictions)
        result = self.connection.post_file(_build_path(slug, "check/"), file_name, content, {})
        if not result["valid"]:
            raise Refused.from_problems("invalid", result)
        return result["notes"]

    def leaderboard(self, slug: str, split: str = "public") -> pd.DataFrame:
        """Return the leaderboard of `split`, best first. Baselines have no rank."""
        frame = pd.DataFrame(self.list_leaderboard_rows(slug, split), columns=LEADERBOARD_COLUMNS)
        frame["submitted_at"] = pd.to_datetime(frame["submitted_at"], format="ISO8601", utc=True)
        return frame.astype({"rank": "Int64", "move": "Int64", "score": float, "baseline": bool})

    def list_leaderboard_rows(self, slug: str, split: str = "public") -> list[dict[str, Any]]:
        """Return the leaderboard of `split` as the API gives it, without importing pandas."""
        return self.connection.list_results(_build_path(slug, "leaderboard/"), split=split)

    def submissions(self, slug: str) -> list[dict[str, Any]]:
        """Return your team's submissions, newest first."""
        return self.connection.list_results(_build_path(slug, "submissions/"), own=True)

    def competition(self, slug: str) -> dict[str, Any]:
        """Return the competition's settings."""
        return self.connection.get_json(_build_path(slug, ""))

    def files(self, slug: str) -> list[dict[str, Any]]:
        """Return the name, size and creation time of each data file."""
        return self.connection.list_results(_build_path(slug, "files/"))

    def quota(self, slug: str) -> dict[str, Any]:
        """Return how many submissions your team has used and has left."""
        return self.connection.get_json(_build_path(slug, "quota/"))

    def me(self) -> dict[str, Any]:
        """Return the account that the token belongs to."""
        return self.connection.get_json("me/")

    def _serialize_predictions(self, slug: str, predictions: Any) -> tuple[str, bytes]:
        def fetch_sample() -> bytes:
            path = _build_path(slug, "files/sample_submission.csv")
            return self.connection.call_with_retries(
                lambda: self.connection.send_request("GET", path).content
            )

        return serialize_predictions(predictions, fetch_sample)

    def _poll_submission(self, slug: str, submission_id: int) -> dict[str, Any]:
        path = _build_path(slug, f"submissions/{submission_id}/")
        try:
            return self.connection.get_json(path, wait=LONG_POLL_SECONDS)
        except ClientError as error:
            advice = f"Submission {submission_id} was received, so do not submit it again."
            raise ClientError("result_unknown", f"{advice} Its result is unknown: {error}") from error


def list_submission_notes(submission: dict[str, Any]) -> list[str]:
    """Return the notes on how the file was read, and a further one for a late or practice submission."""
    timing_note = TIMING_NOTES.get(submission["timing"])
    return [*submission["notes"], *([timing_note] if timing_note else [])]


def _build_path(slug: str, suffix: str) -> str:
    return f"competitions/{quote(slug, safe='')}/{suffix}"
