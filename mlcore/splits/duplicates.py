"""Finds duplicate samples, which must stay in the same split."""

from collections.abc import Sequence

import numpy as np
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from mlcore.splits.row_identity import are_identifying, hash_rows, is_document_column, normalise_column
from mlcore.tables import Table, arrays

# Fewer distinct rows than this, each repeated many times, are category combinations and not duplicates.
_MIN_DISTINCT_ROWS = 50
# A text that exceeds both limits is a placeholder such as 'No comment', and not a duplicate.
_MAX_DUPLICATE_ROWS = 20
_MAX_DUPLICATE_SHARE = 0.05


def find_duplicates(
    table: Table, columns: Sequence[int], row_samples: np.ndarray, time_column: int | None
) -> np.ndarray:
    """Return a code for each sample, equal for samples that have the same `columns` or the same long text.

    `row_samples` has each row's sample, numbered from 0. The rows of a series are one sample. Rows that
    differ only in `time_column` are different measurements.
    """
    sample_count = int(row_samples.max()) + 1
    content_codes, document_codes = [], []
    for column in columns if time_column is None else sorted({*columns, time_column}):
        values = normalise_column(table, column)
        codes = arrays.factorize_column(values)[1]
        if is_document_column(values):
            document_codes.append(codes)
        if column == time_column or not _is_row_counter(values):
            content_codes.append(codes)
    keys: list[np.ndarray] = [np.arange(sample_count)]
    if content_codes and sample_count < len(table):
        series_hashes = np.zeros(sample_count, np.uint64)
        np.add.at(series_hashes, row_samples, hash_rows([*content_codes, _compute_step_indexes(row_samples)]))
        keys.append(series_hashes)
    elif content_codes:
        row_hashes = hash_rows(content_codes)
        is_varied = len(np.unique(row_hashes)) >= min(_MIN_DISTINCT_ROWS, len(table) / 3)
        if is_varied or document_codes or are_identifying(content_codes, len(table)):
            keys += [row_hashes, *map(_separate_placeholders, document_codes)]
    return link_samples(keys)


def link_samples(keys: Sequence[np.ndarray]) -> np.ndarray:
    """Return a code for each sample, equal for samples that are connected by a value in any of `keys`."""
    samples = np.arange(len(keys[0]))
    first_matches = []
    for key in keys:
        _, first_samples, codes = np.unique(key, return_index=True, return_inverse=True)
        first_matches.append(first_samples[codes])
    edges = np.tile(samples, len(keys)), np.concatenate(first_matches)
    graph = coo_array((np.ones(len(edges[0]), bool), edges), shape=(len(samples), len(samples)))
    return connected_components(graph, directed=False)[1]


def _is_row_counter(values: arrays.Column) -> bool:
    """Return whether `values` are row numbers, which would make every row look different."""
    return values.type == "double" and bool((np.diff(arrays.to_numpy(values).clip(-1e18, 1e18)) == 1).all())


def _compute_step_indexes(row_samples: np.ndarray) -> np.ndarray:
    """Return each row's index among the rows of its sample."""
    order = np.argsort(row_samples, kind="stable")
    steps = np.empty(len(row_samples), np.int64)
    steps[order] = np.arange(len(row_samples)) - np.searchsorted(row_samples[order], row_samples[order])
    return steps


def _separate_placeholders(codes: np.ndarray) -> np.ndarray:
    """Return `codes` with a unique code for each row that holds a placeholder text."""
    is_placeholder = np.bincount(codes)[codes] > max(_MAX_DUPLICATE_ROWS, _MAX_DUPLICATE_SHARE * len(codes))
    return np.where(is_placeholder, -1 - np.arange(len(codes)), codes)
