"""Simulated predictions and classes, for the analytics benchmarks and the tests of `mlcore`."""
