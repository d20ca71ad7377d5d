"""Courses, teams, submissions and leaderboards."""
