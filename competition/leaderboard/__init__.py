"""Ranking teams by their scores, and deciding which scores a viewer may see."""
