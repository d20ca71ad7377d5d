"""Converting a response to JSON and back, so that another process or a later request can send it."""

import base64
import json

from django.http import HttpResponse
from django.http.response import HttpResponseBase


def serialize_response(response: HttpResponseBase) -> str:
    """Return the status, headers, cookies and content of `response` as JSON. This consumes a stream."""
    return json.dumps(
        {
            "status": response.status_code,
            "headers": dict(response.headers),
            "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
            "content": base64.b64encode(response.getvalue()).decode(),
        }
    )


def deserialize_response(serialized: str) -> HttpResponse:
    """Return the response that `serialize_response` converted to `serialized`."""
    parts = json.loads(serialized)
    response = HttpResponse(
        base64.b64decode(parts["content"]), status=parts["status"], headers=parts["headers"]
    )
    for cookie in parts["cookies"]:
        response.cookies.load(cookie)
    return response
