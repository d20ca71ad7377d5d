"""The data files that participants download."""
