"""Whether one user's heavy requests slow another student, or use unbounded memory or disk."""
