"""Reading baselines: their scores as a viewer may see them, and the state of their training."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from competition.baselines.training.data_config import DataConfig
from competition.common.exceptions import ConflictError, NotFoundError
from competition.common.permissions import CompetitionViewer
from competition.leaderboard.standings import get_standings
from competition.leaderboard.visibility import get_score_visibility
from competition.models import Baseline, Competition, Evaluation, EvaluationStatus
from competition.models.baselines import UNFINISHED_TRAINING_STATUSES, Training, TrainingStatus
from competition.models.submissions import PENDING_STATUSES
from mlcore.metrics import Metric

BASELINE_KINDS = ["model", "predictions", "threshold"]
BASELINE_STATUSES = [*EvaluationStatus.values, TrainingStatus.TRAINING.value, TrainingStatus.CANCELLED.value]


class BaselineProgress(NamedTuple):
    """A scored baseline, compared with the best public score of the viewer's team."""

    id: int
    name: str
    required: bool
    public_score: float | None
    private_score: float | None
    beaten: bool
    distance: float | None
    """From the team's best public score. None if the baseline is beaten or the team has no score."""
    pass_mark: bool


@dataclass(frozen=True)
class BaselineSummary:
    """A baseline's scores, status and training report. The API serialises these fields by name."""

    id: int
    name: str
    required: bool
    disclosed: bool
    kind: str
    status: str
    public_score: float | None = None
    private_score: float | None = None
    beaten: bool = False
    distance: float | None = None
    pass_mark: bool = False
    progress: float | None = None
    message: str = ""
    report: dict[str, Any] | None = None
    """The training report. Students get it only if the baseline is disclosed."""
    outdated: bool = False
    """Whether its data files or the metric have changed since it was trained."""

    @property
    def is_training(self) -> bool:
        return self.progress is not None

    @property
    def is_pending(self) -> bool:
        return self.status in (*PENDING_STATUSES, *UNFINISHED_TRAINING_STATUSES)


def get_baseline(viewer: CompetitionViewer, baseline_id: int) -> Baseline:
    """Return the baseline `baseline_id` of the viewer's competition, or raise NotFoundError."""
    if baseline := viewer.competition.baselines.filter(pk=baseline_id).first():
        return baseline
    raise NotFoundError("baseline")


def list_baseline_progress(viewer: CompetitionViewer) -> list[BaselineProgress]:
    """Return the baselines that have a score, weakest first by public score."""
    standings, visibility = get_standings(viewer.competition), get_score_visibility(viewer)
    best_score = standings.get_best_public_scores(viewer.team.pk).get(viewer.team.pk) if viewer.team else None
    progress_list = []
    for baseline in standings.list_baseline_scores():
        is_beaten = best_score is not None and standings.beats_baseline(best_score, baseline.public)
        distance = None if best_score is None or is_beaten else abs(baseline.public - best_score)
        progress_list.append(
            BaselineProgress(
                id=baseline.id,
                name=baseline.name,
                required=baseline.required,
                public_score=visibility.mask_public_score(baseline.public),
                private_score=visibility.mask_private_score(baseline.private),
                beaten=is_beaten,
                distance=visibility.mask_public_score(distance),
                pass_mark=standings.is_graded_against(baseline),
            )
        )
    return progress_list


def list_baseline_summaries(viewer: CompetitionViewer) -> list[BaselineSummary]:
    """Return the scored baselines, weakest first. For staff, those without a score follow."""
    competition = viewer.competition
    progress_by_id = {progress.id: progress for progress in list_baseline_progress(viewer)}
    baselines = {baseline.pk: baseline for baseline in competition.baselines.select_related("training")}
    submission_ids = [baseline.submission_id for baseline in baselines.values()]
    evaluations: dict[int | None, Evaluation] = {
        evaluation.submission_id: evaluation
        for evaluation in competition.active_solution.evaluations.filter(submission__in=submission_ids)
    }
    visible = [baselines[pk] for pk in progress_by_id if pk in baselines]
    if viewer.is_staff:
        visible += [baseline for pk, baseline in baselines.items() if pk not in progress_by_id]
    file_dates = dict(competition.files.values_list("name", "created_at"))
    return [
        _build_summary(
            viewer,
            baseline,
            progress_by_id.get(baseline.pk),
            evaluations.get(baseline.submission_id),
            file_dates,
        )
        for baseline in visible
    ]


def get_baseline_summary(viewer: CompetitionViewer, baseline_id: int) -> BaselineSummary:
    """Return the summary of the baseline `baseline_id`, or raise NotFoundError if it is not visible."""
    for summary in list_baseline_summaries(viewer):
        if summary.id == baseline_id:
            return summary
    raise NotFoundError("baseline")


def get_baseline_release_blocker(competition: Competition) -> ConflictError | None:
    """Return an error if a baseline is still training or a required one has no score, and otherwise None.

    Grades depend on the baselines, so those must be final before the results are released.
    """
    if unfinished := competition.baselines.filter(training__status__in=UNFINISHED_TRAINING_STATUSES).first():
        return ConflictError(
            "still_training",
            f"The baseline “{unfinished}” is still training. Wait for it, or cancel the training.",
        )
    scored_ids = [baseline.id for baseline in get_standings(competition).list_baseline_scores()]
    if unscored := competition.baselines.filter(required=True).exclude(pk__in=scored_ids).first():
        return ConflictError(
            "baseline_unscored",
            f"The required baseline “{unscored}” has no score. Train or add it again, or delete it.",
        )
    return None


def _build_summary(
    viewer: CompetitionViewer,
    baseline: Baseline,
    progress: BaselineProgress | None,
    evaluation: Evaluation | None,
    file_dates: dict[str, datetime],
) -> BaselineSummary:
    training: Training | None = getattr(baseline, "training", None)
    fields: dict[str, Any] = {"status": EvaluationStatus.SCORED if progress else EvaluationStatus.QUEUED}
    if progress:
        fields |= progress._asdict()
    elif baseline.thresholds:
        fields |= {
            "status": EvaluationStatus.INVALID,
            "message": f"Set its threshold for {viewer.competition.metric.title}.",
        }
    elif evaluation:
        problems = " ".join(problem["message"] for problem in evaluation.problems)
        # A score that was saved after the standings were read appears in the next request.
        status = (
            EvaluationStatus.SCORING if evaluation.status == EvaluationStatus.SCORED else evaluation.status
        )
        fields |= {"status": status, "message": problems}
    if training and training.report and (viewer.is_staff or baseline.disclosed):
        fields["report"] = training.report
    if training and viewer.is_staff and training.status != TrainingStatus.TRAINED:
        training_progress = training.progress if training.status in UNFINISHED_TRAINING_STATUSES else None
        fields |= {"status": training.status, "message": training.message, "progress": training_progress}
    elif training and viewer.is_staff:
        fields["outdated"] = _is_outdated(training, viewer.competition.metric, file_dates)
    fields |= {"id": baseline.pk, "name": baseline.name, "required": baseline.required}
    kind = "model" if training else "threshold" if baseline.thresholds else "predictions"
    return BaselineSummary(disclosed=baseline.disclosed, kind=kind, **fields)


def _is_outdated(training: Training, metric: Metric, file_dates: dict[str, datetime]) -> bool:
    used_names = DataConfig(**training.data).files.values()
    # For a custom metric, the report names the built-in metric that the training used instead.
    has_metric_changed = training.report["metric"] != metric.name and not metric.takes_frames
    return has_metric_changed or any(
        name not in file_dates or file_dates[name] > training.planned_at for name in used_names
    )
