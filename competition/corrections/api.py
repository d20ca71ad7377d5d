"""API views for the answer key: its versions, corrections and their previews."""

from collections.abc import Sequence
from dataclasses import replace

from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.api.base import CompetitionAPIView
from competition.common.api.schema import describe_download_responses
from competition.common.permissions import RequiredRole
from competition.corrections.downloads import serve_answer_key
from competition.corrections.rescore_preview import RescorePreview, preview_rescoring
from competition.corrections.selectors import (
    get_answer_key_version,
    get_rescoring_progress,
    list_answer_key_versions,
)
from competition.corrections.serializers import (
    CorrectionSerializer,
    DryRunSerializer,
    SolutionPreviewSerializer,
    SolutionSwitchSerializer,
    SolutionVersionSerializer,
)
from competition.corrections.services import (
    activate_answer_key_version,
    correct_answer_key,
    discard_proposal,
    propose_correction,
)
from competition.jobs.deferred_requests import run_in_worker
from competition.scoring.answer_keys import ScoringOptions, decode_solution_file, get_latest_solution


class _AnswerKeyBaseView(CompetitionAPIView):
    schema_tag = "control"
    read_role = RequiredRole.INSTRUCTOR
    serializer_class: type[serializers.Serializer] = SolutionPreviewSerializer

    def respond_with_progress(self, solution_id: int, notes: Sequence[str] = ()) -> Response:
        """Respond with status 202 and the progress of the rescoring that has just started."""
        version = get_answer_key_version(self.viewer, solution_id)
        progress = get_rescoring_progress(version.solution)
        return self.respond_with_object(RescorePreview(version, progress, notes=list(notes)), status=202)


class AnswerKeyView(_AnswerKeyBaseView):
    """The latest version of the answer key."""

    @extend_schema(summary="Get the active version of the answer key, or the one being activated")
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_with_object(
            preview_rescoring(self.viewer, get_latest_solution(self.viewer.competition).pk)
        )

    @extend_schema(
        summary="Correct the answer key or the metric, or preview the correction",
        parameters=[DryRunSerializer],
        request=CorrectionSerializer,
        responses={200: SolutionPreviewSerializer, 202: SolutionPreviewSerializer},
    )
    @run_in_worker("Checking the answer key")
    def put(self, request: Request, slug: str) -> Response:
        changes = self.validate_body(CorrectionSerializer)
        upload, encoding = changes.pop("solution", None), changes.pop("encoding", None)
        file, notes = decode_solution_file(upload, encoding) if upload else (None, [])
        reason = changes.pop("reason")
        dry_run = changes.pop("dry_run") or self.validate_query(DryRunSerializer)["dry_run"]
        options = {name: changes.pop(name) for name in ("new_thresholds", "base_version")}
        scoring = replace(
            ScoringOptions.from_solution(get_latest_solution(self.viewer.competition)), **changes
        )
        if dry_run:
            proposed = propose_correction(self.viewer, file, scoring, reason, **options)
            return self.respond_with_object(replace(preview_rescoring(self.viewer, proposed.pk), notes=notes))
        solution = correct_answer_key(self.viewer, file, scoring, reason, **options)
        return self.respond_with_progress(solution.pk, notes)


class AnswerKeyVersionListView(_AnswerKeyBaseView):
    """All versions of the answer key, newest first."""

    serializer_class = SolutionVersionSerializer

    @extend_schema(
        summary="List the versions of the answer key", responses=SolutionVersionSerializer(many=True)
    )
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_with_page(list_answer_key_versions(self.viewer))


class AnswerKeyVersionDetailView(_AnswerKeyBaseView):
    """One version of the answer key."""

    @extend_schema(summary="Compare a version with the active one")
    def get(self, request: Request, slug: str, solution_id: int) -> Response:
        return self.respond_with_object(preview_rescoring(self.viewer, solution_id))

    @extend_schema(summary="Discard a preview", responses={204: None})
    def delete(self, request: Request, slug: str, solution_id: int) -> Response:
        discard_proposal(self.viewer, solution_id)
        return Response(status=204)


class AnswerKeyVersionActivateView(_AnswerKeyBaseView):
    """Starts rescoring with a version, which becomes active when that has finished."""

    @extend_schema(
        summary="Apply a preview, or restore an earlier version",
        request=SolutionSwitchSerializer,
        responses={202: SolutionPreviewSerializer},
    )
    @run_in_worker("Checking the answer key")
    def post(self, request: Request, slug: str, solution_id: int) -> Response:
        activate_answer_key_version(self.viewer, solution_id, **self.validate_body(SolutionSwitchSerializer))
        return self.respond_with_progress(solution_id)


class AnswerKeyVersionFileView(_AnswerKeyBaseView):
    """The file of one version. The audit log records each download."""

    @extend_schema(summary="Download a version of the answer key", responses=describe_download_responses())
    def get(self, request: Request, slug: str, solution_id: int) -> HttpResponseBase:
        return serve_answer_key(request, self.viewer, solution_id)
