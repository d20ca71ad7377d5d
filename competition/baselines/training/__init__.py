"""Training a baseline's model in a child process of a background worker."""
