"""Roster import and export, with parsing and matching modules that `grading.lms` uses without Django."""
