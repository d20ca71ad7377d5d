"""API views for extensions."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.api.base import CompetitionAPIView
from competition.common.permissions import RequiredRole
from competition.teams.extensions import list_extensions, revoke_extension
from grading.extensions.serializers import (
    ExtensionEffectSerializer,
    ExtensionSerializer,
    NewExtensionSerializer,
)
from grading.extensions.services import grant_extension_with_effect, revoke_extension_with_effect


class ExtensionListView(CompetitionAPIView):
    serializer_class = ExtensionSerializer

    @extend_schema(summary="List the extensions", responses=ExtensionSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_with_page(list_extensions(self.viewer))

    @extend_schema(
        summary="Grant an extension to a team or a student",
        request=NewExtensionSerializer,
        responses={201: ExtensionSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        extension, _ = grant_extension_with_effect(self.viewer, **self.validate_body(NewExtensionSerializer))
        return self.respond_with_object(extension, 201)


class ExtensionPreviewView(CompetitionAPIView):
    serializer_class = ExtensionEffectSerializer

    @extend_schema(summary="Preview the effect of granting an extension", request=NewExtensionSerializer)
    def post(self, request: Request, slug: str) -> Response:
        fields = self.validate_body(NewExtensionSerializer)
        _, effect = grant_extension_with_effect(self.viewer, **fields, dry_run=True)
        return self.respond_with_object(effect)


class RevocationPreviewView(CompetitionAPIView):
    serializer_class = ExtensionEffectSerializer
    read_role = RequiredRole.INSTRUCTOR

    @extend_schema(summary="Preview the effect of revoking an extension")
    def get(self, request: Request, slug: str, extension_id: int) -> Response:
        return self.respond_with_object(revoke_extension_with_effect(self.viewer, extension_id, dry_run=True))


class ExtensionDetailView(CompetitionAPIView):
    @extend_schema(summary="Revoke an extension", responses={204: None})
    def delete(self, request: Request, slug: str, extension_id: int) -> Response:
        revoke_extension(self.viewer, extension_id)
        return Response(status=204)
