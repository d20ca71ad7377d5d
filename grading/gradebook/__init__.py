"""The grades of a competition: their calculation, overrides and release."""
