"""Creating, changing and deleting baselines. `training.services` creates those that are trained here."""

from typing import Any

from django.core.files import File
from django.utils import timezone

from competition.baselines.selectors import get_baseline
from competition.common import storage
from competition.common.answer_key_cache import get_answer_key
from competition.common.audit import record_audit_entry
from competition.common.exceptions import ConflictError, ServiceError, translate_file_errors
from competition.common.locking import lock_competition
from competition.common.model_updates import save_changed_fields
from competition.common.permissions import CompetitionViewer
from competition.common.storage import delete_files_on_commit
from competition.models import Baseline
from competition.scoring.evaluations import queue_submission
from competition.scoring.thresholds import build_active_thresholds, save_thresholds
from competition.submissions.services import stage_submission
from competition.teams.names import require_no_team_named


def create_predictions_baseline(
    viewer: CompetitionViewer, name: str, upload: File, *, required: bool = False
) -> Baseline:
    """Create a baseline from the predictions in `upload`, and queue them for scoring like any submission.

    Raise InvalidFileError if they are not a valid submission, and ConflictError if `name` is in use.
    """
    viewer.require_instructor()
    with stage_submission(viewer, upload, timezone.now()) as submission:
        with translate_file_errors("invalid_predictions"):
            get_answer_key(viewer.competition.active_solution).check(
                storage.read_stored_file(submission.file.name)
            )
        with lock_competition(viewer.competition):
            submission.save()
            queue_submission(submission)
            return save_new_baseline(viewer, Baseline(name=name, required=required, submission=submission))


def create_threshold_baseline(
    viewer: CompetitionViewer, name: str, threshold: float, *, required: bool = False
) -> Baseline:
    """Create a baseline whose score is `threshold` on both splits, under the active metric.

    Raise ServiceError if `threshold` is out of the metric's bounds, and ConflictError if `name` is in use.
    """
    viewer.require_instructor()
    with lock_competition(viewer.competition):
        thresholds = build_active_thresholds(viewer.competition, threshold)
        return save_new_baseline(viewer, Baseline(name=name, required=required, thresholds=thresholds))


def save_new_baseline(viewer: CompetitionViewer, baseline: Baseline) -> Baseline:
    """Validate and save `baseline` in the viewer's competition. The caller must hold the competition lock."""
    baseline.competition, baseline.name = viewer.competition, baseline.name.strip()
    _require_unused_name(viewer, baseline.name)
    baseline.full_clean()
    baseline.save()
    record_audit_entry(viewer, "baseline", f"Added the baseline “{baseline}”")
    return baseline


def update_baseline(viewer: CompetitionViewer, baseline_id: int, **changes: Any) -> Baseline:
    """Apply `changes`, which are fields of `Baseline` or a new `threshold` for the active metric.

    Raise ServiceError if the name is in use, or if a change does not apply to this kind of baseline.
    """
    viewer.require_instructor()
    with lock_competition(viewer.competition):
        baseline = get_baseline(viewer, baseline_id)
        if (name := changes.get("name", baseline.name)) != baseline.name:
            _require_unused_name(viewer, name)
        if "threshold" in changes:
            if not baseline.thresholds:
                raise ServiceError(
                    "not_a_threshold",
                    f"The score of “{baseline}” comes from its predictions, and cannot be set.",
                )
            thresholds = build_active_thresholds(viewer.competition, changes.pop("threshold"))
            save_thresholds(viewer, baseline, thresholds)
        if changes.get("disclosed") and not hasattr(baseline, "training"):
            raise ServiceError(
                "no_recipe", f"“{baseline}” was not trained here, so it has no recipe to show."
            )
        if change_summary := save_changed_fields(baseline, changes):
            record_audit_entry(viewer, "baseline", f"Baseline “{baseline}”: {change_summary}")
    return baseline


def delete_baseline(viewer: CompetitionViewer, baseline_id: int) -> None:
    """Delete the baseline `baseline_id` with its predictions, or raise NotFoundError."""
    viewer.require_instructor()
    with lock_competition(viewer.competition):
        baseline = get_baseline(viewer, baseline_id)
        record_audit_entry(viewer, "baseline", f"Deleted the baseline “{baseline}”")
        baseline.delete()
        delete_baseline_submission(baseline)


def delete_baseline_submission(baseline: Baseline) -> None:
    """Delete the submission and the stored file that hold the predictions of `baseline`, if it has any."""
    if submission := baseline.submission:
        baseline.submission = None
        submission.delete()
        delete_files_on_commit([submission.file.name])


def _require_unused_name(viewer: CompetitionViewer, name: str) -> None:
    if viewer.competition.baselines.filter(name=name).exists():
        raise ConflictError("name_taken", f"A baseline named “{name}” already exists.")
    require_no_team_named(viewer.competition, name)
