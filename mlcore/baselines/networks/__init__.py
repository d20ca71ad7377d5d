"""Neural networks as scikit-learn estimators. Only this package imports PyTorch."""

# ruff: noqa: E402
import os

from mlcore.baselines.catalogue import require_pytorch

# These two statements must run before the imports below, which load PyTorch.
require_pytorch()
# Busy-waiting threads make PyTorch several times slower when it shares cores, as with a web server. OpenMP
# reads this variable once, when PyTorch is imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

from mlcore.baselines.networks.augmentation import find_safe_augmentations
from mlcore.baselines.networks.estimators import CNNClassifier, CNNRegressor, MLPClassifier, MLPRegressor
from mlcore.baselines.networks.optimiser import limit_torch_threads

__all__ = [
    "CNNClassifier",
    "CNNRegressor",
    "MLPClassifier",
    "MLPRegressor",
    "find_safe_augmentations",
    "limit_torch_threads",
]
