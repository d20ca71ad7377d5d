"""The site under load, relative to a bare Django view that is measured in the same run."""
