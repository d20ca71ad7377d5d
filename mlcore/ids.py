"""Parsing of test-set ids, and an index that matches a file's rows to them."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlcore.id_hashing import argsort_by_hash, hash_strings, to_byte_matrix
from mlcore.tables import arrays
from mlcore.tables.numbers import read_integers

_INTEGER_PATTERN = r"0|-?[1-9][0-9]{0,17}"
_INTEGER_AS_FLOAT_PATTERN = rf"({_INTEGER_PATTERN})[.,]0+|-?[0-9][.,][0-9]+[eE]\+[0-9]+|[1-9]e\+[0-9]+"
_DATE_PATTERN = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
# Below this row count, Arrow's hash table is as fast as sorting by hash.
_MIN_ROWS_FOR_HASH_SORT = 10_000
_BLOCK_ROWS = 16_384


def parse_ids(strings: arrays.Column) -> pa.Array:
    """Return `strings` as int64 if every id is unambiguously an integer, and otherwise unchanged.

    One id such as '007', '0013_01' or '139e5324' keeps the whole column as strings.
    """
    pattern = f"{_INTEGER_PATTERN}|{_INTEGER_AS_FLOAT_PATTERN}"
    if arrays.match_pattern(strings[:100], pattern).all() and arrays.match_pattern(strings, pattern).all():
        integers = read_integers(strings)
        if not integers.null_count:
            return arrays.combine_chunks(integers)
    return arrays.combine_chunks(strings)


def normalise_ids(strings: arrays.Column) -> arrays.Column:
    """Return `strings` in Unicode form NFD, with timestamps in one format.

    macOS stores the 'é' of a file name as two code points, and a workbook omits a time of 00:00:00.
    """
    # Each conversion is much slower than the check that precedes it.
    if not pc.all(pc.string_is_ascii(strings)).as_py():
        strings = pc.utf8_normalize(strings, "NFD")
    if pc.any(pc.match_substring(strings, "T")).as_py():
        strings = pc.replace_substring_regex(strings, f"^({_DATE_PATTERN})T", r"\1 ")
    if pc.any(pc.ends_with(strings, " 00:00:00")).as_py():
        strings = pc.replace_substring_regex(strings, f"^({_DATE_PATTERN}) 00:00:00$", r"\1")
    return strings


class IdIndex:
    """The ids of a test set, in the answer key's row order. Immutable, so threads may share an instance."""

    def __init__(self, values: pa.Array) -> None:
        self.values = values
        self.is_integer = values.type == pa.int64()

    def __len__(self) -> int:
        return len(self.values)

    def convert_column(self, cells: arrays.Column) -> arrays.Column:
        """Convert `cells` to the type of these ids, with null where that is impossible."""
        return read_integers(cells) if self.is_integer else cells.cast(pa.string())

    def find_rows(self, file_ids: arrays.Column) -> np.ndarray:
        """Return the row index of each of `file_ids`, or -1 for an unknown id."""
        return arrays.to_numpy(pc.index_in(file_ids, value_set=self.values), fill_value=-1)

    def is_unique(self) -> bool:
        """Return whether no id occurs twice."""
        numbers = np.sort(
            self._integers if self.is_integer else hash_strings(self.values, self._hash_word_count)
        )
        return bool((numbers[1:] != numbers[:-1]).all()) or len(self.values.unique()) == len(self)

    def contains_any(self, candidates: pa.Array) -> bool:
        """Return whether any of `candidates`, a short array, is one of these ids."""
        return pc.any(pc.is_in(self.values, value_set=candidates)).as_py()

    def is_equal(self, file_ids: arrays.Column) -> bool:
        """Return whether `file_ids` are these ids in the same order."""
        return arrays.is_equal(file_ids, self.values)

    def find_permutation(self, file_ids: arrays.Column) -> np.ndarray | None:
        """Return the index in `file_ids` of each of these ids, or None unless each occurs exactly once."""
        if len(file_ids) != len(self) or file_ids.null_count:
            return None
        if self.is_integer:
            return self._find_integer_permutation(arrays.to_numpy(file_ids))
        if len(self) < _MIN_ROWS_FOR_HASH_SORT:
            return _find_permutation_by_lookup(self.values, arrays.combine_chunks(file_ids))
        if _count_bytes(file_ids) != self._byte_count:
            return None
        # Equal ids have equal hashes, so sorting both sides by hash pairs all rows except collisions.
        ranks = self._hash_ranks
        order = argsort_by_hash(file_ids, self._hash_word_count).take(ranks)
        strings = arrays.combine_chunks(file_ids)
        if not len(mismatches := self._find_mismatches(strings, order)):
            return order
        mismatch_order = _find_permutation_by_lookup(
            arrays.take_rows(self.values, mismatches), arrays.take_rows(strings, order[mismatches])
        )
        if mismatch_order is None:
            return None
        order[mismatches] = order[mismatches][mismatch_order]
        return order

    @cached_property
    def sort_order(self) -> np.ndarray:
        """The row indices sorted by id. Unlike the file's order, this reveals nothing about labels."""
        return arrays.to_numpy(pc.sort_indices(self.values).cast(pa.int64()))

    @cached_property
    def normalised(self) -> IdIndex | None:
        """These ids after `normalise_ids`. None if they have no accents or dates, or if two would collide."""
        if self.is_integer:
            return None
        has_accents = not pc.all(pc.string_is_ascii(self.values)).as_py()
        if not has_accents and not arrays.match_pattern(self.values[:1], f"{_DATE_PATTERN}.*").all():
            return None
        ids = IdIndex(normalise_ids(self.values))
        return ids if ids.is_unique() else None

    def is_permutation(self, cells: arrays.Column) -> bool:
        """Return whether `cells` hold each of these ids exactly once."""
        file_ids = self.convert_column(cells)
        return self.is_equal(file_ids) or self.find_permutation(file_ids) is not None

    def _find_mismatches(self, strings: pa.Array, order: np.ndarray) -> np.ndarray:
        """Return the rows whose id differs from the element of `strings` that `order` pairs it with."""
        expected, actual = self._byte_matrix, to_byte_matrix(strings)
        if expected is None or actual is None or expected.shape != actual.shape:
            return np.flatnonzero(
                arrays.to_numpy(pc.not_equal(arrays.take_rows(strings, order), self.values))
            )
        # Fixed-length ids form a byte matrix, whose rows are gathered three times as fast as strings.
        mismatches = [np.empty(0, np.intp)]
        for start in range(0, len(order), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            differs = actual.take(order[block], axis=0) != expected[block]
            if differs.any():
                mismatches.append(start + np.flatnonzero(differs.any(axis=1)))
        return np.concatenate(mismatches)

    @cached_property
    def _byte_matrix(self) -> np.ndarray | None:
        return to_byte_matrix(self.values)

    def _find_integer_permutation(self, file_ids: np.ndarray) -> np.ndarray | None:
        low, high = self._value_range
        if file_ids.min() != low or file_ids.max() != high:
            return None
        # A dense range of ids allows a lookup table, which is faster than sorting.
        if high - low < 8 * len(self):
            rows = np.full(high - low + 1, -1, np.int32)
            rows[file_ids - low] = np.arange(len(file_ids), dtype=np.int32)
            order = rows if self._is_consecutive else rows.take(self._integers - low)
            return order if order.min() >= 0 else None
        order = np.empty(len(file_ids), np.intp)
        order[self.sort_order] = file_ids.argsort()
        return order if np.array_equal(file_ids.take(order), self._integers) else None

    @cached_property
    def _integers(self) -> np.ndarray:
        return arrays.to_numpy(self.values)

    @cached_property
    def _is_consecutive(self) -> bool:
        return bool((np.diff(self._integers) == 1).all())

    @cached_property
    def _value_range(self) -> tuple[int, int]:
        return int(self._integers.min()), int(self._integers.max())

    @cached_property
    def _byte_count(self) -> int:
        return _count_bytes(self.values)

    @cached_property
    def _hash_word_count(self) -> int:
        return min((pc.max(pc.binary_length(self.values)).as_py() + 7) // 8, 16)

    @cached_property
    def _hash_ranks(self) -> np.ndarray:
        ranks = np.empty(len(self), np.intp)
        ranks[argsort_by_hash(self.values, self._hash_word_count)] = np.arange(len(self))
        return ranks


def _count_bytes(strings: arrays.Column) -> int:
    return pc.sum(pc.binary_length(strings)).as_py()


def _find_permutation_by_lookup(expected_ids: pa.Array, file_ids: pa.Array) -> np.ndarray | None:
    order = pc.index_in(expected_ids, value_set=file_ids)
    return None if order.null_count else arrays.to_numpy(order)
