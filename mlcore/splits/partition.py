"""Assigns each sample of a labelled table to training, public or private."""

from dataclasses import dataclass

import numpy as np

from mlcore.exceptions import InvalidSolution
from mlcore.formatting import format_count, quote_value
from mlcore.metrics import Metric
from mlcore.splits.column_roles import ColumnRoles
from mlcore.splits.duplicates import find_duplicates, link_samples
from mlcore.splits.sampling import compute_strata, draw_stratified
from mlcore.splits.times import TRAINING, assign_usage_by_time, read_times
from mlcore.splits.usage import draw_usage
from mlcore.tables import Table, arrays


@dataclass(frozen=True)
class Partition:
    """The split of each sample, which is a row or all rows of a series.

    Samples are numbered from 0 in order of appearance.
    """

    # Each row's sample, and each sample's first row.
    row_samples: np.ndarray
    first_rows: np.ndarray
    # TRAINING, PUBLIC or PRIVATE for each sample.
    usage: np.ndarray
    # The samples of each file, in the order of their new ids.
    train_samples: np.ndarray
    test_samples: np.ndarray
    # Each sample's time, in a split by time.
    times: np.ndarray | None
    notes: list[str]


def partition_samples(
    table: Table,
    roles: ColumnRoles,
    truth: np.ndarray,
    metric: Metric,
    test_share: float,
    public_share: float,
    rng: np.random.Generator,
) -> Partition:
    """Split by time if `roles` has a time column, and otherwise at random. Raises InvalidSolution."""
    row_samples = np.arange(len(table)) if roles.series is None else _encode_column(table, roles.series)
    first_rows = np.unique(row_samples, return_index=True)[1]
    groups = None if roles.group is None else _encode_column(table, roles.group)[first_rows]
    duplicate_codes = find_duplicates(table, roles.features, row_samples, roles.time)
    order, notes = rng.permutation(len(first_rows)), []
    if roles.time is None:
        times = None
        keys = [duplicate_codes, groups, _find_repeated_ids(table, roles)]
        blocks = link_samples([key for key in keys if key is not None])
        strata = compute_strata(truth[first_rows], metric, has_groups=groups is not None)
        usage = _draw_partition(strata, blocks, test_share, public_share, rng)
        if copy_count := len(duplicate_codes) - len(np.unique(duplicate_codes)):
            copies = format_count(copy_count, "copy", "copies")
            notes.append(f"{copies} of other rows stayed in the same split as the original.")
    else:
        times = _read_start_times(table, roles.time, row_samples, notes)
        # Series may all start at one time, so each is a block, whose ties are broken at random.
        units = groups if groups is not None or roles.series is None else np.arange(len(first_rows))
        usage = assign_usage_by_time(_rank_blocks(times, units, rng), test_share, public_share)
        order = order[np.lexsort((np.nan_to_num(times, nan=-np.inf)[order], usage[order]))]
        is_later_copy = usage > _compute_minimums(usage, duplicate_codes)[duplicate_codes]
        order = order[~is_later_copy[order]]
        if copy_count := int(is_later_copy.sum()):
            copies = format_count(copy_count, "later copy", "later copies")
            notes.append(f"Left out {copies} of rows in an earlier split.")
    is_training = usage[order] == TRAINING
    if is_training.all():
        raise InvalidSolution.from_problem(
            "empty_split", "All rows repeat earlier ones, so none is left to test on."
        )
    return Partition(row_samples, first_rows, usage, order[is_training], order[~is_training], times, notes)


def _encode_column(table: Table, column: int) -> np.ndarray:
    return arrays.factorize_column(table.columns[column])[1]


def _find_repeated_ids(table: Table, roles: ColumnRoles) -> np.ndarray | None:
    """Return the codes of an id column with some repeats, since such rows describe one sample."""
    if roles.id is None or roles.series is not None or table.columns[roles.id].null_count:
        return None
    codes = _encode_column(table, roles.id)
    return codes if codes.max() >= len(table) / 5 else None


def _draw_partition(
    strata: np.ndarray, blocks: np.ndarray, test_share: float, public_share: float, rng: np.random.Generator
) -> np.ndarray:
    """Draw the test samples, and the public ones among them. Samples with equal `blocks` stay together."""
    has_blocks = blocks.max() + 1 < len(blocks)
    is_test = draw_stratified(strata, blocks if has_blocks else None, test_share, rng, min_groups=2)
    if not is_test.any():
        raise InvalidSolution.from_problem(
            "empty_split", "All rows are in one group or repeat each other, so none is left to test on."
        )
    usage = np.full(len(strata), TRAINING)
    usage[is_test] = draw_usage(strata[is_test], blocks[is_test] if has_blocks else None, public_share, rng)
    return usage


def _read_start_times(table: Table, column: int, row_samples: np.ndarray, notes: list[str]) -> np.ndarray:
    """Return each sample's earliest time, or NaN if it has none."""
    name = quote_value(table.names[column])
    if (times := read_times(table, column, notes)) is None:
        raise InvalidSolution.from_problem(
            "not_a_number",
            f"The time column {name} holds neither dates nor numbers. Write dates as 2030-03-01, or choose "
            "another column or a random split.",
        )
    start_times = _compute_minimums(times, row_samples)
    if missing_count := int(np.isnan(start_times).sum()):
        notes.append(f"Put {format_count(missing_count, 'row')} with no {name} in the training file.")
    return start_times


def _rank_blocks(times: np.ndarray, blocks: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    """Return `times`, or else each sample's rank by the start of its block, with ties broken at random."""
    if blocks is None:
        return times
    starts = np.nan_to_num(_compute_minimums(times, blocks), nan=-np.inf)
    return np.argsort(np.lexsort((rng.random(len(starts)), starts)))[blocks].astype(float)


def _compute_minimums(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return the least of `values` for each of `codes`, ignoring NaN."""
    minimums = np.full(codes.max() + 1, np.nan)
    np.fmin.at(minimums, codes, values)
    return minimums
