"""The API that creates a competition, and that lists competitions and metrics."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.api.base import BaseAPIView, CourseAPIView
from competition.common.permissions import get_course_viewer, list_visible_competitions
from competition.jobs.deferred_requests import run_in_worker
from competition.lifecycle.api.competitions import build_competition_response
from competition.lifecycle.labelled_tables import (
    SplitOptions,
    create_competition_from_table,
    suggest_column_roles,
)
from competition.lifecycle.serializers.competitions import CompetitionSummarySerializer
from competition.lifecycle.serializers.creation import (
    CourseFilterSerializer,
    CreatedCompetitionSerializer,
    MetricSerializer,
    NewCompetitionSerializer,
    OwningCourseSerializer,
    SuggestedColumnsSerializer,
    TableSerializer,
    extract_dataclass_values,
)
from competition.lifecycle.services import COMPETITION_SETTINGS, create_competition
from competition.scoring.answer_keys import ScoringOptions, decode_solution_file
from mlcore.metrics import get_all_metrics


class CompetitionListView(BaseAPIView):
    """Competitions across all courses. Only a course's instructors can create one in it."""

    schema_tag = "catalogue"
    serializer_class = CompetitionSummarySerializer
    submit_only_methods = ("GET",)

    @extend_schema(
        summary="List the competitions that you can see",
        parameters=[CourseFilterSerializer],
        responses=CompetitionSummarySerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        competitions = list_visible_competitions(self.user)
        course_slug = self.validate_query(CourseFilterSerializer).get("course")
        return self.respond_with_page(
            competitions.filter(course__slug=course_slug) if course_slug else competitions
        )

    @extend_schema(
        summary="Create a draft, from a solution file or from one labelled table",
        request={"multipart/form-data": NewCompetitionSerializer},
        responses={201: CreatedCompetitionSerializer},
    )
    @run_in_worker("Creating the competition")
    def post(self, request: Request) -> Response:
        viewer = get_course_viewer(self.user, self.validate_body(OwningCourseSerializer)["course"])
        viewer.require_instructor()
        values = self.validate_body(NewCompetitionSerializer)
        settings = {name: values[name] for name in COMPETITION_SETTINGS if name in values}
        slug = values.get("slug") or None
        scoring = ScoringOptions(**extract_dataclass_values(values, ScoringOptions))
        if "table" in values:
            split_options = SplitOptions(**extract_dataclass_values(values, SplitOptions))
            creator, notes = create_competition_from_table(
                viewer, slug, settings, values["table"], split_options, scoring
            )
        else:
            solution, notes = decode_solution_file(values["solution"], values.get("encoding"))
            creator = create_competition(viewer, slug, settings, solution, scoring)
        response = build_competition_response(creator, status=201)
        response.data["notes"] = notes
        return response


class TableColumnsView(CourseAPIView):
    """The table is only inspected, and is not stored."""

    schema_tag = "catalogue"
    serializer_class = SuggestedColumnsSerializer

    @extend_schema(
        summary="Suggest the roles of a labelled table's columns",
        request={"multipart/form-data": TableSerializer},
    )
    @run_in_worker("Reading the table")
    def post(self, request: Request, course: str) -> Response:
        suggestions = suggest_column_roles(self.viewer, **self.validate_body(TableSerializer))
        return self.respond_with_object(suggestions)


class MetricListView(BaseAPIView):
    """The built-in metrics and those of installed plugins."""

    schema_tag = "catalogue"
    serializer_class = MetricSerializer

    @extend_schema(summary="List the metrics", responses=MetricSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.respond_with_page(list(get_all_metrics().values()))
