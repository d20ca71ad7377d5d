"""The default of `Competition.score_digits`, which depends on the answer key and the metric."""

from competition.common.answer_key_cache import get_answer_key
from competition.models import Competition, Solution
from mlcore.metrics import Input, get_metric
from mlcore.scoring.decimals import DEFAULT_DECIMALS, estimate_error_decimals


def get_default_score_digits(solution: Solution, *, is_imported: bool = False) -> int:
    """Return the default `score_digits` for `solution`. For numeric targets it depends on their scale."""
    if get_metric(solution.metric).input is not Input.NUMBERS:
        return DEFAULT_DECIMALS
    return estimate_error_decimals(get_answer_key(solution, is_imported=is_imported))


def get_next_score_digits(competition: Competition, solution: Solution) -> int:
    """Return `score_digits` for activating `solution`: its default, unless staff chose another value."""
    is_default = competition.score_digits == get_default_score_digits(competition.active_solution)
    return get_default_score_digits(solution) if is_default else competition.score_digits
