"""Exports of leaderboards and submissions, competition bundles, and cloning."""
