"""Baselines: the scores on the leaderboard that teams try to beat, and the starter script."""
