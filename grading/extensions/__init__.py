"""Granting and revoking extensions for any due date, with a preview of the effect on grades."""
