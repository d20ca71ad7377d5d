"""The roster queries, form fields and serializer fields that all grading packages share."""
