"""Detects target columns that a metric would misread: lists of labels, free text and row weights."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from mlcore.classes import UNKNOWN, ClassList, parse_numeric_label
from mlcore.exceptions import InvalidSolution
from mlcore.formatting import quote_value
from mlcore.metrics import Input, Metric
from mlcore.scoring.solution_file import MISSING_HEADER_MESSAGE
from mlcore.tables import Table, arrays, normalise_name

_WEIGHT_OR_FOLD_PATTERN = re.compile(r"(sample|row|instance|obs|observation)?(weights?|wt)|k?fold(id)?")
_LIST_SEPARATOR_PATTERN = re.compile(r"[\s,;|]+")
_BRACKETED_PATTERN = re.compile(r"[\[{].*[\]}]|\(.*'.*\)")
_INTERVAL_PATTERN = re.compile(r"[\[(][-+\d.inf]+, ?[-+\d.inf]+[\])]")
_MAX_INSPECTED_VALUES = 20_000
_MIN_UNIQUE_VALUES = 10
_MIN_UNIQUE_SENTENCES = 4
_MIN_PAIRED_VALUES = 30


def validate_targets(table: Table, columns: Sequence[int], metric: Metric) -> None:
    """Raise InvalidSolution if one of the target `columns` holds weights, folds or lists."""
    if name := find_weight_column([table.names[column] for column in columns], metric):
        raise InvalidSolution.from_problem("weight_column", describe_weight_column(name))
    for column in columns:
        if metric.input is not Input.NUMBERS and (example := find_label_list(table.columns[column])):
            raise InvalidSolution.from_problem("several_labels", describe_label_list(example, metric))


def validate_header(table: Table, id_column: int) -> None:
    """Raise InvalidSolution if the name of `id_column` has the form of its ids, as in a key without a header.

    The sample submission would publish that row's answer as a column name.
    """
    texts = [table.names[id_column], *arrays.to_strings(table.columns[id_column][:20])]
    patterns = {re.sub(r"[0-9]+", "0", text) for text in texts}
    if len(patterns) == 1 and "0" in patterns.pop():
        raise InvalidSolution.from_problem("missing_columns", MISSING_HEADER_MESSAGE)


def find_weight_column(target_names: Sequence[str], metric: Metric) -> str | None:
    """Return the one of several `target_names` that names row weights or folds, if any."""
    if len(target_names) < 2 or metric.input not in (Input.NUMBERS, Input.SCORES):
        return None
    for name in target_names:
        # Among three or more targets, 'w' is a width or a coordinate.
        is_weight = normalise_name(name) == "w" and len(target_names) == 2
        if is_weight or _WEIGHT_OR_FOLD_PATTERN.fullmatch(normalise_name(name)):
            return name
    return None


def describe_weight_column(name: str) -> str:
    """Explain why an answer key cannot have the column `name` in addition to its target."""
    return (
        f"{quote_value(name)} would be scored as one more target: row weights and folds are not supported. "
        f"Remove the column. If students must predict it, rename it, as in {quote_value(f'{name}_target')}."
    )


def describe_label_list(example: str, metric: Metric) -> str:
    """Explain why `metric` cannot score a target with the cell `example`."""
    return (
        f"{quote_value(example)} is a list, and {metric.title} takes one class for each row. "
        "For rows with several labels, give each class a 0/1 column and rank by AUC or average precision. "
        "If it is the name of one class, join its words with '_'."
    )


def find_label_list(cells: arrays.Column) -> str | None:
    """Return an example if `cells` hold lists of labels or ids, and None for names and sentences."""
    values = [value for value in arrays.to_strings(cells.unique()[:_MAX_INSPECTED_VALUES]) if value]
    if all(map(_INTERVAL_PATTERN.fullmatch, values)):
        return None
    bracketed = [
        value
        for value in values
        if _BRACKETED_PATTERN.fullmatch(value) and _LIST_SEPARATOR_PATTERN.search(value)
    ]
    if len(bracketed) > len(values) / 4:
        return bracketed[0]
    if all(parse_numeric_label(value) is not None for value in values):
        return None  # The commas are decimal marks.
    items = {value: [item for item in _LIST_SEPARATOR_PATTERN.split(value) if item] for value in values}
    lists = {value: parts for value, parts in items.items() if len(parts) > 1}
    if not lists:
        return None
    distinct_values = set(values)
    composites = [value for value, parts in lists.items() if distinct_values.issuperset(parts)]
    if len(composites) >= len(lists) / 2:
        return composites[0]
    is_common = len(lists) >= len(values) / 2
    return next(iter(lists)) if is_common and (_has_recombined_items(lists) or _are_id_lists(lists)) else None


def is_free_text(classes: ClassList, truth: np.ndarray, declared: Iterable[str] = ()) -> bool:
    """Return whether most values of the codes `truth` are unique, so that listing them would list answers.

    The labels in `declared` do not count: students know them already, from the training data.
    """
    if not (names := classes.names):
        return False
    counts = np.bincount(truth.ravel(), minlength=len(names))
    counts[[code for code in map(classes.get_code, declared) if code != UNKNOWN]] = 0
    half_class_count = np.count_nonzero(counts) / 2
    unique_codes = np.flatnonzero(counts == 1)
    sentence_count = sum(len(names[code].split()) > 2 for code in unique_codes)
    if len(unique_codes) > half_class_count and (
        len(unique_codes) >= _MIN_UNIQUE_VALUES or sentence_count >= _MIN_UNIQUE_SENTENCES
    ):
        return True
    return len(unique_codes) + int(np.count_nonzero(counts == 2)) > max(half_class_count, _MIN_PAIRED_VALUES)


def accepts_free_text(metric: Metric) -> bool:
    """Return whether `metric` can score predictions without students knowing the list of classes."""
    return metric.input in (Input.LABELS, Input.RANKED_LABELS) and not (metric.ordinal or metric.takes_frames)


def describe_free_text(metric: Metric) -> str:
    """Explain why `metric` cannot score a target of mostly unique values."""
    return (
        f"Most values of the target occur only once or twice, so the list of classes that {metric.title} "
        "shows to students would list the answers. Choose accuracy for texts or a metric such as RMSE for "
        "numbers. If they are classes that students know, name them all as further classes."
    )


def _has_recombined_items(lists: dict[str, list[str]]) -> bool:
    """Return whether `lists` are many combinations of few items, which occur at varying positions.

    In class names such as 'red circle', each word always has the same position.
    """
    position_counts = Counter(
        item
        for item, _ in {(item, position) for parts in lists.values() for position, item in enumerate(parts)}
    )
    movable_count = sum(position_count > 1 for position_count in position_counts.values())
    return len(lists) >= len(position_counts) and movable_count > len(position_counts) / 3


def _are_id_lists(lists: dict[str, list[str]]) -> bool:
    """Return whether many values enumerate ids, such as '17 4 92', or use a separator that no name has."""
    if len(lists) < _MIN_UNIQUE_VALUES:
        return False
    has_digit = [any(map(str.isdigit, item)) for parts in lists.values() for item in parts]
    has_separator = [re.search(r"\||;\S", value) is not None for value in lists]
    return bool(np.mean(has_digit) > 0.9 or np.mean(has_separator) > 0.9)
