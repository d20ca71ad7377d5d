"""Views for Kaggle's API methods. The class name of a method's view is part of its URL."""
