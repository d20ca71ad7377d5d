"""The form in which older scripts for Kaggle's client send an API token."""

from rest_framework.authentication import BasicAuthentication
from rest_framework.request import Request

from competition.accounts.authentication import BearerTokenAuthentication
from competition.models import ApiToken, User


class KaggleKeyAuthentication(BasicAuthentication):
    """Authenticates scripts that set `KAGGLE_KEY` to an API token. `KAGGLE_USERNAME` is ignored."""

    def authenticate_credentials(  # type: ignore[override]
        self, userid: str, password: str, request: Request | None = None
    ) -> tuple[User, ApiToken]:
        return BearerTokenAuthentication().authenticate_credentials(password)
