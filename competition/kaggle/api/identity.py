"""Kaggle's methods that identify the caller, and the response to methods that are not implemented."""

from rest_framework.request import Request
from rest_framework.response import Response

from competition.accounts.authentication import BearerTokenAuthentication
from competition.common.exceptions import ServiceError
from competition.kaggle.api.base import KaggleAPIView
from competition.kaggle.serializers import TokenIntrospectionSerializer


class IntrospectToken(KaggleAPIView):
    """Verifies the API token in the request body."""

    permission_classes = ()

    def post(self, request: Request) -> Response:
        token = self.validate_body(TokenIntrospectionSerializer)["token"]
        # An invalid token gets 401. After `active: false`, the client would send its kaggle.com credentials.
        user, _ = BearerTokenAuthentication().authenticate_credentials(token)
        return Response({"active": True, "username": user.email})


class Hello(KaggleAPIView):
    """Returns the authenticated user's email address."""

    def post(self, request: Request) -> Response:
        return Response({"userName": self.user.email})


class UnsupportedMethodView(KaggleAPIView):
    """Rejects every other method of Kaggle's API."""

    def post(self, request: Request, service: str, call: str) -> Response:
        raise ServiceError(
            "not_served", f"This is a Heldout server, which has no {call}. Use its web pages instead."
        )
