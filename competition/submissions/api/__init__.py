"""API views for submissions."""
