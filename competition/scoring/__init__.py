"""Scoring: the evaluation queue, answer keys, rescoring, thresholds and the checks on data."""
