"""API views for baselines and the starter script."""

from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from competition.baselines.selectors import get_baseline_summary, list_baseline_summaries
from competition.baselines.serializers import (
    BaselineChangeSerializer,
    BaselineSerializer,
    NewBaselineSerializer,
    StarterQuerySerializer,
    TrainingDataSerializer,
)
from competition.baselines.services import (
    create_predictions_baseline,
    create_threshold_baseline,
    delete_baseline,
    update_baseline,
)
from competition.baselines.starter_script import get_starter_file_name, render_starter_script
from competition.baselines.training.selectors import suggest_training
from competition.baselines.training.services import cancel_training, create_model_baselines, retrain_baseline
from competition.common.api.base import CompetitionAPIView
from competition.common.api.schema import describe_download_responses
from competition.common.downloads import serve_generated_file
from competition.common.http import get_site_url
from competition.common.permissions import RequiredRole
from competition.jobs.deferred_requests import run_in_worker


class _BaselineBaseView(CompetitionAPIView):
    read_role = RequiredRole.ANYONE
    serializer_class = BaselineSerializer

    def respond_with_baseline(self, baseline_id: int, status: int = 200) -> Response:
        return self.respond_with_object(get_baseline_summary(self.viewer, baseline_id), status)


class BaselineListView(_BaselineBaseView):
    """The baselines of a competition."""

    @extend_schema(operation_id="baselines_list", responses=BaselineSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """List the baselines, weakest first by public score. Staff also get those that have no score."""
        return self.respond_with_page(list_baseline_summaries(self.viewer))

    @extend_schema(request=NewBaselineSerializer, responses={201: BaselineSerializer})
    @run_in_worker("Adding the baseline")
    def post(self, request: Request, slug: str) -> Response:
        """Add a baseline from a predictions `file`, a `threshold`, or a `model` to train."""
        body = self.validate_body(NewBaselineSerializer)
        if "model" in body:
            (baseline,) = create_model_baselines(self.viewer, [body.pop("model")], **body)
        elif "file" in body:
            baseline = create_predictions_baseline(self.viewer, upload=body.pop("file"), **body)
        else:
            baseline = create_threshold_baseline(self.viewer, **body)
        return self.respond_with_baseline(baseline.pk, 201)


class BaselineDetailView(_BaselineBaseView):
    """One baseline."""

    def get(self, request: Request, slug: str, baseline_id: int) -> Response:
        """Get one baseline."""
        return self.respond_with_baseline(baseline_id)

    @extend_schema(request=BaselineChangeSerializer)
    def patch(self, request: Request, slug: str, baseline_id: int) -> Response:
        """Change the given fields of a baseline."""
        changes = self.validate_body(BaselineChangeSerializer, partial=True)
        update_baseline(self.viewer, baseline_id, **changes)
        return self.respond_with_baseline(baseline_id)

    def delete(self, request: Request, slug: str, baseline_id: int) -> Response:
        """Delete a baseline and its predictions."""
        delete_baseline(self.viewer, baseline_id)
        return Response(status=204)


class BaselineRetrainView(_BaselineBaseView):
    """Repeats a baseline's training."""

    @extend_schema(request=None)
    @run_in_worker("Reading the training data")
    def post(self, request: Request, slug: str, baseline_id: int) -> Response:
        """Train the model again, with the current data files and metric."""
        retrain_baseline(self.viewer, baseline_id)
        return self.respond_with_baseline(baseline_id)


class BaselineCancelView(_BaselineBaseView):
    """Cancels a baseline's training."""

    @extend_schema(request=None)
    def post(self, request: Request, slug: str, baseline_id: int) -> Response:
        """Cancel the model's training."""
        cancel_training(self.viewer, baseline_id)
        return self.respond_with_baseline(baseline_id)


class TrainingDataView(CompetitionAPIView):
    """The default data configuration of a training."""

    read_role = RequiredRole.INSTRUCTOR
    serializer_class = TrainingDataSerializer

    def get(self, request: Request, slug: str) -> Response:
        """Get the role that each data file has in a training by default."""
        return self.respond_with_object(suggest_training(self.viewer).data_config)


class StarterScriptView(CompetitionAPIView):
    """The competition's starter script."""

    read_role = RequiredRole.ANYONE
    submit_only_methods = ("GET",)

    @extend_schema(parameters=[StarterQuerySerializer], responses=describe_download_responses())
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """Download a Python script that gets the data, validates and fits a model, and submits."""
        baseline_id = self.validate_query(StarterQuerySerializer).get("baseline")
        script = render_starter_script(self.viewer, get_site_url(request), baseline_id)
        return serve_generated_file(request, script.encode(), get_starter_file_name(self.viewer))
