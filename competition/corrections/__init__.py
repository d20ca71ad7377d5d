"""Corrections of a competition's answer key or metric, with a preview of their effect."""
