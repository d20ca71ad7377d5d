"""Reads the target columns of an answer key in the form that its metric takes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from mlcore.classes import (
    MAX_CLASSES,
    ClassList,
    list_classes,
    normalise_label,
    parse_numeric_label,
    sort_labels,
)
from mlcore.exceptions import InvalidSolution, Problem
from mlcore.formatting import format_quoted_list, quote_value
from mlcore.metrics import Input, Metric
from mlcore.submission.numbers import ValueBounds, read_bounded_numbers
from mlcore.tables import Table, arrays
from mlcore.tables.numbers import FRACTION_PATTERN, read_numbers

# Pairs of classes in which the second is positive by convention.
_CONVENTIONAL_CLASS_PAIRS = (["0", "1"], ["False", "True"], ["-1", "1"])
_MISSING_LABELS = frozenset({"na", "n/a", "#n/a", "nan", "null"})


@dataclass(frozen=True)
class Targets:
    """The target columns of an answer key. `truth` holds numbers, cluster codes or indexes into `classes`."""

    names: list[str]
    truth: np.ndarray
    classes: ClassList


def resolve_metric_input(metric: Metric, table: Table, columns: list[int]) -> Metric:
    """Return `metric`, set to take labels if it has Kaggle's signature and the target is not numeric.

    That signature does not declare the metric's input, so the first of the target `columns` determines it.
    """
    if (
        metric.takes_frames
        and metric.input is Input.NUMBERS
        and len(read_numbers(table, columns[0]).unreadable)
    ):
        return replace(metric, input=Input.LABELS)
    return metric


def read_targets(
    table: Table, columns: list[int], metric: Metric, extra_classes: Iterable[str] = ()
) -> Targets:
    """Read the target `columns` of `table` for `metric`. Raises InvalidSolution.

    `extra_classes` are valid classes that need not occur in the table.
    """
    names = [table.names[column] or "target" for column in columns]
    if metric.input is Input.NUMBERS:
        problems: list[Problem] = []
        values = [
            read_bounded_numbers(table, column, ValueBounds(above=metric.above), problems)
            for column in columns
        ]
        if problems:
            raise InvalidSolution(problems)
        return Targets(names, _stack_columns(values), ClassList([]))
    if len(columns) > 1 and metric.input is not Input.SCORES:
        return _read_one_hot_targets(table, columns, metric, extra_classes)
    if metric.input is Input.CLUSTERS:
        return Targets(names, arrays.factorize_column(table.columns[columns[0]])[1], ClassList([]))
    classes = _build_class_list(table, columns, metric, extra_classes)
    return Targets(
        names, _stack_columns([classes.encode(table.columns[column])[0] for column in columns]), classes
    )


def resolve_positive_class(
    targets: Targets, positive_class: str | None, binary_metric: Metric | None
) -> tuple[Targets, str | None]:
    """Return `targets` with the positive class as code 1, and the name of that class if there is one.

    The positive class is `positive_class`, or else the conventional one. Raises InvalidSolution if
    `positive_class` is unknown, or if `binary_metric` is given and no positive class can be determined.
    """
    classes = targets.classes
    if len(classes) != 2:
        if binary_metric:
            message = f"{binary_metric.title} needs exactly two classes, but there are {len(classes)}"
            raise InvalidSolution.from_problem(
                "not_binary", f"{message}: {format_quoted_list(classes.names)}. Choose another metric."
            )
        return targets, None
    if not positive_class:
        if classes.names in _CONVENTIONAL_CLASS_PAIRS:
            return targets, classes.names[1]
        if binary_metric:
            names = format_quoted_list(classes.names)
            message = f"{binary_metric.title} needs to know which of {names} is the positive class."
            raise InvalidSolution.from_problem("positive_class_needed", message)
        return targets, None
    code = classes.get_code(positive_class.strip())
    if code < 0:
        names = format_quoted_list(classes.names)
        message = f"The positive class {quote_value(positive_class)} is not one of the classes, {names}."
        raise InvalidSolution.from_problem("unknown_label", message)
    if code == 0:
        targets = Targets(targets.names, 1 - targets.truth, ClassList(classes.names[::-1]))
    return targets, classes.names[code]


def _stack_columns(columns: list[np.ndarray]) -> np.ndarray:
    return columns[0] if len(columns) == 1 else np.column_stack(columns)


def _build_class_list(
    table: Table, columns: list[int], metric: Metric, extra_classes: Iterable[str]
) -> ClassList:
    """Return the classes in `columns` and `extra_classes`. Raises InvalidSolution if unfit for `metric`."""
    for column in columns:
        distinct_values = table.columns[column].unique()
        is_fraction = arrays.match_pattern(distinct_values, FRACTION_PATTERN)
        if len(distinct_values) > MAX_CLASSES or is_fraction.sum() > 50:
            raise InvalidSolution.from_problem(
                "too_many_classes",
                f"{metric.title} is for classes, but {table.describe_column(column)} has "
                f"{len(distinct_values):,} values. To predict numbers, choose a metric such as RMSE.",
            )
    observed_classes = ClassList(
        sort_labels({name for column in columns for name in list_classes(table.columns[column])})
    )
    _reject_missing_numeric_labels(observed_classes.names)
    names = observed_classes.merge_labels(extra_classes)
    if len(names) == 1:
        names = next((pair for pair in _CONVENTIONAL_CLASS_PAIRS if names[0] in pair), names)
    if len(names) == 1 and metric.input in (Input.PROBABILITIES, Input.RANKED_LABELS):
        message = f"{metric.title} needs at least two classes, but every row is {quote_value(names[0])}."
        raise InvalidSolution.from_problem("too_few_classes", message)
    if metric.ordinal and (text_names := [name for name in names if parse_numeric_label(name) is None]):
        examples = format_quoted_list(text_names, 3)
        message = f"{metric.title} needs classes that are numbers, to know their order, not {examples}."
        raise InvalidSolution.from_problem("not_a_number", message)
    return ClassList(names)


def _reject_missing_numeric_labels(names: list[str]) -> None:
    """Raise InvalidSolution if `names` are numbers except for a marker such as 'NA'.

    Among text labels, 'NA' is an ordinary class.
    """
    markers = [name for name in names if name.casefold() in _MISSING_LABELS]
    if (
        markers
        and len(markers) < len(names)
        and all(parse_numeric_label(name) is not None for name in set(names) - set(markers))
    ):
        examples = format_quoted_list(markers)
        message = f"The labels are numbers, but some rows have {examples}. Give each row its answer."
        raise InvalidSolution.from_problem("empty_values", message)


def _read_one_hot_targets(
    table: Table, columns: list[int], metric: Metric, extra_classes: Iterable[str]
) -> Targets:
    """Read one-hot `columns`, as in Kaggle's log loss solutions. Raises InvalidSolution for any others."""
    if metric.input is Input.PROBABILITIES:
        indicators = np.column_stack(
            [ClassList(["0", "1"]).encode(table.columns[column])[0] for column in columns]
        )
        if indicators.min() == 0 and (indicators.sum(axis=1) == 1).all():
            names = [normalise_label(table.names[column]) for column in columns]
            classes = ClassList(ClassList(names).merge_labels(extra_classes))
            return Targets(
                ["class"],
                np.array([classes.get_code(name) for name in names])[indicators.argmax(axis=1)],
                classes,
            )
    column_names = format_quoted_list([table.names[column] for column in columns])
    raise InvalidSolution.from_problem(
        "ambiguous_columns",
        f"{metric.title} needs one target column, not {column_names}. "
        "Keep only the id, the target and, optionally, columns named 'Usage' and 'Group'.",
    )
