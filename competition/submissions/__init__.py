"""Accepting submissions, showing their results, selecting final ones, and moderating them."""
