"""What a student sees of grading: the scheme, their reports, late penalties and their released grade."""
