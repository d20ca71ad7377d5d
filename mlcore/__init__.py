"""Scoring, splitting and baselines for prediction competitions. Needs no Django, database or clock."""

from mlcore.exceptions import InvalidFile, InvalidSolution, InvalidSubmission, MetricFailed, Problem
from mlcore.scoring.answer_key import AnswerKey, Score
from mlcore.submission.reader import Predictions

__all__ = [
    "AnswerKey",
    "InvalidFile",
    "InvalidSolution",
    "InvalidSubmission",
    "MetricFailed",
    "Predictions",
    "Problem",
    "Score",
]
