"""The processes of `heldout serve` and `heldout worker`, and their supervisor."""
