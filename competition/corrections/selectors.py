"""Reading the versions of a competition's answer key. Only instructors may see them."""

from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, TextChoices

from competition.common.exceptions import NotFoundError
from competition.common.permissions import CompetitionViewer
from competition.models import Competition, Solution
from competition.models.submissions import PENDING_STATUSES


class VersionState(TextChoices):
    """The state of a version of the answer key. The values are part of the API."""

    ACTIVE = "in_force", "Active"
    RESCORING = "rescoring"
    PROPOSED = "proposed", "Preview"
    EARLIER = "earlier", "Inactive"


@dataclass(frozen=True)
class RescoringProgress:
    """How many of a competition's charged submissions have a result under one solution."""

    done: int
    total: int

    @property
    def is_complete(self) -> bool:
        return self.done == self.total


@dataclass(frozen=True)
class AnswerKeyVersion:
    """A solution and its state in its competition."""

    solution: Solution
    state: VersionState


def list_answer_key_versions(viewer: CompetitionViewer) -> list[AnswerKeyVersion]:
    """Return all versions of the answer key, newest first."""
    return [_build_version(viewer.competition, solution) for solution in _filter_solutions(viewer)]


def get_answer_key_version(viewer: CompetitionViewer, solution_id: int) -> AnswerKeyVersion:
    """Return the version `solution_id` of the answer key, or raise NotFoundError."""
    if solution := _filter_solutions(viewer).filter(pk=solution_id).first():
        return _build_version(viewer.competition, solution)
    raise NotFoundError("version")


def get_rescoring_progress(solution: Solution) -> RescoringProgress:
    """Count the charged submissions, and those whose evaluation against `solution` has finished."""
    finished = solution.evaluations.filter(submission=OuterRef("pk")).exclude(status__in=PENDING_STATUSES)
    submissions = solution.competition.submissions.filter(charged=True)
    return RescoringProgress(
        **submissions.aggregate(done=Count("pk", filter=Q(Exists(finished))), total=Count("pk"))
    )


def _filter_solutions(viewer: CompetitionViewer) -> QuerySet[Solution]:
    viewer.require_instructor()
    return viewer.competition.solutions.select_related("proposal")


def _build_version(competition: Competition, solution: Solution) -> AnswerKeyVersion:
    inactive_state = VersionState.PROPOSED if hasattr(solution, "proposal") else VersionState.EARLIER
    states = {
        competition.solution_id: VersionState.ACTIVE,
        competition.next_solution_id: VersionState.RESCORING,
    }
    return AnswerKeyVersion(solution, states.get(solution.pk, inactive_state))
