"""Joins the samples, labels, groups and sample submission into a Task."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from mlcore.classes import normalise_label
from mlcore.datasets.id_matching import locate_ids, map_ids_to_array_rows, require_distinct_ids
from mlcore.datasets.messages import GROUPS_PREFIX, LABELS_PREFIX, SAMPLE_PREFIX, prefix_errors, prefix_notes
from mlcore.datasets.part_readers import read_parts
from mlcore.datasets.parts import DatasetPart, ReadContext
from mlcore.datasets.sidecar_files import (
    Annotation,
    SampleSubmission,
    read_groups,
    read_labels,
    read_sample_submission,
)
from mlcore.datasets.task import Samples, Task, take_samples
from mlcore.exceptions import InvalidFile
from mlcore.formatting import format_count, format_quoted_list, quote_value
from mlcore.tables import Source

type FilePath = str | PathLike[str]


def load_task(
    *,
    train: FilePath,
    test: FilePath,
    labels: FilePath | None = None,
    target: str | Sequence[str] | None = None,
    groups: FilePath | None = None,
    sample: Source | None = None,
    layout: str | None = None,
    id_column: str | None = None,
    group_column: str | None = None,
    encoding: str | None = None,
) -> Task:
    """Read a task from its files. Raises InvalidFile, with a message for the user.

    `target` names one or more columns of `labels`, or of `train` if there is no labels file. It is optional
    if `sample` has columns of those names, `labels` has only one candidate, or images are in class
    directories. `layout` is a key of LAYOUTS, for arrays of ambiguous shape. `encoding` applies to every text
    table; if it is None, each file's is detected. The test rows are returned in the order of `sample`.
    """
    targets = [target] if isinstance(target, str) else list(target or ())
    target_hints: Sequence[str] = ()
    sample_file = label_file = group_file = None
    notes: list[str] = []
    if sample is not None:
        with prefix_errors(SAMPLE_PREFIX):
            sample_file = read_sample_submission(sample, id_column, encoding)
        id_column, target_hints = id_column or sample_file.id_column, sample_file.columns
        notes += prefix_notes(SAMPLE_PREFIX, sample_file.notes)
    if labels is not None:
        with prefix_errors(LABELS_PREFIX):
            label_file = read_labels(Path(labels), targets, target_hints, id_column, group_column, encoding)
        targets, target_hints = [], tuple(label_file.values.columns)
        notes += prefix_notes(LABELS_PREFIX, label_file.notes)
    if groups is not None:
        with prefix_errors(GROUPS_PREFIX):
            group_file = read_groups(Path(groups), targets or target_hints, id_column, group_column, encoding)
        notes += prefix_notes(GROUPS_PREFIX, group_file.notes)

    context = ReadContext(
        id_names=[id_column, label_file.id_column if label_file else None],
        targets=targets,
        target_hints=target_hints,
        group_column=group_column,
        layout=layout,
        train_ids=next((file.ids for file in (label_file, group_file) if file and file.ids), None),
        test_ids=sample_file.ids if sample_file else None,
        encoding=encoding,
        notes=notes,
    )
    train_part, test_part = read_parts(Path(train), Path(test), context)
    if label_file:
        _attach_labels(train_part, label_file, notes)
    if train_part.labels is None:
        raise _make_missing_labels_error(train_part)
    if group_file:
        with prefix_errors(GROUPS_PREFIX):
            train_part.groups = _align_groups(train_part, group_file)
    elif group_column and train_part.groups is None:
        raise InvalidFile.from_problem(
            "missing_columns", f"There is no group column {quote_value(group_column)}."
        )

    X, y, group_codes = _select_labelled_rows(train_part, train_part.labels, notes)
    X_test, test_ids = _align_test_rows(test_part, sample_file)
    id_column = id_column or test_part.id_column or train_part.id_column or "Id"
    return Task(
        X=X,
        y=y,
        X_test=X_test,
        test_ids=test_ids,
        groups=group_codes,
        id_column=sample_file.id_column if sample_file else id_column,
        target_columns=tuple(train_part.labels.columns),
        sample_columns=sample_file.columns if sample_file else (),
        notes=notes,
    )


def _make_missing_labels_error(train_part: DatasetPart) -> InvalidFile:
    message = "The labels are missing: give a labels file or a target column."
    if train_part.unshared_columns:
        message += f" Only the training data has {format_quoted_list(train_part.unshared_columns)}."
    return InvalidFile.from_problem("missing_columns", message)


def _attach_labels(train_part: DatasetPart, label_file: Annotation, notes: list[str]) -> None:
    """Set the labels of `train_part` from `label_file`, and drop the samples that it does not list."""
    sample_count = len(train_part.samples)
    if label_file.ids is None:
        if label_file.values.shape == (sample_count + 1, 1) and label_file.values.iat[0, 0] == 0:
            notes.append("Read the labels file's first line, '0', as the header that pandas writes.")
            label_file = replace(label_file, values=label_file.values[1:])
        rows = map_ids_to_array_rows([""] * len(label_file.values), sample_count, "the labels file")
    elif train_part.ids is None:
        rows = map_ids_to_array_rows(label_file.ids, sample_count, "the labels file")
    else:
        rows = locate_ids(label_file.ids, train_part.ids, "the training data")
        if len(rows) < sample_count:
            dropped = format_count(sample_count - len(rows), "training sample")
            notes.append(f"Left out {dropped} that the labels file does not list.")
    # The samples keep their order, so that the order of the labels file does not affect the result.
    order = np.argsort(rows, kind="stable")
    if not np.array_equal(rows[order], np.arange(sample_count)):
        train_part.samples = take_samples(train_part.samples, rows[order])
    if label_file.groups is not None:
        train_part.groups = label_file.groups[order]
    elif train_part.groups is not None:
        train_part.groups = train_part.groups[rows[order]]
    if label_file.ids is not None:
        train_part.ids = [label_file.ids[row] for row in order]
    train_part.labels = label_file.values.iloc[order]
    train_part.id_column = train_part.id_column or label_file.id_column


def _align_groups(train_part: DatasetPart, group_file: Annotation) -> np.ndarray:
    """Return the group of each sample of `train_part`."""
    values = group_file.values[0].to_numpy()
    if group_file.ids is not None and train_part.ids is not None:
        return values[locate_ids(train_part.ids, group_file.ids, "it")]
    rows = map_ids_to_array_rows(group_file.ids or [""] * len(values), len(train_part.samples), "it")
    return values[np.argsort(rows)]


def _select_labelled_rows(
    train_part: DatasetPart, labels: pd.DataFrame, notes: list[str]
) -> tuple[Samples, np.ndarray, np.ndarray | None]:
    """Return the samples, targets and group codes of the rows that have every label."""
    labelled_rows = np.flatnonzero(labels.notna().all(axis=1))
    samples = train_part.samples
    if len(labelled_rows) < len(labels):
        notes.append(
            f"Left out {format_count(len(labels) - len(labelled_rows), 'training sample')} with no label."
        )
        samples = take_samples(samples, labelled_rows)
    y = labels.iloc[labelled_rows].to_numpy()
    if y.dtype.kind in "Ob":
        y = _normalise_class_names(y.astype(str), notes)
    elif y.dtype.kind == "f" and (np.abs(y) < 2**53).all() and (y == np.trunc(y)).all():
        y = y.astype(np.int64)
    group_codes = None
    if train_part.groups is not None:
        group_codes = pd.factorize(train_part.groups[labelled_rows], use_na_sentinel=False)[0]
    return samples, y[:, 0] if y.shape[1] == 1 else y, group_codes


def _normalise_class_names(y: np.ndarray, notes: list[str]) -> np.ndarray:
    """Normalise the labels `y` as an answer key does, so that 'TRUE' and 'true' are one class."""
    raw_labels, codes = np.unique(y, return_inverse=True)
    names = [normalise_label(label) for label in raw_labels.tolist()]
    folded_counts = Counter(name.casefold() for name in set(names))
    if similar_names := {name for name in names if folded_counts[name.casefold()] > 1}:
        examples = format_quoted_list(sorted(similar_names, key=lambda name: (name.casefold(), name)), 4)
        notes.append(f"Some classes differ only in letter case, and are treated as different: {examples}.")
    return np.array(names, str)[codes].reshape(y.shape)


def _align_test_rows(
    test_part: DatasetPart, sample_file: SampleSubmission | None
) -> tuple[Samples, list[str]]:
    """Return the test samples and their ids, in the order of `sample_file` if there is one."""
    sample_count = len(test_part.samples)
    if sample_file is None:
        require_distinct_ids(test_part.ids or [], "the test data")
        return test_part.samples, test_part.ids or [str(row) for row in range(sample_count)]
    if test_part.ids is None:
        rows = map_ids_to_array_rows(sample_file.ids, sample_count, "the sample submission")
    else:
        rows = locate_ids(sample_file.ids, test_part.ids, "the test data")
    is_in_order = np.array_equal(rows, np.arange(sample_count))
    return test_part.samples if is_in_order else take_samples(test_part.samples, rows), sample_file.ids
