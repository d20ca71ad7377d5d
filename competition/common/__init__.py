"""What every domain package builds on: permissions, errors, locks, deadlines, storage and hooks."""
