"""Error analysis of one submission or of many. Every result reveals hidden labels."""

from mlcore.debrief.diagnosis import ConfusionMatrix, Diagnosis, ResidualSummary, RocCurve, diagnose
from mlcore.debrief.hard_rows import HardRow, hardest_rows

__all__ = [
    "ConfusionMatrix",
    "Diagnosis",
    "HardRow",
    "ResidualSummary",
    "RocCurve",
    "diagnose",
    "hardest_rows",
]
