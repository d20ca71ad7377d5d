"""API views for the gradebook, overrides and grade releases."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.api.base import CompetitionAPIView
from grading.gradebook.overrides import remove_override, set_override
from grading.gradebook.release_checks import run_release_checks
from grading.gradebook.releases import release_grades
from grading.gradebook.selectors import get_gradebook
from grading.gradebook.serializers import (
    ExplainedGradeSerializer,
    GradebookStatusSerializer,
    GradeOverrideSerializer,
    GradeReleaseSerializer,
    GradeRowSerializer,
)
from grading.gradebook.summaries import summarise_grades


class GradeListView(CompetitionAPIView):
    serializer_class = GradeRowSerializer

    @extend_schema(
        summary="List every roster student's grade",
        description="Returns a preview until grades are released, and the released grades afterwards.",
        responses=GradeRowSerializer(many=True),
    )
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_with_page(get_gradebook(self.viewer).rows)


class GradeDetailView(CompetitionAPIView):
    serializer_class = ExplainedGradeSerializer

    @extend_schema(summary="Get a student's grade with its breakdown")
    def get(self, request: Request, slug: str, enrolment_id: int) -> Response:
        return self.respond_with_object(get_gradebook(self.viewer).get_row(enrolment_id))


class GradeOverrideView(CompetitionAPIView):
    serializer_class = GradeOverrideSerializer

    @extend_schema(summary="Override a student's grade, or excuse them")
    def put(self, request: Request, slug: str, enrolment_id: int) -> Response:
        override = self.validate_body(GradeOverrideSerializer)
        set_override(self.viewer, enrolment_id, **override)
        return self.respond_with_object(override)

    @extend_schema(summary="Remove a student's override")
    def delete(self, request: Request, slug: str, enrolment_id: int) -> Response:
        remove_override(self.viewer, enrolment_id)
        return Response(status=204)


class GradeReleaseView(CompetitionAPIView):
    serializer_class = GradebookStatusSerializer

    @extend_schema(summary="List what blocks the release of grades, and the changes since the release")
    def get(self, request: Request, slug: str) -> Response:
        gradebook = get_gradebook(self.viewer)
        return self.respond_with_object(
            {
                "released_at": gradebook.release and gradebook.release.released_at,
                "summary": summarise_grades(gradebook.rows),
                "findings": run_release_checks(gradebook),
                "differences": gradebook.differences,
                "fingerprint": gradebook.fingerprint,
            }
        )

    @extend_schema(summary="Release the grades, or approve the changes", request=GradeReleaseSerializer)
    def post(self, request: Request, slug: str) -> Response:
        release_grades(self.viewer, **self.validate_body(GradeReleaseSerializer))
        return self.get(request, slug)
