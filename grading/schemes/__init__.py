"""Grading schemes: their validation and decimal arithmetic, independent of Django and of the clock."""

from grading.schemes.calculation import Grade, GradeLine, apply_override, build_excused_grade, calculate_grade
from grading.schemes.scheme import DEFAULT_SCHEME, Scheme

__all__ = [
    "DEFAULT_SCHEME",
    "Grade",
    "GradeLine",
    "Scheme",
    "apply_override",
    "build_excused_grade",
    "calculate_grade",
]
