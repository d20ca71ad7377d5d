"""The base views, serializers and settings classes of the REST API."""
