"""API views for a competition's lifecycle."""
