"""Checks that need only the answer key."""

import math
from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from mlcore.formatting import format_count, format_quoted_list, quote_value
from mlcore.metrics import Input
from mlcore.metrics.regression import compute_pearson, compute_ranks
from mlcore.review.finding import Finding
from mlcore.scoring.answer_key import AnswerKey
from mlcore.scoring.target_checks import (
    describe_label_list,
    describe_weight_column,
    find_label_list,
    find_weight_column,
)
from mlcore.splits.times import read_id_times
from mlcore.tables import arrays

_RENUMBER_ADVICE = "Give the test rows new ids in random order."
_MAX_LAG = 12
# The threshold is high because many lags and columns are tested.
_MIN_STANDARD_ERRORS = 4.5
_MIN_AUTOCORRELATION = 0.1


def get_split_rows(key: AnswerKey) -> dict[str, np.ndarray]:
    """Return the rows of the "public" and the "private" split, omitting an empty one."""
    return {
        name: rows for name, rows in (("public", key.public_rows), ("private", key.private_rows)) if len(rows)
    }


def _iter_target_columns(key: AnswerKey) -> Iterator[tuple[str, np.ndarray]]:
    return zip(key.target_columns, key.truth.reshape(len(key.truth), -1).T, strict=True)


def check_metrics_defined(key: AnswerKey) -> Iterator[Finding]:
    """Report each metric that is undefined because a split has a constant target."""
    for split, rows in get_split_rows(key).items():
        constant_names = [name for name, truth in _iter_target_columns(key) if np.ptp(truth[rows]) == 0]
        for metric in (key.metric, *key.other_metrics):
            if constant_names and metric.needs_variety:
                yield Finding(
                    "error" if metric is key.metric else "warning",
                    "metric_undefined",
                    f"{metric.title} is undefined on the {split} rows, because they all have the same "
                    f"{format_quoted_list(constant_names)}. Split the rows again, or choose another metric.",
                )


def check_split_coverage(key: AnswerKey) -> Iterator[Finding]:
    """Report a key without private rows, and classes that one split or both lack."""
    if not key.n_private:
        yield Finding(
            "warning", "no_private_rows", "Every row is public, so students can overfit the final score."
        )
    if not key.classes or key.is_free_text or key.truth.ndim > 1:
        return
    counts_by_split = {
        split: np.bincount(key.truth[rows], minlength=len(key.classes))
        for split, rows in get_split_rows(key).items()
    }
    is_tested = sum(counts_by_split.values(), np.zeros(len(key.classes), int)) > 0
    for split, class_counts in counts_by_split.items():
        if absent_classes := [key.classes[code] for code in np.flatnonzero(is_tested & (class_counts == 0))]:
            names = format_quoted_list(absent_classes)
            message = f"The {split} rows have no {names}, so the two leaderboards will differ."
            yield Finding("warning", "class_missing", message)
    if absent_classes := [key.classes[code] for code in np.flatnonzero(~is_tested)]:
        names = format_quoted_list(absent_classes)
        message = f"No test row is {names}. Predicting it is allowed, and always wrong."
        yield Finding("info", "class_not_tested", message)


def check_similar_classes(key: AnswerKey) -> Iterator[Finding]:
    """Report classes that differ only in letter case or in how a number is written."""
    if similar_classes := key.schema.classes.near_duplicates:
        message = (
            f"{format_quoted_list(similar_classes)} count as different classes. "
            "If they are one class, write it the same way in every row."
        )
        yield Finding("warning", "similar_classes", message)


def check_targets(key: AnswerKey) -> Iterator[Finding]:
    """Report weights and lists in a key that was compiled without validation, and explain free text."""
    if name := find_weight_column(key.target_columns, key.metric):
        yield Finding("error", "weight_column", describe_weight_column(name))
    if key.classes and (
        example := find_label_list(key.schema.classes.name_array[: len(key.classes) - key.is_free_text])
    ):
        yield Finding("error", "several_labels", describe_label_list(example, key.metric))
    if key.is_free_text:
        yield Finding(
            "info",
            "free_text",
            "Most answers are unique, so students get no list of classes. Any prediction is valid, "
            "and is right if it equals the whole answer, ignoring letter case.",
        )


def check_group_overlap(key: AnswerKey) -> Iterator[Finding]:
    """Report groups that have both public and private rows."""
    if key.groups is None:
        return
    if shared_count := len(np.intersect1d(key.groups[key.public_rows], key.groups[key.private_rows])):
        yield Finding(
            "warning",
            "group_across_splits",
            f"{format_count(shared_count, 'group has', 'groups have')} both public and private rows, "
            "so tuning to the public score also raises the private one. "
            "Leave out the Usage column to keep groups whole.",
        )


def check_id_order(key: AnswerKey) -> Iterator[Finding]:
    """Warn if the answers follow the order of the ids, unless that is the order of time."""
    is_numeric, id_order = key.metric.input is Input.NUMBERS, key.schema.ids.sort_order
    is_public = np.isin(id_order, key.public_rows)
    is_public_first = (
        bool(key.n_private) and not is_public[np.isin(id_order, key.private_rows).argmax() :].any()
    )
    if (is_numeric and is_public_first) or read_id_times(key.schema.ids) is not None:
        return
    advice = (
        "This is expected in a forecast, whose Usage column puts Public rows before Private ones. "
        "For any other task, give the test rows new ids in random order."
        if is_numeric
        else _RENUMBER_ADVICE
    )
    for name, truth in _iter_target_columns(key):
        sorted_truth = truth[id_order][:200_000]
        values = compute_ranks(sorted_truth) if is_numeric else sorted_truth
        if lag := next((lag for lag in range(1, _MAX_LAG + 1) if _is_autocorrelated(values, lag)), None):
            pattern = (
                "neighbouring ids tend to share it" if lag == 1 else f"it tends to repeat every {lag} ids"
            )
            message = f"{quote_value(name)} can be guessed from the order of the ids: {pattern}. {advice}"
            yield Finding("warning", "id_order", message)
            break


def check_public_first(key: AnswerKey, rows: np.ndarray, times: np.ndarray) -> Iterator[Finding]:
    """Report a forecast whose public `rows` are not all earlier, by `times`, than its private ones."""
    public, private = (times[np.isin(rows, split)] for split in (key.public_rows, key.private_rows))
    if key.groups is None and np.nanmax(public, initial=-np.inf) > np.nanmin(private, initial=np.inf):
        yield Finding(
            "info",
            "splits_overlap_in_time",
            "Public and private rows cover the same period. For a final score on later rows than students "
            "could tune to, add a Usage column that makes the earliest rows Public.",
        )


def check_labels_in_ids(key: AnswerKey) -> Iterator[Finding]:
    """Report ids that contain their row's label, such as 'cat_17.jpg'."""
    if _has_labels_in_ids(key):
        message = f"The ids contain their labels, as {quote_value(key.ids[0])} does. {_RENUMBER_ADVICE}"
        yield Finding("error", "label_in_id", message)


def _is_autocorrelated(values: np.ndarray, lag: int) -> bool:
    """Return whether `values`, ranks or class codes, correlate significantly with themselves at `lag`."""
    if len(values) < lag + 10:
        return False
    if values.dtype.kind == "f":
        correlation, error_scale = compute_pearson(values[lag:], values[:-lag]), 1.0
    else:
        chance_agreement = float(np.sum((np.bincount(values) / len(values)) ** 2))
        if chance_agreement == 1:
            return False
        correlation = (np.mean(values[lag:] == values[:-lag]) - chance_agreement) / (1 - chance_agreement)
        error_scale = min(1.0, math.sqrt(chance_agreement / (1 - chance_agreement)))
    return correlation > max(
        _MIN_AUTOCORRELATION, _MIN_STANDARD_ERRORS * error_scale / math.sqrt(len(values) - lag)
    )


def _has_labels_in_ids(key: AnswerKey) -> bool:
    """Return whether nearly every id contains its own label, and ids do not contain all labels."""
    if key.schema.ids.is_integer or key.schema.classes.is_numeric or key.truth.ndim > 1:
        return False
    rows = np.linspace(0, len(key.truth) - 1, min(len(key.truth), 1000)).astype(int)
    ids = pc.utf8_lower(arrays.take_rows(key.schema.ids.values, rows)).to_pylist()
    labels = [key.classes[code].lower() for code in key.truth[rows]]
    own_label_share = np.mean([label in text for label, text in zip(labels, ids, strict=True)])
    any_label_share = np.mean([[label in text for text in ids] for label in set(labels)])
    return bool(own_label_share > 0.95 and any_label_share < 0.75)
