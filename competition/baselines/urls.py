"""Routes of baselines and the starter script."""

from django.urls import path

from competition.baselines.api import (
    BaselineCancelView,
    BaselineDetailView,
    BaselineListView,
    BaselineRetrainView,
    StarterScriptView,
    TrainingDataView,
)
from competition.baselines.views import (
    download_starter_script,
    edit_baseline,
    manage_baselines,
    remove_baseline,
    restart_training,
    show_starter_script,
    stop_training,
    train_baselines,
)

competition_pages = [
    path("starter/", show_starter_script, name="starter"),
    path("starter.py", download_starter_script, name="starter_script"),
]

manage_pages = [
    path("baselines/", manage_baselines, name="manage_baselines"),
    path("baselines/train/", train_baselines, name="train_baselines"),
    path("baselines/<int:baseline_id>/", edit_baseline, name="manage_baseline"),
    path("baselines/<int:baseline_id>/retrain/", restart_training, name="retrain_baseline"),
    path("baselines/<int:baseline_id>/cancel/", stop_training, name="cancel_baseline"),
    path("baselines/<int:baseline_id>/remove/", remove_baseline, name="remove_baseline"),
]

competition_api = [
    path("baselines/", BaselineListView.as_view(), name="baselines"),
    path("baselines/<int:baseline_id>/", BaselineDetailView.as_view(), name="baseline"),
    path("baselines/<int:baseline_id>/retrain/", BaselineRetrainView.as_view(), name="retrain_baseline"),
    path("baselines/<int:baseline_id>/cancel/", BaselineCancelView.as_view(), name="cancel_baseline"),
    path("baselines/data/", TrainingDataView.as_view(), name="training_data"),
    path("starter/", StarterScriptView.as_view(), name="starter"),
]
