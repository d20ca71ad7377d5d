"""The API that changes a draft's data and accepts findings of the data checks."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.api.base import CompetitionAPIView
from competition.common.exceptions import ConfirmationRequiredError
from competition.common.permissions import RequiredRole
from competition.jobs.deferred_requests import run_in_worker
from competition.lifecycle.draft_data import drop_column, get_table_split, redo_split
from competition.lifecycle.serializers.draft_data import (
    AcceptedFindingSerializer,
    ChangedFilesSerializer,
    ColumnNameSerializer,
    NewSplitSerializer,
    TableSplitSerializer,
)
from competition.scoring.data_checks import accept_finding


class TableSplitView(CompetitionAPIView):
    """Available for a competition that was created from a labelled table."""

    schema_tag = "draft_data"
    serializer_class = TableSplitSerializer
    read_role = RequiredRole.INSTRUCTOR

    @extend_schema(summary="Get the options with which the labelled table was split")
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_with_object(get_table_split(self.viewer))

    @extend_schema(
        summary="Split a draft's table again; omitted fields keep their value", request=NewSplitSerializer
    )
    @run_in_worker("Splitting the table")
    def post(self, request: Request, slug: str) -> Response:
        changes = self.validate_body(NewSplitSerializer)
        is_confirmed = changes.pop("confirm")

        def confirm(code: str, detail: str) -> None:
            if not is_confirmed:
                raise ConfirmationRequiredError(code, f"{detail} Send `confirm=true` to continue.")

        return self.respond_with_object(redo_split(self.viewer, changes, confirm=confirm))


class DropColumnView(CompetitionAPIView):
    """Rows and ids are unchanged, and trained baselines are retrained."""

    schema_tag = "draft_data"
    serializer_class = ChangedFilesSerializer

    @extend_schema(summary="Drop a column from a draft's CSV files", request=ColumnNameSerializer)
    @run_in_worker("Dropping the column")
    def post(self, request: Request, slug: str) -> Response:
        file_names = drop_column(self.viewer, self.validate_body(ColumnNameSerializer)["name"])
        return self.respond_with_object({"files": file_names})


class AcceptFindingView(CompetitionAPIView):
    """An accepted error no longer prevents publishing."""

    schema_tag = "draft_data"
    serializer_class = AcceptedFindingSerializer

    @extend_schema(summary="Accept an error of the data checks as harmless")
    def post(self, request: Request, slug: str) -> Response:
        finding = self.validate_body(AcceptedFindingSerializer)
        accept_finding(self.viewer, **finding)
        return self.respond_with_object(finding)
