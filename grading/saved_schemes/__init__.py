"""Storing, describing and editing the grading scheme of a competition."""
