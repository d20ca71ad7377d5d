"""Running one training in a child process, under a time and a memory limit. No database is used here."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any, NamedTuple

from django.conf import settings

from competition.baselines.training import child_main
from competition.baselines.training.child_main import (
    ERROR_FILE,
    JOB_FILE,
    PREDICTIONS_FILE,
    PROGRESS_FILE,
    REPORT_FILE,
)
from competition.baselines.training.data_config import get_local_path
from competition.common.child_processes import ProcessMemoryError, ProcessTimeoutError, run_module_with_limits

THREAD_COUNT_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
LIMIT_ADVICE = "Try simpler features or a simpler model, or ask the site's operator to raise"
CANCELLED_MESSAGE = "The training was cancelled."


class TrainingError(Exception):
    """A training failed. The message is shown to the instructor."""


@dataclass(frozen=True)
class TrainingJobSpec:
    """Everything that the child process is given."""

    files: dict[str, str]
    """The storage path of the data file for each role."""
    sample_submission: bytes
    load_arguments: dict[str, Any]
    """The arguments of `load_task` other than files."""
    train_arguments: dict[str, Any]
    """The arguments of `train` other than the task."""


class TrainingOutput(NamedTuple):
    """The result of a successful training."""

    predictions: bytes
    report: dict[str, Any]


class TrainingProcess:
    """The child process of one training.

    One thread calls `run`. Other threads may read `progress` and call `stop`.
    """

    def __init__(self, spec: TrainingJobSpec) -> None:
        self.spec = spec
        self.progress = (0.0, "Starting")
        self._stop_requested = Event()

    def run(self) -> TrainingOutput:
        """Run the training. Raise TrainingError if it fails, exceeds a limit or is stopped."""
        with create_job_directory(self.spec) as job_directory:
            if exit_code := self._run_child(job_directory):
                raise TrainingError(
                    f"The training crashed (exit code {exit_code}). The server's log may give the cause."
                )
            return read_training_output(job_directory)

    def stop(self) -> None:
        """Make `run` kill the child process and raise TrainingError."""
        self._stop_requested.set()

    def _run_child(self, job_directory: Path) -> int:
        try:
            return run_module_with_limits(
                child_main.__name__,
                [str(job_directory)],
                environment=dict.fromkeys(THREAD_COUNT_VARIABLES, str(settings.TRAINING_THREADS)),
                timeout_seconds=settings.TRAINING_SECONDS,
                max_memory_bytes=settings.TRAINING_MEMORY_MB * 2**20,
                on_poll=partial(self._poll_child, job_directory),
            )
        except ProcessTimeoutError:
            raise TrainingError(
                f"The training exceeded the time limit of {settings.TRAINING_SECONDS:,} s. "
                f"{LIMIT_ADVICE} HELDOUT_TRAINING_SECONDS."
            ) from None
        except ProcessMemoryError:
            raise TrainingError(
                f"The training exceeded the memory limit of {settings.TRAINING_MEMORY_MB:,} MB. "
                f"{LIMIT_ADVICE} HELDOUT_TRAINING_MEMORY_MB."
            ) from None

    def _poll_child(self, job_directory: Path) -> None:
        if self._stop_requested.is_set():
            raise TrainingError(CANCELLED_MESSAGE)
        with suppress(OSError):
            self.progress = json.loads((job_directory / PROGRESS_FILE).read_text())


@contextmanager
def create_job_directory(spec: TrainingJobSpec) -> Iterator[Path]:
    """Yield a temporary directory that holds `spec` in the form that `run_training_job` reads."""
    with TemporaryDirectory(prefix="heldout-training-") as directory_name:
        job_directory = Path(directory_name)
        paths = {role: get_local_path(path, job_directory) for role, path in spec.files.items()}
        paths["sample"] = job_directory / "sample.csv"
        paths["sample"].write_bytes(spec.sample_submission)
        job = {
            "load_arguments": {role: str(path) for role, path in paths.items()} | spec.load_arguments,
            "train_arguments": spec.train_arguments | {"threads": settings.TRAINING_THREADS},
        }
        (job_directory / JOB_FILE).write_text(json.dumps(job))
        yield job_directory


def read_training_output(job_directory: Path) -> TrainingOutput:
    """Return what `run_training_job` wrote to `job_directory`. Raise TrainingError if that is an error."""
    if (error_path := job_directory / ERROR_FILE).exists():
        raise TrainingError(json.loads(error_path.read_text()))
    report = json.loads((job_directory / REPORT_FILE).read_text())
    return TrainingOutput((job_directory / PREDICTIONS_FILE).read_bytes(), report)
