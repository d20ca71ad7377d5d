"""Kaggle's methods for downloads. The client names a file after its final URL, so each method redirects."""

from django.http import HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.urls import reverse
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.deleted_files import require_stored_path
from competition.common.downloads import serve_stored_file
from competition.common.exceptions import NotFoundError
from competition.common.token_context import TokenContext
from competition.datafiles.downloads import serve_data_archive, serve_data_file
from competition.datafiles.selectors import list_downloadable_files, require_data_access
from competition.kaggle.api.base import KaggleAPIView, format_kaggle_date
from competition.kaggle.serializers import FileNameSerializer, SubmissionIdSerializer
from competition.kaggle.signed_urls import sign_transfer, verify_transfer
from competition.models import ApiToken
from competition.submissions.token_access import get_token_submission


class ListDataFiles(KaggleAPIView):
    """Lists a competition's data files."""

    def post(self, request: Request) -> Response:
        page, next_page = self.paginate_items(list_downloadable_files(self.get_token_context().viewer))
        files = [
            {
                "ref": file.name,
                "name": file.name,
                "totalBytes": file.size,
                "creationDate": format_kaggle_date(file.created_at),
            }
            for file in page
        ]
        return Response({"files": files, **next_page})


class DownloadDataFile(KaggleAPIView):
    """Redirects to one data file."""

    def post(self, request: Request) -> HttpResponseBase:
        context, name = self.get_token_context(), self.validate_body(FileNameSerializer)["fileName"]
        if all(file.name != name for file in list_downloadable_files(context.viewer)):
            raise NotFoundError("file")
        return _redirect_to_download(self.token, context, name, file=name)


class DownloadDataFiles(KaggleAPIView):
    """Redirects to the zip of all data files."""

    def post(self, request: Request) -> HttpResponseBase:
        context = self.get_token_context()
        require_data_access(context.viewer)
        return _redirect_to_download(self.token, context, f"{context.viewer.competition.slug}.zip")


class DownloadSubmission(KaggleAPIView):
    """Redirects to a submission's file."""

    def post(self, request: Request) -> HttpResponseBase:
        submission_id = self.validate_body(SubmissionIdSerializer)["submissionId"]
        submission, context = self.get_submission_with_context(submission_id)
        return _redirect_to_download(self.token, context, submission.file_name, submission=submission.pk)


class SignedDownloadView(KaggleAPIView):
    """Serves the file that a signed URL identifies. `name` serves only to name the client's copy."""

    authentication_classes = []
    permission_classes = ()

    def get(self, request: Request, signed_token: str, name: str) -> HttpResponseBase:
        context, details = verify_transfer("download", signed_token)
        if "submission" in details:
            submission = get_token_submission(context, details["submission"])
            return serve_stored_file(request, require_stored_path(submission.file), submission.file_name)
        if "file" in details:
            return serve_data_file(request, context.viewer, details["file"])
        return serve_data_archive(request, context.viewer)


def _redirect_to_download(
    token: ApiToken, context: TokenContext, name: str, **details: object
) -> HttpResponseRedirect:
    """Redirect to a signed URL. It is relative, so it works for a direct and for a proxied client."""
    signed_token = sign_transfer("download", token, context.viewer.competition.slug, **details)
    return HttpResponseRedirect(reverse("kaggle:download", args=[signed_token, name]))
