"""Searches the data files that students can download for leaked answers and mismatched test data."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, groupby

import numpy as np

from mlcore.classes import MAX_CLASSES, UNKNOWN, list_classes
from mlcore.exceptions import InvalidFile
from mlcore.formatting import format_quoted_list, quote_value
from mlcore.metrics import Input
from mlcore.review.answers import get_truths, is_answer_column, is_named_as_target
from mlcore.review.consistency import ConsistencyCheck
from mlcore.review.file_scanner import FileOpeners, FileScanner
from mlcore.review.finding import MAX_SUBJECT_LENGTH, Finding
from mlcore.review.joins import MIN_MATCHES, ContentIndex
from mlcore.review.pairing import RowPairing, find_pairings, get_id_ranks
from mlcore.review.scanned_table import ScannedTable
from mlcore.scoring.answer_key import AnswerKey
from mlcore.splits.derived_columns import find_derived_columns
from mlcore.splits.sampling import take_table_rows
from mlcore.splits.times import find_time_column, measure_sortedness, read_times
from mlcore.tables import ReadHints, Source, arrays, normalise_name, read_table

# A table of labels has at most an id, a group and the target.
_MAX_LABEL_COLUMNS = 3
_MAX_LABEL_TABLES = 20
_MAX_TEST_TABLES = 8
_MIN_TIME_SORTEDNESS = 0.75


@dataclass(frozen=True)
class DataFileReview:
    """The result of `review_data_files`."""

    findings: list[Finding]
    # Test rows of the key and their times, if the test data has a time column in the order of the ids.
    timeline: tuple[np.ndarray, np.ndarray] | None


def read_training_classes(key: AnswerKey, source: Source) -> list[str]:
    """Return the classes in the table `source` if it has the target column of `key`, and [] otherwise."""
    if not key.classes or len(key.target_columns) > 1:
        return []
    try:
        table = read_table(source, _get_read_hints(key))
    except InvalidFile:
        return []
    target_name = normalise_name(key.target_columns[0])
    cells = next(
        (
            table.columns[column]
            for column, name in enumerate(table.names)
            if normalise_name(name) == target_name
        ),
        None,
    )
    if cells is None or len(cells.unique()) > MAX_CLASSES:
        return []
    labels = list_classes(cells)
    known_flags = [key.schema.classes.get_code(label) != UNKNOWN for label in labels]
    # A sample submission also has the column, but its scores or rankings are not classes.
    new_labels = [label for label, is_known in zip(labels, known_flags, strict=True) if not is_known]
    if not any(known_flags) or (
        key.metric.input is not Input.LABELS and any(_is_prediction(key, label) for label in new_labels)
    ):
        return []
    return labels


def _is_prediction(key: AnswerKey, label: str) -> bool:
    """Return whether `label` is a ranking of known classes or a score, and so not a new class."""
    parts = label.split(key.schema.label_separator)
    is_ranking = all(key.schema.classes.get_code(part) != UNKNOWN for part in parts)
    return is_ranking or (key.schema.classes.is_numeric and "." in label)


def _get_read_hints(key: AnswerKey) -> ReadHints:
    return ReadHints(names=key.schema.read_hints.names)


def review_data_files(
    key: AnswerKey, data_files: FileOpeners, former_test_data: FileOpeners
) -> DataFileReview:
    """Search `data_files` for the answers of `key`, and for test data that does not match it.

    The test rows in `former_test_data`, which students may have, are also looked up in `data_files`.
    """
    scanner, consistency = FileScanner(data_files, _get_read_hints(key)), ConsistencyCheck(key)
    findings: list[Finding] = []
    test_tables: list[RowPairing] = []
    label_tables: list[ScannedTable] = []
    for scanned in scanner:
        consistency.add_table(scanned)
        pairings = list(find_pairings(key, scanned))
        findings += _check_paired_rows(key, scanned, pairings)
        test_tables += _select_test_rows(key, scanned, pairings)
        if len(scanned.table.names) <= _MAX_LABEL_COLUMNS and len(scanned.table) >= MIN_MATCHES:
            label_tables.append(scanned)
            label_tables.sort(key=lambda table: -table.row_count)
            del label_tables[_MAX_LABEL_TABLES:]
    timelines = (_find_timeline(key, pairing) for pairing in test_tables[:_MAX_TEST_TABLES])
    timeline = next(filter(None, timelines), None)
    for scanned in FileScanner(former_test_data, _get_read_hints(key)):
        test_tables += _select_test_rows(key, scanned, list(find_pairings(key, scanned)))
    reported_files = {finding.subject for finding in findings if finding.code == "solution_in_downloads"}
    label_tables = [scanned for scanned in label_tables if scanned.file_name not in reported_files]
    copy_findings = _find_copies(key, scanner, test_tables, label_tables)
    findings += [finding for finding in copy_findings if finding.subject not in reported_files]
    findings += consistency.iter_findings()
    for file_name, names in groupby(scanner.unread_paths, key=lambda name: name.partition("/")[0]):
        quoted_names = format_quoted_list(list(names), 5)
        message = f"Could not check {quoted_names}. Make sure that the answer key is not included."
        findings.append(Finding("warning", "download_not_checked", message, file_name))
    return DataFileReview(findings, timeline)


def _check_paired_rows(key: AnswerKey, scanned: ScannedTable, pairings: list[RowPairing]) -> list[Finding]:
    """Return one error if `scanned` holds the answers, or else one for each column derived from them."""
    for pairing in pairings:
        table, truths = pairing.table, get_truths(key, pairing.key_rows)
        for column in pairing.content_columns:
            if is_answer_column(key, table, column, truths):
                message = (
                    f"Students could download the answers to {pairing.row_count:,} test rows, in "
                    f"{table.describe_column(column)} of {quote_value(scanned.name)}. Remove them."
                )
                return [Finding("error", "solution_in_downloads", message, scanned.file_name)]
    # Training rows may have the same ids and the same order as test rows.
    if not pairings or scanned.part == "train":
        return []
    pairing = pairings[0]
    table, times = pairing.table, get_id_ranks(key, pairing.key_rows)
    time_column = find_time_column(table, pairing.content_columns)
    derived_columns = chain.from_iterable(
        find_derived_columns(table, pairing.content_columns, truth, times, time_column)
        for truth in get_truths(key, pairing.key_rows)
    )
    return [
        Finding(
            "error",
            "telling_column",
            f"The answers can be derived from {table.describe_column(column)} of "
            f"{quote_value(scanned.name)}. Drop the column.",
            (table.names[column] if scanned.kind == "table" else "")[:MAX_SUBJECT_LENGTH]
            or scanned.file_name,
        )
        for column in dict.fromkeys(derived_columns)
    ]


def _select_test_rows(key: AnswerKey, scanned: ScannedTable, pairings: list[RowPairing]) -> list[RowPairing]:
    """Return a list of the pairing that covers most of the key if `scanned` is test data, and [] if not."""
    target_columns = [
        index for index, name in enumerate(scanned.table.names) if is_named_as_target(key, name)
    ]
    is_labelled = any(
        len(scanned.table.columns[column].drop_null().unique()) > 1 for column in target_columns
    )
    if scanned.part == "train" or (is_labelled and scanned.part != "test"):
        return []
    # An array has no ids, though one of its features may look like them.
    candidates = [pairing for pairing in pairings if scanned.kind != "array" or pairing.id_column is None]
    best = max(candidates, key=lambda pairing: pairing.row_count, default=None)
    return [best] if best and (scanned.part == "test" or best.row_count >= len(key.truth) / 2) else []


def _find_copies(
    key: AnswerKey, scanner: FileScanner, test_tables: list[RowPairing], label_tables: list[ScannedTable]
) -> Iterator[Finding]:
    """Yield a finding for each scanned table in which students could look up the rows of `test_tables`."""
    indexes: list[ContentIndex] = []
    for pairing in test_tables:
        is_new = not any(_have_same_rows(pairing, index.pairing) for index in indexes)
        if is_new and len(indexes) < _MAX_TEST_TABLES and (index := ContentIndex(key, pairing)).has_content():
            indexes.append(index)
    for scanned in scanner if indexes else ():
        if len(scanned.table) >= MIN_MATCHES:
            findings = [finding for index in indexes if (finding := index.find_copies(scanned, label_tables))]
            # `solution_in_downloads` outranks `duplicate_rows`.
            yield from sorted(findings, key=lambda finding: (finding.level, finding.is_acceptable))[:1]


def _have_same_rows(first: RowPairing, second: RowPairing) -> bool:
    return first.table.names == second.table.names and all(
        map(arrays.is_equal, first.table.columns, second.table.columns, strict=True)
    )


def _find_timeline(key: AnswerKey, pairing: RowPairing) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the key rows of `pairing` and their times, if its time column follows the order of the ids."""
    order = np.argsort(get_id_ranks(key, pairing.key_rows))
    table = take_table_rows(pairing.table, order)
    column = find_time_column(table, range(len(table.names)))
    times = None if column is None else read_times(table, column, [])
    if times is None or measure_sortedness(times) < _MIN_TIME_SORTEDNESS:
        return None
    return pairing.key_rows[order], times
