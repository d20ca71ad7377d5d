"""Random sampling of rows: plain, or stratified with each group kept whole."""

import numpy as np

from mlcore.metrics import Input, Metric
from mlcore.tables import Table, arrays

MAX_SAMPLE_ROWS = 5000
# With few large groups a single draw can be imbalanced, so the best of several is kept.
_MAX_ATTEMPTS = 64
_MAX_TOTAL_ATTEMPT_ROWS = 2_000_000


def sample_row_indexes(row_count: int) -> np.ndarray:
    """Return the indexes of at most MAX_SAMPLE_ROWS rows, in a seeded random order."""
    return np.random.default_rng(0).permutation(row_count)[:MAX_SAMPLE_ROWS]


def take_table_rows(table: Table, rows: np.ndarray) -> Table:
    """Return the `rows` of `table`, in that order."""
    columns = [arrays.take_rows(column, rows) for column in table.columns]
    return Table(table.names, columns, [], table.find_line_numbers, decimal_comma=table.decimal_comma)


def compute_strata(truth: np.ndarray, metric: Metric, *, has_groups: bool) -> np.ndarray:
    """Return a stratum code for each row: its class, or the quantile bin of a numeric target."""
    if metric.input is Input.NUMBERS:
        values = truth.reshape(len(truth), -1)[:, 0]
        bin_count = 1 if has_groups else min(10, 1 + len(values) // 20)
        return np.searchsorted(np.quantile(values, np.arange(1, bin_count) / bin_count), values)
    if truth.ndim == 1:
        # Free text has no classes to keep in proportion.
        is_mostly_unique = np.count_nonzero(np.bincount(truth) == 1) > len(truth) / 2
        return np.zeros_like(truth) if is_mostly_unique else truth
    # A row with several labels is assigned to the rarest.
    rarest_first = truth[:, np.argsort(truth.sum(axis=0), kind="stable")]
    return np.where(rarest_first.any(axis=1), rarest_first.argmax(axis=1) + 1, 0)


def draw_stratified(
    strata: np.ndarray,
    groups: np.ndarray | None,
    share: float,
    rng: np.random.Generator,
    *,
    min_groups: int = 1,
) -> np.ndarray:
    """Return a mask of about `share` of the rows of each of `strata`. Rows of one of `groups` stay together.

    Each stratum keeps at least one group undrawn. Subject to that, at least `min_groups` of it are drawn.
    Raises ValueError unless `share` is between 0 and 1.
    """
    if not 0 < share < 1:
        raise ValueError(f"share must be between 0 and 1, not {share}.")
    strata = np.unique(strata, return_inverse=True)[1]
    stratum_sizes = np.bincount(strata)
    attempt_count = (
        1 if groups is None else int(np.clip(_MAX_TOTAL_ATTEMPT_ROWS // len(strata), 1, _MAX_ATTEMPTS))
    )
    groups = np.arange(len(strata)) if groups is None else np.unique(groups, return_inverse=True)[1]
    group_sizes = np.bincount(groups)
    # A group with several strata is assigned to the rarest.
    stratum_ranks = np.argsort(np.argsort(stratum_sizes, kind="stable"))
    group_strata = np.full(len(group_sizes), len(stratum_sizes))
    np.minimum.at(group_strata, groups, stratum_ranks[strata])
    if np.bincount(group_strata).max() == 1:
        group_strata[:] = 0

    def measure_imbalance(is_drawn: np.ndarray) -> tuple[int, float]:
        shares = np.bincount(strata, is_drawn) / stratum_sizes
        unsplit_count = np.count_nonzero((shares == 0) | (shares == 1))
        return int(unsplit_count), float(np.mean((shares - share) ** 2) + (is_drawn.mean() - share) ** 2)

    attempts = (_draw_groups(group_strata, group_sizes, share, rng, min_groups) for _ in range(attempt_count))
    return min((is_group_drawn[groups] for is_group_drawn in attempts), key=measure_imbalance)


def _draw_groups(
    group_strata: np.ndarray, group_sizes: np.ndarray, share: float, rng: np.random.Generator, min_groups: int
) -> np.ndarray:
    """Return a mask of random groups that hold about `share` of the rows of each stratum."""
    shuffled = rng.permutation(len(group_strata))
    shuffled = shuffled[np.argsort(group_strata[shuffled], kind="stable")]
    is_drawn, rounding_error = np.zeros(len(group_strata), bool), 0.0
    for members in np.split(shuffled, np.flatnonzero(np.diff(group_strata[shuffled])) + 1):
        cumulative_sizes = np.concatenate([[0], np.cumsum(group_sizes[members])])
        target_size = share * cumulative_sizes[-1] + rounding_error
        nearest_count = int(np.abs(cumulative_sizes - target_size).argmin())
        group_count = min(max(nearest_count, min_groups), len(members) - 1)
        is_drawn[members[:group_count]] = True
        # The rounding error is carried over, or many small strata would all round in the same direction.
        rounding_error = float(np.clip(target_size - cumulative_sizes[group_count], -1, 1))
    return is_drawn
