"""Correcting the answer key: propose a version, activate one, or restore an earlier one.

`new_thresholds` are always the values of the threshold baselines, by name, under a new metric. `base_version`
is the number of the version that the caller last saw; if it is not the latest, ConflictError is raised.
"""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

from django.core.files import File
from django.core.files.base import ContentFile
from django.db.models import QuerySet

from competition.common import storage
from competition.common.audit import record_audit_entry, require_reason
from competition.common.exceptions import ConflictError, translate_file_errors
from competition.common.locking import lock_competition
from competition.common.permissions import CompetitionViewer
from competition.common.storage import delete_files_on_commit, read_uploaded_table
from competition.corrections.selectors import VersionState, get_answer_key_version
from competition.models import Competition, Proposal, Solution
from competition.scoring.answer_keys import ScoringOptions, get_latest_solution, save_solution, stage_solution
from competition.scoring.data_checks import lock_after_check, require_safe_solution
from competition.scoring.rescoring import start_rescoring
from competition.scoring.thresholds import delete_unused_thresholds, set_thresholds_for_metric
from mlcore.scoring.solution_alignment import align_solution


def correct_answer_key(
    viewer: CompetitionViewer,
    file: File | None,
    scoring: ScoringOptions,
    reason: str,
    *,
    new_thresholds: Mapping[str, float] = frozendict(),
    base_version: int | None = None,
) -> Solution:
    """Save a new version with `file` and `scoring`, and start rescoring. If `file` is None, the labels stay.

    A published competition requires a `reason`.
    """
    viewer.require_instructor()
    if viewer.competition.published_at:
        require_reason(reason)
    with _stage_correction(viewer, file, scoring, new_thresholds, base_version) as solution:
        start_rescoring(viewer.competition, save_solution(viewer.competition, solution, reason))
        record_audit_entry(viewer, "solution", f"Replaced the answer key with {solution}", reason)
    return solution


def propose_correction(
    viewer: CompetitionViewer,
    file: File | None,
    scoring: ScoringOptions,
    reason: str = "",
    *,
    new_thresholds: Mapping[str, float] = frozendict(),
    base_version: int | None = None,
) -> Solution:
    """Save a new version for a preview, replacing any earlier proposal. Students see no change."""
    viewer.require_instructor()
    competition = viewer.competition
    with _stage_correction(viewer, file, scoring, new_thresholds, base_version) as solution:
        _delete_proposed_solutions(competition.solutions.exclude(proposal=None))
        save_solution(competition, solution, reason.strip())
        Proposal.objects.create(solution=solution, base_version=get_latest_solution(competition).number)
        delete_unused_thresholds(competition)
    return solution


def set_version_thresholds(
    viewer: CompetitionViewer, solution_id: int, new_thresholds: Mapping[str, float]
) -> None:
    """Save `new_thresholds` for the metric of the inactive version `solution_id`."""
    with lock_competition(viewer.competition):
        solution = get_answer_key_version(viewer, solution_id).solution
        set_thresholds_for_metric(viewer, solution.metric, new_thresholds)


def discard_proposal(viewer: CompetitionViewer, solution_id: int) -> None:
    """Delete the proposed version `solution_id`. Raise ConflictError if it is not a proposal."""
    viewer.require_instructor()
    with lock_competition(viewer.competition):
        if get_answer_key_version(viewer, solution_id).state != VersionState.PROPOSED:
            raise ConflictError("not_a_preview", "Only a preview can be discarded. Other versions are kept.")
        _delete_proposed_solutions(viewer.competition.solutions.filter(pk=solution_id))
        delete_unused_thresholds(viewer.competition)


def activate_answer_key_version(
    viewer: CompetitionViewer,
    solution_id: int,
    reason: str,
    *,
    new_thresholds: Mapping[str, float] = frozendict(),
    base_version: int | None = None,
) -> Solution:
    """Start rescoring with the version `solution_id`, which is a proposal or an earlier version.

    Passing the active version cancels a rescoring in progress. A published competition requires a `reason`.
    """
    competition = viewer.competition
    with _lock_after_leak_check(competition, get_answer_key_version(viewer, solution_id).solution):
        version = get_answer_key_version(viewer, solution_id)
        solution = version.solution
        if solution == get_latest_solution(competition):
            return solution
        if competition.published_at:
            require_reason(reason)
        require_latest_version(competition, base_version)
        set_thresholds_for_metric(viewer, solution.metric, new_thresholds)
        if version.state == VersionState.PROPOSED:
            require_latest_version(competition, solution.proposal.base_version)
            Proposal.objects.filter(solution=solution).delete()
            solution.reason = reason.strip()
            solution.save(update_fields=["reason"])
            record_audit_entry(viewer, "solution", f"Replaced the answer key with {solution}", reason)
        else:
            record_audit_entry(viewer, "solution", f"Restored {solution} of the answer key", reason)
        start_rescoring(competition, solution)
    return solution


def require_latest_version(competition: Competition, base_version: int | None) -> None:
    """Raise ConflictError unless `base_version` is None or the number of the latest solution."""
    if base_version not in (None, (latest := get_latest_solution(competition)).number):
        raise ConflictError(
            "solution_changed",
            f"This change is based on version {base_version} of the answer key, but {latest} has been "
            f"applied since. Make the change again from {latest}.",
        )


@contextmanager
def _stage_correction(
    viewer: CompetitionViewer,
    file: File | None,
    scoring: ScoringOptions,
    new_thresholds: Mapping[str, float],
    base_version: int | None,
) -> Iterator[Solution]:
    """Yield an unsaved correction of the latest solution, while holding the competition lock.

    Raise ConflictError if the latest solution is not number `base_version`, or changes while `file` is
    parsed.
    """
    competition = viewer.competition
    require_latest_version(competition, base_version)
    base_solution = get_latest_solution(competition)
    source = file or ContentFile(storage.read_stored_file(base_solution.file.name))
    if file and competition.published_at:
        with translate_file_errors("invalid_solution"):
            contents = read_uploaded_table(file), storage.read_stored_file(base_solution.file.name)
            source = ContentFile(
                align_solution(*contents, reuse_values=scoring.metric == base_solution.metric)
            )
    with stage_solution(source, scoring) as solution, _lock_after_leak_check(competition, solution):
        require_latest_version(competition, base_solution.number)
        set_thresholds_for_metric(viewer, solution.metric, new_thresholds)
        yield solution


def _lock_after_leak_check(competition: Competition, solution: Solution) -> AbstractContextManager[None]:
    """Take the competition lock, after checking that no data file reveals the labels of `solution`."""
    return lock_after_check(competition, lambda: require_safe_solution(competition, solution))


def _delete_proposed_solutions(proposed: QuerySet[Solution]) -> None:
    delete_files_on_commit(proposed.values_list("file", flat=True))
    proposed.delete()
