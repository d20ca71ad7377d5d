"""Version digests, with which a write states the value that its author has seen."""

import hashlib
import json

from django.core.serializers.json import DjangoJSONEncoder


def compute_version(value: object) -> str:
    """Return a short digest of `value`, which must be serializable as JSON."""
    serialized = json.dumps(value, cls=DjangoJSONEncoder, sort_keys=True)
    return hashlib.sha256(serialized.encode()).hexdigest()[:16]
