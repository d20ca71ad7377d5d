"""Exporting the grades of a competition, or the totals of a course, as a file."""
