"""The demo teams' submissions, each predicted by a model that is fitted here."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from competition.models import User
from heldout.demo.competitions import DemoCompetition
from heldout.demo.student_models import select_model_sequence
from mlcore.baselines import submission_csv
from mlcore.datasets import Task
from mlcore.features import TableEncoder

# Each model is fitted on a random subset, so teams with the same hyperparameters still differ.
TRAINING_FRACTION = 0.9
# This keeps every team within the daily submission limit.
MIN_SUBMISSION_INTERVAL = timedelta(hours=8)


@dataclass(frozen=True)
class SimulatedSubmission:
    """A file that `user` submits at `received_at`."""

    received_at: datetime
    user: User
    description: str
    content: bytes
    file_name: str = "submission.csv"


def simulate_submissions(
    demo: DemoCompetition,
    task: Task,
    teams: list[list[User]],
    period: tuple[datetime, datetime],
    rng: np.random.Generator,
) -> list[SimulatedSubmission]:
    """Return the submissions of `teams` during `period`, oldest first.

    The first team, which the demo's student is in, also submits one truncated file.
    """
    task, (start, end) = _convert_to_matrices(task), period
    submissions: list[SimulatedSubmission] = []
    skills = [0.8, *rng.permutation(np.linspace(0.4, 1, len(teams) - 1))]
    for members, skill in zip(teams, skills, strict=True):
        count = 6 if members is teams[0] else int(rng.integers(3, 8))
        # This distribution concentrates submissions near the deadline.
        fractions = np.sort(rng.beta(1.6, 0.8, count))
        slack = end - start - count * MIN_SUBMISSION_INTERVAL
        samplers = select_model_sequence(demo.model_samplers, count, skill)
        for index, (sample_model, fraction) in enumerate(zip(samplers, fractions, strict=True)):
            description, model = sample_model(rng)
            training_mask = rng.random(len(task.y)) < TRAINING_FRACTION
            model.fit(task.X[training_mask], task.y[training_mask])
            content = submission_csv(model, task, metric=demo.scoring.metric)
            received_at = start + fraction * slack + index * MIN_SUBMISSION_INTERVAL
            user = members[rng.integers(len(members))]
            submissions.append(SimulatedSubmission(received_at, user, description, content))
    submissions.append(_truncate_submission(submissions[1], after=submissions[0].received_at))
    if demo.has_copied_submission:
        source_team, copying_team = teams[np.argmax(skills)], teams[np.argmin(skills)]
        originals = [submission for submission in submissions if submission.user in source_team]
        submissions.append(_copy_submission(originals[-1], copying_team[0], before=end))
    return sorted(submissions, key=lambda submission: submission.received_at)


def _truncate_submission(original: SimulatedSubmission, after: datetime) -> SimulatedSubmission:
    """Return the first half of `original`, received shortly before it and later than `after`."""
    lines = original.content.splitlines(keepends=True)
    received_at = original.received_at - (original.received_at - after) / 100
    return replace(original, received_at=received_at, content=b"".join(lines[: len(lines) // 2]))


def _copy_submission(original: SimulatedSubmission, copier: User, before: datetime) -> SimulatedSubmission:
    """Return `original` with its rows reversed, submitted by `copier`, for copy detection to find."""
    header, *rows = original.content.splitlines(keepends=True)
    return SimulatedSubmission(
        original.received_at + (before - original.received_at) / 2,
        copier,
        "A simulated copy of another team's file",
        b"".join([header, *reversed(rows)]),
        "simulated-copy.csv",
    )


def _convert_to_matrices(task: Task) -> Task:
    if isinstance(task.X, pd.DataFrame):
        encoder = TableEncoder().fit(task.X)
        return replace(task, X=encoder.transform(task.X), X_test=encoder.transform(task.X_test))
    X, X_test = (np.reshape(samples, (len(samples), -1)).astype(float) for samples in (task.X, task.X_test))
    return replace(task, X=X, X_test=X_test)
