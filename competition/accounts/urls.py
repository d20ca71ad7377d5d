"""Routes for accounts, API tokens and one-time links."""

from django.urls import include, path, re_path

from competition.accounts.api import (
    AccountListView,
    AccountResetLinkView,
    CurrentUserView,
    StudentResetLinkView,
    TokenDetailView,
    TokenListView,
)
from competition.accounts.views.email import PasswordResetView, edit_email, verify_email
from competition.accounts.views.links import open_sign_in_link, show_student_reset_link
from competition.accounts.views.profile import edit_account, list_tokens, remove_token
from competition.accounts.views.signup import SignupView, set_up_site
from competition.accounts.views.site_accounts import list_site_accounts, show_account_reset_link

# The first four patterns override allauth's views with the same paths and names.
allauth_patterns = [
    path("signup/", SignupView.as_view(), name="account_signup"),
    path("email/", edit_email, name="account_email"),
    re_path(r"^confirm-email/(?P<key>[-:\w]+)/$", verify_email, name="account_confirm_email"),
    path("password/reset/", PasswordResetView.as_view(), name="account_reset_password"),
    path("", include("allauth.urls")),
]


site_pages = [
    path("setup/<str:secret>/", set_up_site, name="setup"),
    path("sign-in/<int:user_id>/<str:token>/", open_sign_in_link, name="sign_in_link"),
    path("account/", edit_account, name="account"),
    path("account/tokens/", list_tokens, name="tokens"),
    path("account/tokens/<int:token_id>/revoke/", remove_token, name="revoke_token"),
    path("site/accounts/", list_site_accounts, name="site_accounts"),
    path("site/accounts/<int:user_id>/reset/", show_account_reset_link, name="site_reset_link"),
    path("accounts/", include(allauth_patterns)),
]

course_pages = [
    path("people/<int:enrolment_id>/reset/", show_student_reset_link, name="reset_link"),
]

site_api = [
    path("me/", CurrentUserView.as_view(), name="me"),
    path("tokens/", TokenListView.as_view(), name="tokens"),
    path("tokens/<int:token_id>/", TokenDetailView.as_view(), name="token"),
    path(
        "site/accounts/<int:user_id>/reset-link/", AccountResetLinkView.as_view(), name="account_reset_link"
    ),
    path("site/accounts/", AccountListView.as_view(), name="accounts"),
]

course_api = [
    path("people/<int:enrolment_id>/reset-link/", StudentResetLinkView.as_view(), name="reset_link"),
]
