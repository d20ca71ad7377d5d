"""Finding submissions that look copied or crafted. A flag is only evidence, and affects no score."""

from collections import defaultdict
from dataclasses import astuple, dataclass
from datetime import datetime
from functools import partial
from typing import NamedTuple

import numpy as np
from django.db.models import Count, Q, QuerySet

from competition.analytics.selectors import READING_STEP, read_predictions
from competition.baselines.starter_script import STARTER_SUBMISSION_DESCRIPTION
from competition.common.answer_key_cache import get_answer_key
from competition.common.permissions import CompetitionViewer
from competition.jobs.computations import computation
from competition.jobs.parts import ResultPart, update_part
from competition.jobs.progress import report_progress, track_progress
from competition.leaderboard.ranking import Split
from competition.leaderboard.standings import BaselineScore, Standings, get_standings
from competition.models import Competition, Evaluation, EvaluationStatus, SubmissionTiming
from mlcore import AnswerKey
from mlcore.probing import Probe, find_probes
from mlcore.similarity import CopyMatch, CopyReport, ExemptionReason, PredictionFile, find_copies

# Submissions that count are always compared. The most recent others are added up to this total.
MAX_COMPARED_FILES = 1500
SAMPLE_FILE = PredictionFile(0, None)
COMPARED_SUBMISSION_COLUMNS = (
    "submission_id",
    "team_id",
    "team__name",
    "submission__uploader__email",
    "submission__baseline__name",
    "submission__file_name",
    "submission__received_at",
    "public_score",
    "submission__sha256",
    "submission__file",
    "private_score",
    "submission__description",
    "submission__voided",
    "team__disqualified",
)


class ComparedSubmission(NamedTuple):
    """A scored submission. Its fields are the values of `COMPARED_SUBMISSION_COLUMNS`, in order."""

    submission_id: int
    team_id: int | None
    team: str | None
    uploader: str | None
    baseline: str | None
    file_name: str
    received_at: datetime
    public_score: float
    sha256: str
    file: str
    private_score: float
    description: str
    voided: bool
    disqualified: bool | None

    @property
    def is_sanctioned(self) -> bool:
        """Whether staff have voided it or disqualified its team."""
        return self.voided or bool(self.disqualified)


@dataclass(frozen=True)
class CopyFlag:
    """Two teams' submissions of which one looks like a copy. `first` was received earlier."""

    first: ComparedSubmission
    second: ComparedSubmission
    evidence: CopyMatch

    @property
    def teams(self) -> str:
        return f"{self.first.team} and {self.second.team}"

    @property
    def same_bytes(self) -> bool:
        return self.first.sha256 == self.second.sha256


@dataclass(frozen=True)
class SharedPredictions:
    """Identical predictions that several teams submitted, and that are exempt from flagging."""

    teams: list[str]
    public_score: float
    equals: str | None
    """A description of the sample submission, baseline or staff submission that they equal, if any."""
    reason: ExemptionReason


@dataclass(frozen=True)
class ProbeFlag:
    """A submission that looks crafted to reveal public labels."""

    submission: ComparedSubmission
    evidence: Probe


@dataclass(frozen=True)
class SimilarityReport:
    """The results of comparing the teams' submissions."""

    flags: list[CopyFlag]
    shared: list[SharedPredictions]
    submission_count: int
    compared_count: int
    row_count: int
    """How many rows of each submission were compared."""
    undetectable: list[str]
    """The names of the teams with a submission whose edited copy would not be flagged."""
    probes: list[ProbeFlag]


class _Comparison(NamedTuple):
    """A report, and the parts of it for which files were read."""

    report: SimilarityReport
    copies: ResultPart[CopyReport]
    probes_by_team: dict[int, ResultPart[list[Probe]]]


def get_similarity_report(viewer: CompetitionViewer) -> SimilarityReport:
    """Return the comparison of the scored submissions of the viewer's competition. Staff only."""
    viewer.require_staff()
    return _compare_submissions.get_result(viewer, viewer.competition).report


def _get_comparison_inputs(competition: Competition) -> list[object]:
    """Return `board_version`, and what changes without it: uploaders' addresses and late descriptions."""
    scored = _filter_scored_evaluations(competition).values_list("submission__uploader__email")
    claims_starter = Q(submission__description__startswith=STARTER_SUBMISSION_DESCRIPTION)
    starter_counts = scored.annotate(starter_count=Count("pk", filter=claims_starter))
    return [competition.board_version, *starter_counts.order_by("submission__uploader__email")]


@computation("Comparing the submissions", version=_get_comparison_inputs)
def _compare_submissions(competition: Competition) -> _Comparison:
    solution, previous = competition.active_solution, _compare_submissions.find_previous_result(competition)
    answer_key, submissions = get_answer_key(solution), _get_scored_submissions(competition)
    submissions_by_team = _group_by_team(submissions)
    files = _describe_files(competition, submissions, submissions_by_team)
    compared_paths = {file: submissions[file.id].file for file in _select_files(files)}
    copies = update_part(
        previous.copies if previous else None,
        [solution.pk, *map(astuple, compared_paths)],
        partial(_find_copies, answer_key, compared_paths),
    )
    probes_by_team = {}
    for team_id, team_submissions in track_progress("Looking for probing", submissions_by_team.items()):
        paths = [submission.file for submission in team_submissions]
        probes_by_team[team_id] = update_part(
            previous.probes_by_team.get(team_id) if previous else None,
            [solution.pk, paths],
            partial(find_probes, answer_key, (read_predictions(answer_key, path) for path in paths)),
        )
    report = SimilarityReport(
        flags=[
            CopyFlag(submissions[match.first.id], submissions[match.second.id], match)
            for match in copies.value.matches
        ],
        shared=_list_shared_predictions(answer_key, copies.value, submissions),
        submission_count=sum(file.team is not None for file in files),
        compared_count=sum(file.team is not None for file in compared_paths),
        row_count=copies.value.rows,
        undetectable=sorted(
            {str(submissions[file.id].team) for file in copies.value.undetectable if file.team}
        ),
        probes=[
            ProbeFlag(submissions_by_team[team_id][probe.index], probe)
            for team_id, probes in probes_by_team.items()
            for probe in probes.value
        ],
    )
    return _Comparison(report, copies, probes_by_team)


def _list_shared_predictions(
    answer_key: AnswerKey, copies: CopyReport, submissions: dict[int, ComparedSubmission]
) -> list[SharedPredictions]:
    """Return the exempt groups of `copies`, best public score first."""
    shared = [
        _build_shared_predictions(identical_files, reason, submissions)
        for identical_files, reason in zip(copies.shared, copies.exemptions, strict=True)
    ]
    shared.sort(key=lambda predictions: predictions.public_score, reverse=answer_key.metric.higher_is_better)
    return shared


def _select_files(files: list[PredictionFile]) -> list[PredictionFile]:
    """Return the `files` that count or have no team, and the latest others up to `MAX_COMPARED_FILES`."""
    required = [file for file in files if file.is_counted or file.team is None]
    optional = [file for file in reversed(files) if not file.is_counted and file.team is not None]
    selected = {*required, *optional[: max(0, MAX_COMPARED_FILES - len(required))]}
    return [file for file in files if file in selected]


def _filter_scored_evaluations(competition: Competition) -> QuerySet[Evaluation]:
    """Return the evaluations of the scored submissions that have a file, without teams' practice submissions.

    Voided ones are included, so that voiding one of a pair does not hide the evidence.
    """
    return (
        competition.active_solution.evaluations.filter(status=EvaluationStatus.SCORED)
        .exclude(submission__arrived=SubmissionTiming.PRACTICE, team__isnull=False)
        .exclude(submission__file="")
    )


def _get_scored_submissions(competition: Competition) -> dict[int, ComparedSubmission]:
    """Return the submissions of `_filter_scored_evaluations` by id, oldest first."""
    evaluations = _filter_scored_evaluations(competition).order_by("submission__received_at", "submission_id")
    rows = evaluations.values_list(*COMPARED_SUBMISSION_COLUMNS)
    return {submission.submission_id: submission for submission in map(ComparedSubmission._make, rows)}


def _group_by_team(submissions: dict[int, ComparedSubmission]) -> dict[int, list[ComparedSubmission]]:
    by_team = defaultdict(list)
    for submission in submissions.values():
        if submission.team_id is not None:
            by_team[submission.team_id].append(submission)
    return dict(by_team)


def _describe_files(
    competition: Competition,
    submissions: dict[int, ComparedSubmission],
    submissions_by_team: dict[int, list[ComparedSubmission]],
) -> list[PredictionFile]:
    """Return a `PredictionFile` for each of `submissions`. A sanctioned submission is treated as counting."""
    standings = get_standings(competition)
    counting_ids, baselines = _get_counting_submission_ids(standings), standings.list_baseline_scores()
    pass_marks = [baseline for baseline in baselines if baseline.is_pass_mark] or baselines
    superseded_ids = set()
    for team_submissions in submissions_by_team.values():
        best_later_score = team_submissions[-1].public_score
        for submission in reversed(team_submissions):
            if standings.ranking.beats(best_later_score, submission.public_score):
                superseded_ids.add(submission.submission_id)
            else:
                best_later_score = submission.public_score

    def beats_on_either_split(submission: ComparedSubmission, baseline: BaselineScore) -> bool:
        scores = (submission.public_score, baseline.public), (submission.private_score, baseline.private)
        return any(standings.beats_baseline(*pair) for pair in scores)

    return [
        PredictionFile(
            submission.submission_id,
            submission.team_id,
            is_counted=submission.submission_id in counting_ids or submission.is_sanctioned,
            is_superseded=submission.submission_id in superseded_ids and not submission.is_sanctioned,
            beats_baselines=all(beats_on_either_split(submission, baseline) for baseline in pass_marks),
            beats_any_baseline=not baselines
            or any(beats_on_either_split(submission, baseline) for baseline in baselines),
            is_sanctioned=submission.is_sanctioned,
            claims_starter=submission.description.startswith(STARTER_SUBMISSION_DESCRIPTION),
        )
        for submission in submissions.values()
    ]


def _get_counting_submission_ids(standings: Standings) -> set[int]:
    """Return the ids of the submissions that can earn a rank or points."""
    ranking = standings.ranking
    return {
        submission.id
        for team_submissions in (
            *standings.get_submissions_by_team().values(),
            *standings.get_submissions_by_team(late=True).values(),
        )
        for submission in (
            *ranking.select_finalists(team_submissions),
            ranking.sort_submissions(team_submissions, Split.PUBLIC)[0],
        )
    }


def _build_shared_predictions(
    files: list[PredictionFile], reason: ExemptionReason, submissions: dict[int, ComparedSubmission]
) -> SharedPredictions:
    identical = [submissions[file.id] for file in files if file != SAMPLE_FILE]
    sources = ["the sample submission"] * (SAMPLE_FILE in files)
    sources += [f"the baseline “{submission.baseline}”" for submission in identical if submission.baseline]
    sources += [
        f"the staff submission “{submission.file_name}”" for submission in identical if not submission.team
    ]
    teams = list(dict.fromkeys(submission.team for submission in identical if submission.team))
    return SharedPredictions(teams, identical[0].public_score, next(iter(sources), None), reason)


def _find_copies(answer_key: AnswerKey, paths: dict[PredictionFile, str]) -> CopyReport:
    """Compare the sample submission and the files in `paths`, which maps each to its storage path."""
    read_ids = set()

    def read_values(file: PredictionFile) -> np.ndarray:
        if file == SAMPLE_FILE:
            return answer_key.read(answer_key.build_sample_csv()).values
        read_ids.add(file.id)
        if len(read_ids) < len(paths):
            report_progress(READING_STEP, len(read_ids) / len(paths))
        else:
            report_progress("Looking for copies")
        return read_predictions(answer_key, paths[file])

    return find_copies(answer_key, [SAMPLE_FILE, *paths], read_values)
