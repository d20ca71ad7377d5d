"""The routes of `competition.accounts`."""

from competition.accounts.links import create_sign_in_path
from competition.accounts.services import add_verified_account
from competition.accounts.setup import get_setup_path
from competition.accounts.tokens import create_token
from competition.models import User
from tests.access.request_data import build_name_data
from tests.access.route_spec import EVERYONE, INSTRUCTOR, OPERATOR, SIGNED_IN, TEAM_MEMBER, RouteSpec


def remove_operators(scenario):
    User.objects.update(is_operator=False)
    return {"secret": get_setup_path().split("/")[-2]}


def create_sign_in_link(scenario):
    user = add_verified_account("new@example.edu")
    return {"user_id": user.pk, "token": create_sign_in_path(user).split("/")[-2]}


def add_token(scenario):
    return {"token_id": create_token(scenario.users["member"], "Laptop")[0].pk}


ROUTES = [
    RouteSpec("setup", EVERYONE, prepare=remove_operators),
    RouteSpec("sign_in_link", EVERYONE, prepare=create_sign_in_link),
    RouteSpec("account", SIGNED_IN),
    RouteSpec("tokens", SIGNED_IN),
    RouteSpec("revoke_token", TEAM_MEMBER, "post", add_token),
    RouteSpec("site_accounts", OPERATOR),
    RouteSpec("site_accounts", OPERATOR, "post"),
    RouteSpec("site_reset_link", OPERATOR, "post"),
    RouteSpec("reset_link", INSTRUCTOR, "post"),
    RouteSpec("api:me", SIGNED_IN),
    RouteSpec("api:me", SIGNED_IN, "patch", data=build_name_data),
    RouteSpec("api:tokens", SIGNED_IN),
    RouteSpec("api:tokens", SIGNED_IN, "post", data=build_name_data),
    RouteSpec("api:token", TEAM_MEMBER, "delete", add_token),
    RouteSpec("api:accounts", OPERATOR),
    RouteSpec("api:accounts", OPERATOR, "post", data=lambda scenario: {"email": "new@example.edu"}),
    RouteSpec("api:account_reset_link", OPERATOR, "post"),
    RouteSpec("api:reset_link", INSTRUCTOR, "post"),
]
