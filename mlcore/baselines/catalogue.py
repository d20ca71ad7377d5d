"""The available models and feature sets. This module imports neither scikit-learn nor PyTorch."""

from dataclasses import dataclass
from importlib.util import find_spec

from mlcore.baselines.exceptions import Unsuitable
from mlcore.metrics import Input


@dataclass(frozen=True)
class ModelInfo:
    """The title and description that users see for a model, and the model's requirements."""

    title: str
    description: str
    needs_pytorch: bool = False
    classes_only: bool = False


MODELS: dict[str, ModelInfo] = {
    "majority": ModelInfo(
        "Majority", "Always predicts the most common class, or the mean of a numeric target."
    ),
    "lda": ModelInfo(
        "LDA", "Linear discriminant analysis with shrinkage. Classification only.", classes_only=True
    ),
    "knn": ModelInfo("KNN", "Predicts from the k nearest training samples."),
    "linear": ModelInfo(
        "Linear", "Logistic or softmax regression for classes; ridge or polynomial regression for numbers."
    ),
    "svm": ModelInfo(
        "SVM", "A linear support vector machine with hinge loss. Classification only.", classes_only=True
    ),
    "tree": ModelInfo("Decision tree", "A single decision tree of limited depth."),
    "forest": ModelInfo("Random forest", "An ensemble of 100 randomised decision trees."),
    "mlp": ModelInfo("MLP", "A neural network with two hidden layers and dropout.", needs_pytorch=True),
    "cnn": ModelInfo(
        "CNN", "A convolutional neural network: 1-D for signals, 2-D for images.", needs_pytorch=True
    ),
}

FEATURES: dict[str, str] = {
    "auto": "Chosen by cross-validation",
    "raw": "Raw values",
    "mean_std": "Mean and standard deviation of each channel",
    "spectral": "Energy in frequency bands (signals)",
    "hog": "Histograms of oriented gradients (images)",
    "pca": "Principal components of the raw values",
}

# A custom metric with Kaggle's signature needs a whole solution table, so the search uses a built-in metric
# with the same input.
FALLBACK_METRICS = {
    Input.LABELS: "accuracy",
    Input.SCORES: "auc",
    Input.PROBABILITIES: "log_loss",
    Input.NUMBERS: "rmse",
    Input.RANKED_LABELS: "map_at_3",
    Input.CLUSTERS: "adjusted_rand",
}


def has_pytorch() -> bool:
    """Return whether PyTorch is installed, without importing it."""
    return find_spec("torch") is not None


def require_pytorch() -> None:
    """Raise Unsuitable if PyTorch is not installed."""
    if not has_pytorch():
        raise Unsuitable(
            "The CNN and the MLP need PyTorch, which is not installed. "
            "Run `pip install torch`, or scripts/setup in a checkout of Heldout."
        )
