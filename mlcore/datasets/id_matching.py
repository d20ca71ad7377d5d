"""Matches rows across files by their ids."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np

from mlcore.exceptions import InvalidFile
from mlcore.formatting import MAX_EXAMPLES, format_count, format_quoted_list
from mlcore.tables import arrays
from mlcore.tables.numbers import read_integers

_EXTENSION_PATTERN = re.compile(r"\.[a-z][a-z0-9]{1,3}$")


def locate_ids(requested_ids: Sequence[str], available_ids: Sequence[str], source_name: str) -> np.ndarray:
    """Return the index in `available_ids` of each of `requested_ids`.

    Ids are compared as text, then as integers, then as file names without directory, letter case or
    extension. A normalisation is used only if it keeps `available_ids` distinct. Raises InvalidFile for
    missing or repeated ids, with `source_name` as the name of `available_ids`.
    """
    require_distinct_ids(available_ids, source_name)
    missing_ids = list(requested_ids)
    for normalise_ids in _ID_NORMALISERS:
        row_by_id = {key: row for row, key in enumerate(normalise_ids(available_ids))}
        if len(row_by_id) < len(available_ids):
            continue
        rows = np.array([row_by_id.get(key, -1) for key in normalise_ids(requested_ids)], dtype=np.intp)
        if (rows >= 0).all():
            return rows
        missing_ids = min(missing_ids, list(compress(requested_ids, rows < 0)), key=len)
    raise InvalidFile.from_problem(
        "missing_ids",
        f"{format_count(len(missing_ids), 'id is', 'ids are')} missing from {source_name}: "
        f"{format_quoted_list(missing_ids, MAX_EXAMPLES)}. "
        f"The ids there look like {format_quoted_list(available_ids[:MAX_EXAMPLES])}.",
    )


def map_ids_to_array_rows(ids: Sequence[str], row_count: int, source_name: str) -> np.ndarray:
    """Return the row for each of `ids` in an array of `row_count` rows that has no ids.

    Consecutive integers, from any start, determine the rows. Other ids are taken in their given order.
    Raises InvalidFile, with `source_name` as the name of `ids`, if the counts differ.
    """
    if len(ids) != row_count:
        raise InvalidFile.from_problem(
            "missing_ids",
            f"There are {row_count:,} samples but {source_name} has {format_count(len(ids), 'row')}. "
            "It needs one row for each sample.",
        )
    numbers = _parse_integers(ids)
    if all(isinstance(number, int) for number in numbers):
        rows = np.array(numbers) - np.min(numbers)
        if np.array_equal(np.sort(rows), np.arange(row_count)):
            return rows
    return np.arange(row_count)


def require_distinct_ids(ids: Sequence[str], source_name: str) -> None:
    """Raise InvalidFile, with `source_name` as the name of `ids`, if an id is repeated."""
    if len(set(ids)) < len(ids):
        repeated = [value for value, count in Counter(ids).items() if count > 1]
        raise InvalidFile.from_problem(
            "duplicate_ids",
            f"Ids are repeated in {source_name}: {format_quoted_list(repeated, MAX_EXAMPLES)}.",
        )


def _parse_integers(ids: Sequence[str]) -> list[int | str]:
    """Return `ids` with every integer parsed, and other ids unchanged."""
    numbers = read_integers(arrays.from_strings(ids)).to_pylist()
    return [text if number is None else number for text, number in zip(ids, numbers, strict=True)]


def _make_path_normaliser(component_count: int) -> Callable[[Sequence[str]], list[str]]:
    """Return a function that reduces paths to their last `component_count` components, without extension."""

    def normalise_paths(ids: Sequence[str]) -> list[str]:
        paths = (_EXTENSION_PATTERN.sub("", text.casefold()).replace("\\", "/") for text in ids)
        return ["/".join(path.split("/")[-component_count:]) for path in paths]

    return normalise_paths


# From the strictest to the loosest.
_ID_NORMALISERS: list[Callable[[Sequence[str]], Sequence[int | str]]] = [
    list,
    _parse_integers,
    _make_path_normaliser(1),
    _make_path_normaliser(2),
    lambda ids: _parse_integers(_make_path_normaliser(1)(ids)),
]
