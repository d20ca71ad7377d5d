"""Serializers of the analytics API, in a module for each report."""
