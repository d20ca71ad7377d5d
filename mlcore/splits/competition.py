"""Creates all files of a competition from one labelled table."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from mlcore.exceptions import InvalidSolution, reraise_as
from mlcore.formatting import format_count, format_quoted_list, quote_value
from mlcore.metrics import Input, Metric, get_metric
from mlcore.scoring.answer_key import AnswerKey
from mlcore.scoring.solution_file import PUBLIC
from mlcore.scoring.target_checks import validate_targets
from mlcore.scoring.targets import Targets, read_targets, resolve_metric_input
from mlcore.splits.column_roles import ColumnRoles, assign_column_roles, get_column_index
from mlcore.splits.derived_columns import find_derived_columns
from mlcore.splits.partition import Partition, partition_samples
from mlcore.splits.sampling import sample_row_indexes, take_table_rows
from mlcore.splits.usage import format_usage_column
from mlcore.tables import Source, Table, arrays, normalise_name, read_dataset, write_csv
from mlcore.tables.numbers import convert_decimal_commas


@dataclass(frozen=True)
class CompetitionFiles:
    """The CSV files that `make_competition` creates, and what it found in the table."""

    train: bytes
    test: bytes
    sample: bytes
    # These two are for staff only. `id_map` maps each new id to its line and id in the labelled table.
    solution: bytes
    id_map: bytes
    # The classes in the training file.
    classes: list[str]
    # Labels that the training file lacks.
    test_only_answers: list[str]
    notes: list[str]
    # All columns of the labelled table.
    column_names: list[str]


def make_competition(
    source: Source,
    *,
    target: str,
    metric: str | Metric,
    id_column: str | None = None,
    group_column: str | None = None,
    series_column: str | None = None,
    time_column: str | None = None,
    drop_columns: Iterable[str] = (),
    test_share: float = 0.4,
    public_share: float = 0.3,
    seed: int = 0,
    encoding: str | None = None,
    has_header: bool | None = None,
) -> CompetitionFiles:
    """Split a labelled table into training, public and private rows with new ids. Raises InvalidSolution.

    The split is by `time_column` if there is one, and otherwise random and stratified. Duplicates, groups and
    the rows of a series stay together. A column argument that is None is detected, and an empty one says that
    there is no such column.
    """
    with reraise_as(InvalidSolution):
        table = read_dataset(source, encoding=encoding, has_header=has_header)
    notes, target_index = list(table.notes), get_column_index(table, target)
    if (is_unlabelled := arrays.get_null_mask(table.columns[target_index])).any():
        notes.append(
            f"Left out {format_count(int(is_unlabelled.sum()), 'row')} with no {quote_value(target)}."
        )
        table = table.keep_rows(~is_unlabelled)
    if len(table) < 3:
        raise InvalidSolution.from_problem("empty_split", "The table needs at least three labelled rows.")
    metric = resolve_metric_input(get_metric(metric), table, [target_index])
    roles = assign_column_roles(
        table,
        target_index,
        has_classes=metric.input is not Input.NUMBERS,
        id_name=id_column,
        group_name=group_column,
        series_name=series_column,
        time_name=time_column,
        drop_names=drop_columns,
    )
    validate_targets(table, [target_index], metric)
    targets = read_targets(table, [target_index], metric)
    rng = np.random.default_rng(seed)
    partition = partition_samples(table, roles, targets.truth, metric, test_share, public_share, rng)

    writer = _CompetitionFileWriter(table, roles, targets, partition)
    solution, all_classes = writer.write_solution(), targets.classes.names
    training_codes = set(targets.truth[partition.first_rows[partition.train_samples]].tolist())
    classes = [name for code, name in enumerate(all_classes) if code in training_codes]
    # The sample submission does not depend on which class the instructor later chooses as positive.
    positive_class = all_classes[-1] if metric.binary else None
    key = AnswerKey.from_file(solution, metric, classes=classes, positive_class=positive_class)
    notes += _describe_split(table, roles, partition)
    notes += [] if key.is_free_text else _describe_untested_classes(roles, targets, partition)
    notes += _describe_derived_columns(table, roles, targets, partition)
    return CompetitionFiles(
        train=writer.write_train(),
        test=writer.write_test(),
        sample=key.build_sample_csv(),
        solution=solution,
        id_map=writer.write_id_map(),
        classes=classes,
        test_only_answers=sorted(set(all_classes).difference(classes)),
        notes=notes,
        column_names=table.names,
    )


class _CompetitionFileWriter:
    """Writes the CSV files of a partition, with new ids. Each column attribute is a name and its cells."""

    def __init__(self, table: Table, roles: ColumnRoles, targets: Targets, partition: Partition) -> None:
        self.table = table
        self.roles = roles
        self.partition = partition
        self.all_samples = np.concatenate([partition.train_samples, partition.test_samples])
        sample_ids = np.full(len(partition.first_rows), -1, np.int64)
        sample_ids[self.all_samples] = np.arange(len(self.all_samples))
        self.row_ids = sample_ids[partition.row_samples]
        self.original_id_column = roles.id if roles.series is None else roles.series
        self.id = (_choose_id_name(table, self.original_id_column), arrays.from_numpy(self.row_ids))
        self.features = [
            (table.names[column], convert_decimal_commas(table, column)) for column in roles.features
        ]
        self.group = [] if roles.group is None else [(table.names[roles.group], table.columns[roles.group])]
        if len(targets.classes):
            self.target = (targets.names[0], arrays.take_rows(targets.classes.name_array, targets.truth))
        else:
            self.target = (targets.names[0], convert_decimal_commas(table, roles.target))

    def write_train(self) -> bytes:
        group = [] if self.roles.group in self.roles.features else self.group
        return self._write_rows(
            self._get_rows(self.partition.train_samples), *group, *self.features, self.target
        )

    def write_test(self) -> bytes:
        return self._write_rows(self._get_rows(self.partition.test_samples), *self.features)

    def write_solution(self) -> bytes:
        partition = self.partition
        name = "Group Id" if normalise_name(self.target[0]) == "group" else "Group"
        group = [(name, cells) for _, cells in self.group]
        usage = format_usage_column(partition.usage.clip(PUBLIC)[partition.row_samples])
        return self._write_rows(
            partition.first_rows[partition.test_samples], self.target, *group, ("Usage", usage)
        )

    def write_id_map(self) -> bytes:
        columns = [("Line", arrays.from_numpy(np.array(self.table.lines)))]
        if self.original_id_column is not None:
            columns.append(("Original id", self.table.columns[self.original_id_column]))
        return self._write_rows(self.partition.first_rows[self.all_samples], *columns)

    def _get_rows(self, samples: np.ndarray) -> np.ndarray:
        """Return all rows of `samples` in order of new id. The rows of a series keep their order."""
        rows = np.flatnonzero(np.isin(self.partition.row_samples, samples))
        return rows[np.argsort(self.row_ids[rows], kind="stable")]

    def _write_rows(self, rows: np.ndarray, *columns: tuple[str, arrays.Column]) -> bytes:
        names, cells = zip(self.id, *columns, strict=True)
        return write_csv(names, [arrays.take_rows(column, rows) for column in cells])


def _choose_id_name(table: Table, original_id_column: int | None) -> str:
    """Return a name for the new ids that no other column has: that of the original ids, or 'Id'."""
    other_names = {
        normalise_name(name) for column, name in enumerate(table.names) if column != original_id_column
    }
    id_name = "Id" if original_id_column is None else table.names[original_id_column].lstrip("# ") or "Id"
    while normalise_name(id_name) in other_names:
        id_name = f"Row{id_name}"
    return id_name


def _describe_split(table: Table, roles: ColumnRoles, partition: Partition) -> list[str]:
    """Return notes for the instructor on the size and the method of the split."""
    is_public = partition.usage[partition.test_samples] == PUBLIC
    unit = "rows" if roles.series is None else "series"
    notes = [
        f"{len(partition.train_samples):,} {unit} are for training, {is_public.sum():,} are public and "
        f"{(~is_public).sum():,} private."
    ]
    if roles.time is None:
        notes.append(f"The {unit} were shuffled and given new ids, so neither ids nor order reveal a label.")
    else:
        public_start, private_start = (
            quote_value(table.get_cell(roles.time, partition.first_rows[samples[0]]))
            if len(samples)
            else "none"
            for samples in (partition.test_samples, partition.test_samples[~is_public])
        )
        notes.append(
            f"Split by time on {quote_value(table.names[roles.time])}: training comes first, public {unit} "
            f"start at {public_start} and private ones at {private_start}. The new ids follow that order."
        )
    if roles.series is not None:
        notes.append(
            f"Rows with the same {quote_value(table.names[roles.series])} are one series, with one new id."
        )
    if roles.group is not None:
        notes.append(f"Rows with the same {quote_value(table.names[roles.group])} stay together.")
        if roles.group not in roles.features:
            notes[-1] += (
                " The column is in the training file, for cross-validation, and not in the test file."
            )
    return notes + partition.notes


def _describe_untested_classes(roles: ColumnRoles, targets: Targets, partition: Partition) -> list[str]:
    tested_codes = set(targets.truth[partition.first_rows[partition.test_samples]].tolist())
    untested_classes = [name for code, name in enumerate(targets.classes.names) if code not in tested_codes]
    if not untested_classes:
        return []
    unit = "row" if roles.group is None else "group"
    cause = f"With too few {unit}s to divide" if roles.time is None else "With no late rows"
    return [f"{cause}, {format_quoted_list(untested_classes)} will occur only in training."]


def _describe_derived_columns(
    table: Table, roles: ColumnRoles, targets: Targets, partition: Partition
) -> list[str]:
    samples = sample_row_indexes(len(partition.first_rows))
    rows = partition.first_rows[samples]
    times = None if partition.times is None else np.nan_to_num(partition.times[samples])
    derived_columns = find_derived_columns(
        take_table_rows(table, rows), roles.features, targets.truth[rows], times, roles.time
    )
    if not derived_columns:
        return []
    names = format_quoted_list([table.names[column] for column in derived_columns])
    return [f"The answers can be derived from {names}. Drop such columns before publishing."]
