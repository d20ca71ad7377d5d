"""Reading and validation of submissions. Nothing here has access to hidden labels or to the split."""
