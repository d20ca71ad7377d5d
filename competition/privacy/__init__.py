"""Erasure of students' personal data."""
