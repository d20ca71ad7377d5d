"""Looks up test rows in other data files by content, as a student could even if the ids are new."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlcore.formatting import quote_value
from mlcore.review.answers import MIN_COMPARED_ROWS, get_truths, is_answer_column, is_named_as_target
from mlcore.review.finding import Finding, FindingLevel
from mlcore.review.pairing import RowPairing, get_id_ranks
from mlcore.review.scanned_table import DIGEST_COLUMN, ScannedTable
from mlcore.scoring.answer_key import AnswerKey
from mlcore.splits.derived_columns import find_derived_columns
from mlcore.splits.row_identity import are_identifying, hash_rows, is_document_column, normalise_column
from mlcore.splits.sampling import sample_row_indexes, take_table_rows
from mlcore.tables import Table, arrays, normalise_name

MIN_MATCHES = 10
# Copies of a smaller share of the test rows are reported as info, which does not block publishing.
_MIN_ERROR_SHARE = 0.01
# A join on only some of the columns must match this share of the test rows.
_MIN_PARTIAL_KEY_SHARE = 0.1
_MAX_SINGLE_KEYS = 3
_MAX_CHANCE_PROBABILITY = 1e-6
# Limits on the test columns, and on the other table's columns, that are matched by their values.
_MAX_RENAMED_COLUMNS = 12
_MAX_SEARCHED_COLUMNS = 200
# A labelled table has up to this many columns, an id and the target, besides the features.
_MAX_EXTRA_COLUMNS = 2

# Pairs of a column of the test rows and a column of the other table.
type JoinKey = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class _JoinResult:
    """Test rows, and the rows of another table that have the same content."""

    join_key: JoinKey
    test_rows: np.ndarray
    source_rows: np.ndarray
    # The share of the distinct test rows that matched.
    share: float


class ContentIndex:
    """A sample of test rows, indexed for joins on their content."""

    def __init__(self, key: AnswerKey, pairing: RowPairing) -> None:
        self.key = key
        self.pairing = pairing
        table = pairing.table
        self.distinct_values: dict[int, pa.Array] = {}
        self.codes: dict[int, np.ndarray] = {}
        self.document_columns: list[int] = []
        # The paths of an archive's members do not identify their content, so only the digest is used.
        has_digest = DIGEST_COLUMN in table.names
        for column in [table.names.index(DIGEST_COLUMN)] if has_digest else pairing.content_columns:
            if not is_named_as_target(key, table.names[column]):
                values = normalise_column(table, column)
                self.distinct_values[column], self.codes[column] = arrays.factorize_column(values)
                if has_digest or is_document_column(values):
                    self.document_columns.append(column)
        # The most selective column comes first, since it leaves the fewest rows to compare further.
        self.columns = sorted(self.codes, key=lambda column: -len(self.distinct_values[column]))

    def has_content(self) -> bool:
        """Return whether any indexed column has more than one value."""
        return any(len(values) > 1 for values in self.distinct_values.values())

    def find_copies(self, source: ScannedTable, label_tables: Sequence[ScannedTable]) -> Finding | None:
        """Return a finding if `source` repeats test rows, with their answers in it or in `label_tables`."""
        matches = [
            match
            for join_key, min_share in self._list_join_keys(source.table).items()
            if (match := self._join_rows(source.table, join_key)) and match.share >= min_share
        ]
        seen_matches = set()
        for match in sorted(matches, key=lambda match: -match.share):
            if (rows := match.source_rows.tobytes()) not in seen_matches:
                seen_matches.add(rows)
                if location := self._locate_answers(source, match, label_tables):
                    return self._make_finding(source, match, location)
        return None

    def _list_join_keys(self, source: Table) -> dict[JoinKey, float]:
        """Return each set of columns to join on, with the share of test rows that it must match."""
        names = self.pairing.table.names
        by_name = {normalise_name(name): index for index, name in enumerate(source.names)}
        pairs = {
            column: by_name[name]
            for column in self.columns
            if (name := normalise_name(names[column])) in by_name
        }
        complete_keys = [tuple(pairs.items())]
        extra_count = len(source.names) - len(self.columns)
        if len(pairs) < len(self.columns) and 0 <= extra_count <= _MAX_EXTRA_COLUMNS:
            indexes = {column: index for index, column in enumerate(sorted(self.columns))}
            for offset in range(extra_count + 1):
                complete_keys.append(tuple((column, indexes[column] + offset) for column in self.columns))
        pairs |= self._match_renamed_columns(source, pairs)
        paired = [(column, pairs[column]) for column in self.columns if column in pairs]
        complete_keys += [((column, pairs[column]),) for column in self.document_columns if column in pairs]
        # Some columns may have been cleaned or recoded, so the most selective ones are tried without them.
        partial_keys = [
            self._shorten_join_key(paired[start:], len(source)) for start in range(_MAX_SINGLE_KEYS)
        ]
        partial_keys += [
            (pair,)
            for pair in paired[:_MAX_SINGLE_KEYS]
            if len(self.distinct_values[pair[0]]) > len(self.pairing.table) / 2
        ]
        join_keys = dict.fromkeys(partial_keys, _MIN_PARTIAL_KEY_SHARE) | dict.fromkeys(complete_keys, 0.0)
        return {join_key: min_share for join_key, min_share in join_keys.items() if join_key}

    def _match_renamed_columns(self, source: Table, pairs: dict[int, int]) -> dict[int, int]:
        """Pair selective columns that are not in `pairs` with the `source` columns of most similar values."""
        columns = [column for column in self.columns[:_MAX_RENAMED_COLUMNS] if column not in pairs]
        candidates = sorted(set(range(len(source.names))).difference(pairs.values()))
        if not columns or len(candidates) > _MAX_SEARCHED_COLUMNS:
            return {}
        sample = take_table_rows(source, sample_row_indexes(len(source)))
        source_values = {index: normalise_column(sample, index).unique() for index in candidates}
        similarities = []
        for column, (index, values) in product(columns, source_values.items()):
            if values.type == (test_values := self.distinct_values[column]).type:
                shared_count = pc.sum(pc.is_in(values, value_set=test_values)).as_py()
                similarities.append(
                    (shared_count / (len(test_values) + len(values) - shared_count), column, index)
                )
        matched: dict[int, int] = {}
        for similarity, column, index in sorted(similarities, reverse=True):
            if similarity and column not in matched and index not in matched.values():
                matched[column] = index
        return matched

    def _shorten_join_key(self, pairs: list[tuple[int, int]], source_count: int) -> JoinKey:
        """Return the fewest leading `pairs`, two or more, that identify a row among `source_count`."""
        for count in range(2, min(len(pairs), _MAX_RENAMED_COLUMNS)):
            if are_identifying((self.codes[column] for column, _ in pairs[:count]), source_count):
                return tuple(pairs[:count])
        return tuple(pairs)

    def _join_rows(self, source: Table, join_key: JoinKey) -> _JoinResult | None:
        """Return the rows that are equal in `join_key`, unless they are too few or equal by coincidence."""
        source_rows, source_hashes = np.arange(len(source)), np.zeros(len(source), np.uint64)
        test_hashes = np.zeros(len(self.pairing.table), np.uint64)
        for column, source_column in join_key:
            remaining = take_table_rows(source.keep_columns([source_column]), source_rows)
            test_values = self.distinct_values[column]
            values = normalise_column(remaining, 0, as_numbers=test_values.type != pa.string())
            codes = arrays.to_numpy(pc.index_in(values, value_set=test_values), fill_value=-1)
            test_hashes = hash_rows([test_hashes, self.codes[column]])
            source_hashes = hash_rows([source_hashes, codes])
            is_kept = arrays.to_numpy(
                pc.is_in(arrays.from_numpy(source_hashes), arrays.from_numpy(test_hashes))
            )
            source_rows, source_hashes = source_rows[is_kept], source_hashes[is_kept]
            if len(source_rows) < MIN_MATCHES:
                return None
        hashes, test_rows, counts = np.unique(test_hashes, return_index=True, return_counts=True)
        _, matched, source_indexes = np.intersect1d(hashes, source_hashes, return_indices=True)
        share = len(matched) / len(hashes)
        if len(matched) < MIN_MATCHES or not self._is_beyond_chance(join_key, len(source), share, counts):
            return None
        # Duplicate rows of `source` may have different answers, so unique rows are preferred.
        source_counts = np.unique(source_hashes, return_counts=True)[1]
        if np.count_nonzero(is_single := source_counts == 1) >= max(MIN_COMPARED_ROWS, len(matched) / 4):
            matched, source_indexes = matched[is_single], source_indexes[is_single]
        order = np.argsort(test_rows[matched])
        return _JoinResult(join_key, test_rows[matched][order], source_rows[source_indexes][order], share)

    def _is_beyond_chance(
        self, join_key: JoinKey, source_count: int, share: float, counts: np.ndarray
    ) -> bool:
        """Return whether an independent sample of `source_count` rows would match far fewer than `share`.

        `counts` says how often each distinct test row occurs.
        """
        columns = [column for column, _ in join_key]
        if not set(self.document_columns).isdisjoint(columns):
            return True
        if len(columns) > 1 and are_identifying((self.codes[column] for column in columns), source_count):
            return True
        # The Good–Turing estimate of how often a row that occurs once here occurs in the other table.
        single_count, double_count = int((counts == 1).sum()), int((counts == 2).sum())
        expected_copies = 2 * (double_count + 1) / max(1, single_count) * source_count / counts.sum()
        chance_share = 1 - np.exp(-expected_copies) * single_count / len(counts)
        return bool(
            single_count >= MIN_COMPARED_ROWS and share > min((1 + chance_share) / 2, 3 * chance_share + 0.1)
        )

    def _locate_answers(
        self, source: ScannedTable, match: _JoinResult, label_tables: Sequence[ScannedTable]
    ) -> str | None:
        """Describe where the answers to the matched rows are, or return None if they were not found."""
        key_rows = self.pairing.key_rows[match.test_rows]
        truths, times = get_truths(self.key, key_rows), get_id_ranks(self.key, key_rows)
        feature_names = {normalise_name(self.pairing.table.names[column]) for column in self.columns}
        joined_columns = {source_column for _, source_column in match.join_key}
        matched = take_table_rows(source.table, match.source_rows)
        other_columns = [
            index
            for index, name in enumerate(matched.names)
            if index not in joined_columns and normalise_name(name) not in feature_names
        ]
        candidates = [(source.name, matched, other_columns)]
        for label_table in label_tables if source.name != self.pairing.table_name else ():
            for rows in _iter_label_rows(matched, match.source_rows, source, label_table):
                candidates.append(
                    (
                        label_table.name,
                        take_table_rows(label_table.table, rows),
                        list(range(len(label_table.table.names))),
                    )
                )
        for name, table, columns in candidates:
            answer_columns = [
                column for column in columns if is_answer_column(self.key, table, column, truths)
            ]
            if answer_columns := answer_columns or find_derived_columns(table, columns, truths[0], times):
                return f"{table.describe_column(answer_columns[0])} of {quote_value(name)}"
        if self.key.classes and self._is_class_listing(truths[0]):
            return "the selection of its rows, which all have the same class"
        return None

    def _is_class_listing(self, truth: np.ndarray) -> bool:
        """Return whether the class codes `truth` are all equal, and cover half of that class's test rows."""
        is_of_class = get_truths(self.key, self.pairing.key_rows)[0] == truth[0]
        is_beyond_chance = is_of_class.mean() ** len(truth) < _MAX_CHANCE_PROBABILITY
        return bool(np.ptp(truth) == 0 and is_beyond_chance and len(truth) >= is_of_class.sum() / 2)

    def _make_finding(self, source: ScannedTable, match: _JoinResult, location: str) -> Finding:
        row_count = round(match.share * self.pairing.row_count)
        amount = "All" if match.share == 1 else f"About {row_count:,}"
        message = (
            f"{amount} test rows are also in {quote_value(source.name)}, with their answers in {location}."
        )
        if match.share >= 0.5:
            advice = "Students could look them up, even with different ids. Remove the file."
            return Finding("error", "solution_in_downloads", f"{message} {advice}", source.file_name)
        advice = "Remove those rows from the file, or split the data again so that duplicates stay together."
        level: FindingLevel = "error" if match.share >= _MIN_ERROR_SHARE else "info"
        return Finding(level, "duplicate_rows", f"{message} {advice}", source.file_name)


def _iter_label_rows(
    matched: Table, source_rows: np.ndarray, source: ScannedTable, labels: ScannedTable
) -> Iterator[np.ndarray]:
    """Yield the rows of `labels` that may belong to `source_rows` of `source`: by order, and by id."""
    if labels.name == source.name:
        return
    if len(labels.table) == source.row_count:
        yield source_rows
    if len(labels.table.names) > 1:
        label_ids = arrays.combine_chunks(labels.table.get_strings(0))
        for column in range(len(matched.names))[:3]:
            rows = pc.index_in(matched.get_strings(column), value_set=label_ids)
            if not rows.null_count:
                yield arrays.to_numpy(rows)
