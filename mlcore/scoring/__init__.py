"""The answer key: reading and validating a solution file, and scoring submissions against it."""
