"""Courses, and the enrolments of their students and staff."""
