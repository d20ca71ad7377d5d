"""API views for teams."""
