"""Confidence intervals of scores and ranks, by a paired bootstrap of the test set."""

from mlcore.uncertainty.bootstrap import Bootstrap, TooFewGroupsError
from mlcore.uncertainty.contest import ConfidenceInterval, Contest

__all__ = ["Bootstrap", "ConfidenceInterval", "Contest", "TooFewGroupsError"]
