"""Checks that the test data and the sample submission among the data files match the answer key."""

from collections.abc import Iterator
from pathlib import PurePosixPath

import numpy as np

from mlcore.datasets.file_names import tokenise_name
from mlcore.exceptions import InvalidSubmission
from mlcore.formatting import format_count, format_quoted_list, quote_value
from mlcore.review.answers import is_named_as_target
from mlcore.review.finding import Finding
from mlcore.review.pairing import find_key_rows, list_id_candidates
from mlcore.review.scanned_table import ScannedTable
from mlcore.scoring.answer_key import AnswerKey
from mlcore.scoring.solution_file import ID_NAME_PATTERN
from mlcore.tables import arrays, normalise_name, write_csv

_DOCUMENTATION_WORDS = {
    "readme",
    "description",
    "notes",
    "md",
    "py",
    "ipynb",
    "html",
    "r",
    "sh",
    "json",
    "yaml",
}
_PLACEHOLDER_PROBLEM_CODES = {"empty_values", "unknown_label", "not_a_number", "out_of_range"}


class ConsistencyCheck:
    """Collects the tables that are named as test data or as a sample submission, and reports mismatches."""

    def __init__(self, key: AnswerKey) -> None:
        self.key = key
        self._key_row_count = len(key.truth)
        self._findings: list[Finding] = []
        # Which rows of the key have test data with their id, and the first data file that has any.
        self._is_covered = np.zeros(self._key_row_count, bool)
        self._covering_file_name = ""
        self._has_complete_listing = False
        # The name, kind and row count of each test table that has no ids.
        self._tables_without_ids: list[tuple[str, str, int]] = []

    def add_table(self, scanned: ScannedTable) -> None:
        """Check `scanned` if its name marks it as test data or as a sample submission."""
        words = tokenise_name(PurePosixPath(scanned.name).name)
        if scanned.kind != "listing" and words & _DOCUMENTATION_WORDS:
            return
        if "txt" in words and "submission" in words and scanned.row_count < self._key_row_count / 2:
            return  # Instructions, such as 'submission_format.txt'.
        if scanned.kind == "table" and (
            "submission" in words or (words <= {"sample", "csv"} and "sample" in words)
        ):
            self._check_sample(scanned)
        elif scanned.part == "test":
            self._check_test_data(scanned)

    def iter_findings(self) -> Iterator[Finding]:
        """Yield the findings for all tables that were added."""
        yield from self._findings
        key_row_count = self._key_row_count
        is_complete = bool(self._is_covered.all()) or self._has_complete_listing
        is_complete |= any(
            self._has_expected_row_count(kind, row_count) for _, kind, row_count in self._tables_without_ids
        )
        mismatches = [
            (name, kind, row_count)
            for name, kind, row_count in self._tables_without_ids
            if not self._has_expected_row_count(kind, row_count)
        ]
        if sum(row_count for _, _, row_count in mismatches) == key_row_count:
            return  # The test data comes in several parts.
        for name, kind, row_count in mismatches:
            # If the test data is complete, a table of another length is auxiliary data.
            if not is_complete or (kind == "array" and not self._has_complete_listing):
                amount = format_count(row_count, "file" if kind == "listing" else "row")
                yield _make_mismatch_finding(
                    name, f"has {amount} and none of the ids, but the answer key has {key_row_count:,} rows."
                )
        missing_rows = np.setdiff1d(
            np.union1d(self.key.public_rows, self.key.private_rows), np.flatnonzero(self._is_covered)
        )
        if self._covering_file_name and not is_complete and len(missing_rows):
            examples = format_quoted_list(
                arrays.to_strings(arrays.take_rows(self.key.schema.ids.values, missing_rows[:3]))
            )
            message = (
                f"{quote_value(self._covering_file_name)} lacks {len(missing_rows):,} of the answer key's "
                f"{key_row_count:,} ids, such as {examples}. Add the missing rows."
            )
            yield Finding("error", "test_rows_missing", message, self._covering_file_name)

    def _has_expected_row_count(self, kind: str, row_count: int) -> bool:
        # If a table has no header, its first row was read as one.
        return self._key_row_count - row_count in ((0, 1) if kind == "table" else (0,))

    def _check_sample(self, scanned: ScannedTable) -> None:
        table = scanned.table
        try:
            self.key.check(write_csv(table.names, table.columns))
        except InvalidSubmission as error:
            target_columns = [
                column for column, name in enumerate(table.names) if is_named_as_target(self.key, name)
            ]
            has_placeholder = bool(target_columns) and all(
                len(table.columns[column].unique()) == 1 for column in target_columns
            )
            ignored_codes = _PLACEHOLDER_PROBLEM_CODES if has_placeholder else set()
            if problems := [
                problem.message for problem in error.problems if problem.code not in ignored_codes
            ]:
                reason = f"is not a valid submission to this competition. {' '.join(problems)}"
                self._findings.append(_make_mismatch_finding(scanned.name, reason))

    def _check_test_data(self, scanned: ScannedTable) -> None:
        id_column = None if scanned.kind == "array" else self._find_id_column(scanned)
        if id_column is None:
            is_vector = scanned.kind == "array" and scanned.table.names == [""]
            if not is_vector:
                self._tables_without_ids.append((scanned.name, scanned.kind, scanned.row_count))
            if scanned.kind == "listing" and scanned.row_count == self._key_row_count:
                self._has_complete_listing = True
            return
        key_rows = find_key_rows(self.key, scanned.table, id_column)
        id_cells = scanned.table.columns[id_column]
        unknown_ids = arrays.take_rows(id_cells, np.flatnonzero(key_rows < 0)).unique()
        # A listing may include other files, and rows with a target may be the history of a forecast.
        allows_unknown_ids = scanned.kind == "listing" or any(
            is_named_as_target(self.key, name) for name in scanned.table.names
        )
        if len(unknown_ids) and not (allows_unknown_ids and (key_rows >= 0).any()):
            examples = format_quoted_list(arrays.to_strings(unknown_ids[:3]))
            reason = (
                f"has {format_count(len(unknown_ids), 'id')} that the answer key lacks, such as {examples}."
            )
            self._findings.append(_make_mismatch_finding(scanned.name, reason))
            return
        self._is_covered[key_rows[key_rows >= 0]] = True
        self._covering_file_name = self._covering_file_name or scanned.file_name
        self._has_complete_listing |= scanned.kind == "listing" and bool(self._is_covered.all())

    def _find_id_column(self, scanned: ScannedTable) -> int | None:
        """Return the column with all of the key's ids, else one named as an id, else one with 90% key ids."""
        table, key_row_count = scanned.table, self._key_row_count
        match_counts = {
            column: np.count_nonzero(np.unique(find_key_rows(self.key, table, column)) >= 0)
            for column in list_id_candidates(self.key, table)
        }
        best_column = max(match_counts, key=match_counts.__getitem__, default=None)
        if best_column is not None and match_counts[best_column] == key_row_count:
            return best_column
        for column in match_counts if scanned.kind == "table" else ():
            name = table.names[column]
            if normalise_name(name) == normalise_name(self.key.id_column) or (
                ID_NAME_PATTERN.fullmatch(name)
                and len(table) == key_row_count == len(table.columns[column].unique())
            ):
                return column
        if best_column is None or len(table) == key_row_count:
            return None
        return best_column if match_counts[best_column] > 0.9 * len(table) else None


def _make_mismatch_finding(name: str, reason: str) -> Finding:
    return Finding("error", "test_data_mismatch", f"{quote_value(name)} {reason}", name.partition("/")[0])
