"""API views for the caller's account and tokens, password reset links and the operator's account list."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from competition.accounts.links import create_reset_path, create_student_reset_path
from competition.accounts.selectors import get_account, list_accounts, require_operator
from competition.accounts.serializers import (
    AccountNameSerializer,
    AccountSerializer,
    NewInstructorSerializer,
    NewTokenSerializer,
    TokenSerializer,
)
from competition.accounts.services import add_instructor, rename_user
from competition.accounts.tokens import create_token, revoke_token
from competition.common.api.base import BaseAPIView, CourseAPIView
from competition.common.api.serializers import LinkSerializer
from competition.common.http import get_site_url


class StudentResetLinkView(CourseAPIView):
    schema_tag = "people"

    @extend_schema(
        summary="Create a password reset link for a student", request=None, responses=LinkSerializer
    )
    def post(self, request: Request, course: str, enrolment_id: int) -> Response:
        path = create_student_reset_path(self.viewer, enrolment_id)
        return Response({"link": get_site_url(request) + path})


class CurrentUserView(BaseAPIView):
    schema_tag = "account"
    serializer_class = AccountSerializer
    submit_only_methods = ("GET",)

    @extend_schema(summary="Get the account that owns the token")
    def get(self, request: Request) -> Response:
        return self.respond_with_object(self.user)

    @extend_schema(summary="Change your name", request=AccountNameSerializer)
    def patch(self, request: Request) -> Response:
        rename_user(self.user, **self.validate_body(AccountNameSerializer))
        return self.respond_with_object(self.user)


class TokenListView(BaseAPIView):
    schema_tag = "account"
    serializer_class = TokenSerializer

    @extend_schema(summary="List your tokens", responses=TokenSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.respond_with_page(self.user.tokens.all())

    @extend_schema(summary="Create a token", responses={201: NewTokenSerializer})
    def post(self, request: Request) -> Response:
        token, secret = create_token(self.user, **self.validate_body(TokenSerializer))
        return Response(
            {**TokenSerializer(token).data, "token": secret}, 201, headers={"Cache-Control": "no-store"}
        )


class TokenDetailView(BaseAPIView):
    schema_tag = "account"

    @extend_schema(summary="Revoke a token", responses={204: None})
    def delete(self, request: Request, token_id: int) -> Response:
        revoke_token(self.user, token_id)
        return Response(status=204)


class AccountListView(BaseAPIView):
    schema_tag = "account"
    serializer_class = AccountSerializer

    @extend_schema(summary="List all accounts (operator only)", responses=AccountSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.respond_with_page(list_accounts(self.user))

    @extend_schema(
        summary="Add an instructor and get the link that sets their password (operator only)",
        request=NewInstructorSerializer,
        responses={201: LinkSerializer},
    )
    def post(self, request: Request) -> Response:
        require_operator(self.user)  # Before validation, so that other users get 403 for any body.
        account = add_instructor(self.user, self.validate_body(NewInstructorSerializer)["email"])
        return Response({"link": get_site_url(request) + create_reset_path(account)}, status=201)


class AccountResetLinkView(BaseAPIView):
    schema_tag = "account"

    @extend_schema(
        summary="Create a password reset link (operator only)", request=None, responses=LinkSerializer
    )
    def post(self, request: Request, user_id: int) -> Response:
        account = get_account(self.user, user_id)
        return Response({"link": get_site_url(request) + create_reset_path(account)})
