"""Course totals: the weighted mean of each student's competition grades."""
