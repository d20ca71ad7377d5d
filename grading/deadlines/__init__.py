"""The due dates of items and checkpoints, late submissions, and free late days."""
