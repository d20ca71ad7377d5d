"""Serializers of the competition API."""
