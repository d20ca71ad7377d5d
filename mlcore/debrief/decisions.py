"""Conversion of predictions of any metric input to class codes, and lookups of class names and ids."""

import numpy as np

from mlcore.metrics import Input
from mlcore.scoring.answer_key import AnswerKey
from mlcore.tables import arrays


def decide_classes(key: AnswerKey, predicted: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Return `predicted` as class codes in the shape of `truth`. Regression outputs are unchanged."""
    match key.metric.input:
        case Input.PROBABILITIES:
            return (predicted > 0.5).astype(int) if predicted.ndim == 1 else predicted.argmax(axis=1)
        case Input.RANKED_LABELS:
            return predicted[:, 0]
        case Input.SCORES:
            pairs = zip(get_target_columns(predicted), get_target_columns(truth), strict=True)
            return np.column_stack([_threshold_scores(*pair) for pair in pairs]).reshape(truth.shape)
        case Input.CLUSTERS:
            return _map_clusters_to_truth(predicted, truth)
    return predicted


def get_target_columns(values: np.ndarray) -> np.ndarray:
    """Return `values` with shape (targets, rows), also if there is a single target."""
    return values.reshape(len(values), -1).T


def _threshold_scores(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Binarise `scores` at the threshold that gives about as many positives as `truth` has."""
    _, score_ranks, counts = np.unique(scores, return_inverse=True, return_counts=True)
    positive_counts = np.append(np.cumsum(counts[::-1])[::-1], 0)
    return (score_ranks >= np.abs(positive_counts - truth.sum()).argmin()).astype(int)


def _map_clusters_to_truth(clusters: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Replace each predicted cluster with the true cluster that contains most of its rows."""
    class_count = int(truth.max()) + 1
    pair_codes, counts = np.unique(clusters.astype(np.int64) * class_count + truth, return_counts=True)
    pair_codes = pair_codes[np.argsort(-counts, kind="stable")]
    cluster_codes, modal_indices = np.unique(pair_codes // class_count, return_index=True)
    return (pair_codes[modal_indices] % class_count)[cluster_codes.searchsorted(clusters)]


def get_class_name(key: AnswerKey, code: int) -> str:
    """Return the display name of the class or cluster `code`."""
    return key.classes[code] if key.metric.has_classes else f"Cluster {code + 1}"


def get_row_ids(key: AnswerKey, rows: np.ndarray) -> list[str]:
    """Return the ids of the row indices `rows` of `key`, as strings."""
    return arrays.to_strings(arrays.take_rows(key.schema.ids.values, rows))
