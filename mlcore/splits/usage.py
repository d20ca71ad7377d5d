"""Divides an answer key into public and private rows."""

import numpy as np

from mlcore.exceptions import InvalidSolution
from mlcore.metrics import Metric, get_metric
from mlcore.scoring.solution_file import PRIVATE, PUBLIC, USAGE_NAMES, read_solution
from mlcore.scoring.targets import read_targets, resolve_metric_input
from mlcore.splits.sampling import compute_strata, draw_stratified
from mlcore.splits.times import read_id_times, split_by_time
from mlcore.tables import Source, arrays, write_csv
from mlcore.tables.numbers import convert_decimal_commas

_MAX_SMALL_STRATA = 10


def ensure_usage(source: Source, metric: str | Metric, *, public_share: float = 0.3, seed: int = 0) -> bytes:
    """Return the answer key `source` as plain CSV with a Usage column. Raises InvalidSolution.

    An existing Usage column is kept. Otherwise the earliest rows become public if the ids are dates, and a
    seeded, stratified `public_share` of the rows if they are not.
    """
    solution = read_solution(source)
    table = solution.table
    metric = resolve_metric_input(get_metric(metric), table, solution.targets)
    truth = read_targets(table, solution.targets, metric).truth
    usage = solution.usage
    if usage is None and solution.groups is None and (times := read_id_times(solution.ids)) is not None:
        usage = np.array([PUBLIC, PRIVATE])[split_by_time(times, [public_share])]
    elif usage is None:
        strata = compute_strata(truth, metric, has_groups=solution.groups is not None)
        usage = draw_usage(strata, solution.groups, public_share, np.random.default_rng(seed))
    names = [
        table.names[solution.id_column] or "id",
        *(table.names[column] or "target" for column in solution.targets),
    ]
    columns = [solution.ids.values, *(convert_decimal_commas(table, column) for column in solution.targets)]
    if solution.group_column is not None:
        names.append(table.names[solution.group_column])
        columns.append(table.columns[solution.group_column])
    return write_csv([*names, "Usage"], [*columns, format_usage_column(usage)])


def draw_usage(
    strata: np.ndarray, groups: np.ndarray | None, share: float, rng: np.random.Generator
) -> np.ndarray:
    """Return PUBLIC for a random `share` of the rows, and PRIVATE for the others. Raises InvalidSolution."""
    _, strata, sizes = np.unique(strata, return_inverse=True, return_counts=True)
    # Each stratum has at least one row in each split, so many small strata are merged to keep `share`.
    is_small = sizes * min(share, 1 - share) < 1
    if is_small.sum() > _MAX_SMALL_STRATA:
        strata = np.where(is_small[strata], -1, strata)
    is_public = draw_stratified(strata, groups, share, rng)
    if not is_public.any():
        unit = "rows" if groups is None else "groups"
        raise InvalidSolution.from_problem(
            "empty_split", f"A public and a private split need at least two test {unit}."
        )
    return np.where(is_public, PUBLIC, PRIVATE)


def format_usage_column(usage: np.ndarray) -> arrays.Column:
    """Return the usage codes `usage` as the text of a Usage column."""
    return arrays.take_rows(arrays.from_strings(USAGE_NAMES), usage)
