"""Token authentication and token scopes for the REST API."""

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from competition.accounts.tokens import find_token_by_secret
from competition.common.exceptions import ForbiddenError
from competition.models import ApiToken, User


class BearerTokenAuthentication(TokenAuthentication):
    """Authenticates a request by the API token in its `Authorization: Bearer` header."""

    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, ApiToken]:
        if token := find_token_by_secret(key):
            return token.user, token
        raise AuthenticationFailed(
            "This token is unknown, revoked or expired. Create one on your account page."
        )


class TokenScopePermission(BasePermission):
    """Requires an API token, and limits a submit-only token to the view's `submit_only_methods`."""

    def has_permission(self, request: Request, view: object) -> bool:
        if not isinstance(request.auth, ApiToken):
            raise NotAuthenticated("Send “Authorization: Bearer TOKEN”. Create a token on your account page.")
        method = "GET" if request.method == "HEAD" else request.method
        if request.auth.submit_only and method not in getattr(view, "submit_only_methods", ()):
            raise ForbiddenError("submit_only", "This token can only download data, submit and read scores.")
        return True


class BearerTokenScheme(OpenApiAuthenticationExtension):
    """Describes `BearerTokenAuthentication` in the OpenAPI schema."""

    target_class = BearerTokenAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
