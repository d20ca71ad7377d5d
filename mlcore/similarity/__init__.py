"""Detection of copied prediction files."""

from mlcore.similarity.answer_matrix import PredictionFile
from mlcore.similarity.copy_search import CopyMatch, CopyReport, find_copies
from mlcore.similarity.exemptions import ExemptionReason

__all__ = ["CopyMatch", "CopyReport", "ExemptionReason", "PredictionFile", "find_copies"]
