"""Activating another version of the answer key, without ever showing scores from two versions together."""

from competition.common.locking import lock_competition
from competition.common.queue import wake_workers
from competition.models import Competition, Lane, Solution
from competition.scoring.evaluations import queue_missing_evaluations
from competition.scoring.score_precision import get_next_score_digits
from competition.scoring.thresholds import require_thresholds_for_metric


def start_rescoring(competition: Competition, solution: Solution) -> None:
    """Queue the evaluations that `solution` needs. It becomes active when every charged submission has one.

    Raise ServiceError if `solution` changes the metric and a threshold baseline has no value for it.
    """
    with lock_competition(competition):
        require_thresholds_for_metric(competition, solution.metric)
        competition.next_solution = solution
        competition.save(update_fields=["next_solution"])
        if not _activate_solution_if_rescored(competition):
            wake_workers(Lane.BACKGROUND)


def finish_rescorings() -> bool:
    """Activate each solution whose rescoring is complete. Return whether any was activated."""
    has_activated = False
    for competition in Competition.objects.exclude(next_solution=None):
        with lock_competition(competition):
            has_activated |= _activate_solution_if_rescored(competition)
    return has_activated


def _activate_solution_if_rescored(competition: Competition) -> bool:
    solution = competition.next_solution
    if solution is None:
        return False
    queue_missing_evaluations(competition.submissions.all(), solution.pk)
    if solution.evaluations.pending().exists():
        return False
    competition.score_digits = get_next_score_digits(competition, solution)
    competition.solution, competition.next_solution = solution, None
    competition.save(update_fields=["solution", "next_solution", "score_digits"])
    return True
