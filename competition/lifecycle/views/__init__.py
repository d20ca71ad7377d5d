"""Pages for a competition's lifecycle."""
