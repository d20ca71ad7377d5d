"""Pages for teams."""
