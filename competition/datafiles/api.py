"""API views for a competition's data files."""

from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.api.base import CompetitionAPIView
from competition.common.api.schema import describe_download_responses
from competition.common.downloads import serve_stored_file
from competition.common.permissions import RequiredRole
from competition.datafiles.downloads import serve_data_archive, serve_data_file
from competition.datafiles.selectors import list_downloadable_files
from competition.datafiles.serializers import DataFileSerializer, NewDataFileSerializer
from competition.datafiles.services import add_data_file, delete_data_file
from competition.jobs.deferred_requests import run_in_worker
from competition.lifecycle.labelled_tables import export_id_map


class _DataFileBaseView(CompetitionAPIView):
    schema_tag = "files"
    serializer_class = DataFileSerializer
    read_role = RequiredRole.ANYONE
    submit_only_methods = ("GET",)


class DataFileListView(_DataFileBaseView):
    """The data files of a competition, including the sample submission."""

    @extend_schema(summary="List the data files", responses=DataFileSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_with_page(list_downloadable_files(self.viewer))

    @extend_schema(
        summary="Add a data file, or replace the one with the same name",
        request={"multipart/form-data": NewDataFileSerializer},
        responses={201: DataFileSerializer},
    )
    @run_in_worker("Adding the data files")
    def post(self, request: Request, slug: str) -> Response:
        options = self.validate_body(NewDataFileSerializer)
        return self.respond_with_object(
            add_data_file(self.viewer, options.pop("file"), **options), status=201
        )


class DataFileDetailView(_DataFileBaseView):
    """One data file, by name."""

    @extend_schema(summary="Download a data file", responses=describe_download_responses())
    def get(self, request: Request, slug: str, name: str) -> HttpResponseBase:
        return serve_data_file(request, self.viewer, name)

    @extend_schema(summary="Delete a data file")
    def delete(self, request: Request, slug: str, name: str) -> Response:
        delete_data_file(self.viewer, name)
        return Response(status=204)


class DataArchiveView(_DataFileBaseView):
    """A zip of the data files and the sample submission."""

    @extend_schema(summary="Download all data files in one zip", responses=describe_download_responses())
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        return serve_data_archive(request, self.viewer)


class IdMapView(CompetitionAPIView):
    """The mapping from ids to the rows of the original table, for instructors."""

    schema_tag = "files"
    read_role = RequiredRole.INSTRUCTOR

    @extend_schema(
        summary="Download each id's row in the labelled table", responses=describe_download_responses()
    )
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        return serve_stored_file(request, export_id_map(self.viewer), f"{slug}-ids.csv")
