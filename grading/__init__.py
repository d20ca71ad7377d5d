"""Grading: turns competition results and staff marks into grades, and exports them to an LMS."""
