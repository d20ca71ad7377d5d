"""API views for a competition's grading scheme."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.api.base import CompetitionAPIView
from competition.common.api.negotiation import BoundedJSONParser
from grading.gradebook.selectors import get_gradebook
from grading.saved_schemes import openapi  # noqa: F401 (importing it registers the schema extension)
from grading.saved_schemes.change_warnings import list_change_warnings
from grading.saved_schemes.descriptions import describe_scheme
from grading.saved_schemes.selectors import get_presets, get_scheme
from grading.saved_schemes.serialization import parse_scheme, serialize_scheme
from grading.saved_schemes.serializers import SchemePresetSerializer, SchemePreviewSerializer
from grading.saved_schemes.services import save_scheme
from grading.schemes import Scheme


class SchemeDetailView(CompetitionAPIView):
    parser_classes = [BoundedJSONParser]

    @extend_schema(summary="Get the grading scheme", responses=Scheme)
    def get(self, request: Request, slug: str) -> Response:
        return Response(serialize_scheme(get_scheme(self.viewer.competition)))

    @extend_schema(summary="Replace the grading scheme", request=Scheme, responses=Scheme)
    def put(self, request: Request, slug: str) -> Response:
        save_scheme(self.viewer, parse_scheme(request.data))
        return self.get(request, slug)


class SchemePreviewView(CompetitionAPIView):
    parser_classes = [BoundedJSONParser]
    serializer_class = SchemePreviewSerializer

    @extend_schema(summary="Preview a scheme's effect on the grades without saving it", request=Scheme)
    def post(self, request: Request, slug: str) -> Response:
        scheme = parse_scheme(request.data)
        effect = get_gradebook(self.viewer).preview_scheme(scheme)
        description = describe_scheme(self.viewer.competition, scheme)
        warnings = list_change_warnings(self.viewer.competition, scheme)
        return self.respond_with_object({"wording": description, "cautions": warnings, **effect._asdict()})


class SchemePresetListView(CompetitionAPIView):
    serializer_class = SchemePresetSerializer

    @extend_schema(summary="List the preset schemes", responses=SchemePresetSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_with_page(list(get_presets(self.viewer.competition).values()))
