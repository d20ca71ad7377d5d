"""The entry point of a training's child process: `python -m MODULE PARENT_PID JOB_DIRECTORY`.

It reads its job from the directory and writes its results there. It has no access to Django, the database
or the answer key.
"""

import json
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from competition.common.child_processes import bind_to_parent, lower_process_priority

JOB_FILE = "job.json"
PROGRESS_FILE = "progress.json"
ERROR_FILE = "error.json"
REPORT_FILE = "report.json"
PREDICTIONS_FILE = "predictions.csv"


def run_training_job(job_directory: Path) -> None:
    """Train the model that `JOB_FILE` describes, and write `PREDICTIONS_FILE` and `REPORT_FILE`.

    If the data is invalid or the model does not suit it, write the message to `ERROR_FILE` instead.
    """

    def write_progress(fraction: float, message: str) -> None:
        temporary_path = job_directory / f"{PROGRESS_FILE}.tmp"
        temporary_path.write_text(json.dumps([float(fraction), message]))
        with suppress(PermissionError):  # Windows cannot replace a file that is being read.
            temporary_path.replace(job_directory / PROGRESS_FILE)

    write_progress(0, "Reading the data")
    # Imported here, so that the libraries' threads start at low priority, and never in a web process.
    from mlcore import InvalidFile
    from mlcore.baselines import Unsuitable, train
    from mlcore.datasets import load_task

    job = json.loads((job_directory / JOB_FILE).read_text())
    try:
        task = load_task(**job["load_arguments"])
        trained = train(task=task, progress=write_progress, **job["train_arguments"])
    except (InvalidFile, Unsuitable) as error:
        (job_directory / ERROR_FILE).write_text(json.dumps(str(error)))
        return
    (job_directory / PREDICTIONS_FILE).write_bytes(trained.submission_csv())
    (job_directory / REPORT_FILE).write_text(json.dumps(trained.report.as_dict()))


def main(parent_pid: int, job_directory: Path) -> None:
    """Run the job at low priority. If the parent ends first, delete `job_directory` and exit."""
    lower_process_priority()
    bind_to_parent(parent_pid, clean_up=lambda: shutil.rmtree(job_directory, ignore_errors=True))
    run_training_job(job_directory)


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
