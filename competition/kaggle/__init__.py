"""The routes that Kaggle's client calls, implemented with the same services as the REST API."""
