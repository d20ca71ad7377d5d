"""Pages for submissions."""
