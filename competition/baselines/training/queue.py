"""The training queue: claim a training, renew its lease while it runs, and save its result exactly once."""

import hashlib
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import timedelta

from django.conf import settings
from django.core.files.base import ContentFile
from django.db.models import F, Q
from django.utils import timezone

from competition.baselines.services import delete_baseline_submission
from competition.baselines.training.data_config import DataConfig, require_config_files
from competition.baselines.training.process import (
    CANCELLED_MESSAGE,
    TrainingError,
    TrainingJobSpec,
    TrainingOutput,
    TrainingProcess,
)
from competition.common.answer_key_cache import get_answer_key
from competition.common.exceptions import ServiceError
from competition.common.leases import JobQueue, Lease, get_lease_duration
from competition.common.locking import lock_competition
from competition.common.storage import read_stored_file, save_with_rollback
from competition.datafiles.selectors import SAMPLE_SUBMISSION_NAME
from competition.models import Baseline, Submission
from competition.models.baselines import Training, TrainingStatus
from competition.scoring.data_checks import get_data_file_paths
from competition.scoring.evaluations import queue_submission
from mlcore.baselines.catalogue import MODELS

logger = logging.getLogger(__name__)

LEASE_RENEWAL_SECONDS = 1
MAX_INTERRUPTIONS = 3


def _get_training_lease_duration() -> timedelta:
    # The worker may score one submission between two renewals.
    return timedelta(seconds=settings.SCORING_SECONDS) + get_lease_duration(0.5)


_queue = JobQueue(Training, TrainingStatus.TRAINING, _get_training_lease_duration)


def run_next_training(idle_callback: Callable[[], bool]) -> bool:
    """Claim, run and finish the next queued training. Return False if there is none.

    A child process trains the model, so this thread calls `idle_callback` repeatedly to do other work.
    `idle_callback` returns whether it found any.
    """
    training = claim_training()
    if training is None:
        return False
    lease = _queue.get_lease(training)
    try:
        if output := _supervise_process(TrainingProcess(build_job_spec(training)), lease, idle_callback):
            finish_training(training, output)
    except (TrainingError, ServiceError) as error:
        lease.release(status=TrainingStatus.FAILED, message=str(error))
    except Exception:
        logger.exception("Training %s was interrupted", training.pk)
        lease.expire()
    return True


def claim_training() -> Training | None:
    """Lease and return the oldest queued training, or None if there is none.

    Neural networks come last, so that faster models need not wait for them.
    """
    is_network = Q(model__in=[name for name, model in MODELS.items() if model.needs_pytorch])
    queued = Training.objects.filter(status=TrainingStatus.QUEUED).alias(is_network=is_network)
    return _queue.claim_first(
        queued.select_related("baseline__competition__solution").order_by("is_network", "pk")
    )


def build_job_spec(training: Training) -> TrainingJobSpec:
    """Return the job for `training`: data files, the sample submission and the metric, but no hidden label.

    Raise ServiceError if one of its data files has been deleted.
    """
    competition, config = training.baseline.competition, DataConfig(**training.data)
    paths, answer_key = get_data_file_paths(competition), get_answer_key(competition.active_solution)
    require_config_files(config, list(paths))
    sample_path = paths.get(SAMPLE_SUBMISSION_NAME)
    return TrainingJobSpec(
        files={role: paths[name] for role, name in config.files.items()},
        sample_submission=read_stored_file(sample_path) if sample_path else answer_key.build_sample_csv(),
        load_arguments=config.options,
        train_arguments={
            "model": training.model,
            "features": training.features,
            "seed": training.seed,
            "metric": competition.active_solution.metric,
            "positive_class": answer_key.positive_class,
        },
    )


def finish_training(training: Training, output: TrainingOutput) -> None:
    """Save the report in `output`, and queue its predictions for scoring as the baseline's submission.

    Raise TrainingError if the lease was lost, because `training` was cancelled or claimed by another worker.
    """
    competition, predictions = training.baseline.competition, output.predictions
    with (
        save_with_rollback(f"submissions/{competition.pk}", ContentFile(predictions)) as path,
        lock_competition(competition),
    ):
        lease = _queue.get_lease(training)
        if not lease.release(status=TrainingStatus.TRAINED, progress=1, message="", report=output.report):
            raise TrainingError(CANCELLED_MESSAGE)
        baseline = Baseline.objects.get(pk=training.baseline_id)
        delete_baseline_submission(baseline)
        baseline.submission = Submission.objects.create(
            competition=competition,
            file=path,
            file_name=f"{training.model}.csv",
            size=len(predictions),
            sha256=hashlib.sha256(predictions).hexdigest(),
            received_at=timezone.now(),
        )
        baseline.save(update_fields=["submission"])
        queue_submission(baseline.submission)


def requeue_expired_trainings() -> None:
    """Queue each training with an expired lease again, or mark it as failed after `MAX_INTERRUPTIONS`."""
    expired = _queue.filter_expired()
    if not expired.exists():
        return
    expired.filter(interruptions__gte=MAX_INTERRUPTIONS - 1).update(
        status=TrainingStatus.FAILED,
        lease_until=None,
        message=f"The training was interrupted {MAX_INTERRUPTIONS} times. See the server's log.",
    )
    expired.update(
        status=TrainingStatus.QUEUED,
        interruptions=F("interruptions") + 1,
        lease_until=None,
        progress=0,
        message="The training was interrupted, and will start again.",
    )


def _supervise_process(
    process: TrainingProcess, lease: Lease, idle_callback: Callable[[], bool]
) -> TrainingOutput | None:
    """Run `process`, saving its progress with each renewal of `lease`. Return None if the lease is lost."""
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(process.run)
        try:
            while not future.done():
                progress, message = process.progress
                if not lease.renew(progress=progress, message=message):
                    return None
                if not idle_callback():
                    wait([future], LEASE_RENEWAL_SECONDS)
        finally:
            process.stop()
    return future.result()
