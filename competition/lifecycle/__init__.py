"""Creating, configuring, publishing and releasing a competition, and its overview and rules pages."""
