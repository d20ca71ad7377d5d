"""The site's only authentication backend."""

from allauth.account.auth_backends import AuthenticationBackend
from django.db.models import QuerySet

from competition.common.compiled_queries import precompile_query
from competition.models import User


class AccountBackend(AuthenticationBackend):
    """allauth's backend, with a precompiled query for the user lookup that every page request makes."""

    def get_user(self, user_id: int) -> User | None:
        return next(iter(_filter_active_users(user_id)), None)


@precompile_query
def _filter_active_users(user_id: int) -> QuerySet[User]:
    return User.objects.filter(pk=user_id, is_active=True)
