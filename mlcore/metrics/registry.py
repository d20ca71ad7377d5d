"""The built-in metrics, by name."""

import math
from functools import partial

from mlcore.metrics import classification, probabilistic, regression
from mlcore.metrics.base import Input, Metric

_SIGNED, _NON_NEGATIVE = (-1, 1), (0, math.inf)

_define_metric = partial(Metric, bounds=(0, 1), tolerance=1e-12)
_define_label_metric = partial(_define_metric, input=Input.LABELS)
_define_agreement_metric = partial(_define_metric, input=Input.LABELS, needs_variety=True)
_define_score_metric = partial(_define_metric, input=Input.SCORES, binary=True, needs_variety=True)
_define_probability_loss = partial(_define_metric, input=Input.PROBABILITIES, higher_is_better=False)
# Errors have the target's unit, so no absolute tolerance applies.
_define_error_metric = partial(Metric, input=Input.NUMBERS, higher_is_better=False, bounds=_NON_NEGATIVE)
_define_fit_metric = partial(_define_metric, input=Input.NUMBERS, needs_variety=True, bounds=_SIGNED)
_define_ranking_metric = partial(_define_metric, input=Input.RANKED_LABELS)

_PER_CLASS_METRICS = [
    (
        "precision",
        "Precision",
        classification.compute_precision,
        "The share of rows predicted as a class that belong to it",
    ),
    ("recall", "Recall", classification.compute_recall, "The share of a class's rows that were found"),
    ("f1", "F1", classification.compute_f1, "The harmonic mean of precision and recall"),
]

_METRICS = [
    _define_label_metric(
        "accuracy", "Accuracy", "The share of rows with the correct class.", classification.compute_accuracy
    ),
    _define_label_metric(
        "balanced_accuracy",
        "Balanced accuracy",
        "The mean of each class's accuracy, so rare classes count as much as common ones.",
        classification.compute_balanced_accuracy,
    ),
    *(
        metric
        for name, title, function, description in _PER_CLASS_METRICS
        for metric in (
            _define_agreement_metric(
                name, title, f"{description}, for the positive class.", function, binary=True
            ),
            _define_label_metric(
                f"{name}_macro",
                f"Macro {name.replace('f1', 'F1')}",
                f"{description}, averaged over the classes.",
                partial(function, average="macro"),
            ),
            _define_label_metric(
                f"{name}_weighted",
                f"Weighted {name.replace('f1', 'F1')}",
                f"{description}, averaged over the classes by their size.",
                partial(function, average="weighted"),
            ),
        )
    ),
    _define_agreement_metric(
        "mcc",
        "Matthews correlation",
        "The correlation of predicted and true classes: 1 is perfect, 0 is chance.",
        classification.compute_mcc,
        bounds=_SIGNED,
    ),
    _define_agreement_metric(
        "kappa",
        "Cohen's kappa",
        "Agreement beyond chance: 1 is perfect, 0 is chance.",
        classification.compute_kappa,
        bounds=_SIGNED,
    ),
    _define_agreement_metric(
        "quadratic_kappa",
        "Quadratic weighted kappa",
        "Agreement beyond chance on ordered ratings, where larger errors cost more.",
        classification.compute_quadratic_kappa,
        ordinal=True,
        bounds=_SIGNED,
    ),
    _define_score_metric(
        "auc",
        "ROC AUC",
        "The chance that a positive row scores above a negative one; the mean, with several targets.",
        probabilistic.compute_auc,
    ),
    _define_metric(
        "auc_ovr",
        "One-vs-rest AUC",
        "The ROC AUC of each class against the rest, averaged.",
        probabilistic.compute_auc_one_vs_rest,
        Input.PROBABILITIES,
        needs_variety=True,
    ),
    _define_score_metric(
        "average_precision",
        "Average precision",
        "The mean precision at each positive row, best score first; the mean, with several targets.",
        probabilistic.compute_average_precision,
    ),
    _define_probability_loss(
        "log_loss",
        "Log loss",
        "The mean negative logarithm of the probability given to the true class.",
        probabilistic.compute_log_loss,
        bounds=_NON_NEGATIVE,
    ),
    _define_probability_loss(
        "brier",
        "Brier score",
        "The mean squared error of the probabilities.",
        probabilistic.compute_brier,
        bounds=(0, 2),
    ),
    *(
        _define_ranking_metric(
            f"top_{k}_accuracy",
            f"Top-{k} accuracy",
            f"The share of rows whose class is among the first {k} predictions.",
            partial(classification.compute_top_k_accuracy, k=k),
            depth=k,
        )
        for k in (2, 3, 5)
    ),
    *(
        _define_ranking_metric(
            f"map_at_{k}",
            f"MAP@{k}",
            f"The mean over rows of 1 / the position of the true class, or 0 if it is not in the first {k}.",
            partial(classification.compute_map_at_k, k=k),
            depth=k,
        )
        for k in (3, 5, 10)
    ),
    _define_error_metric("mse", "MSE", "The mean squared error.", regression.compute_mse),
    _define_error_metric(
        "rmse",
        "RMSE",
        "The root of the mean squared error, in the target's own unit.",
        regression.compute_rmse,
    ),
    _define_error_metric(
        "rmsle",
        "RMSLE",
        "The RMSE of log(1 + value), so relative errors count.",
        regression.compute_rmsle,
        above=-1,
    ),
    _define_error_metric("mae", "MAE", "The mean absolute error.", regression.compute_mae),
    _define_fit_metric(
        "r2",
        "R²",
        "The share of variance explained: 1 is perfect, 0 is as good as the mean.",
        regression.compute_r2,
        bounds=(-math.inf, 1),
    ),
    _define_fit_metric(
        "pearson",
        "Pearson correlation",
        "The linear correlation with the true values.",
        regression.compute_pearson,
    ),
    _define_fit_metric(
        "spearman",
        "Spearman correlation",
        "The correlation with the true ranks.",
        regression.compute_spearman,
    ),
    _define_metric(
        "adjusted_rand",
        "Adjusted Rand index",
        "How well the clusters match the true ones, whatever their names: 1 is perfect, 0 is chance.",
        classification.compute_adjusted_rand,
        Input.CLUSTERS,
        needs_variety=True,
        bounds=(-0.5, 1),
    ),
]

BUILT_IN = {metric.name: metric for metric in _METRICS}
