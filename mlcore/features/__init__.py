"""scikit-learn transformers that convert tables, signals and images to numeric feature matrices.

Stored training reports hold code that names these classes and their parameters.
"""

from mlcore.features.arrays import Flatten, MeanDeviation
from mlcore.features.images import HOG
from mlcore.features.reduction import CommonScale, PrincipalComponents
from mlcore.features.signals import Spectral
from mlcore.features.tables import TableEncoder

__all__ = [
    "HOG",
    "CommonScale",
    "Flatten",
    "MeanDeviation",
    "PrincipalComponents",
    "Spectral",
    "TableEncoder",
]
