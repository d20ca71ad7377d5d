"""Routes of the answer key and its versions."""

from django.urls import path

from competition.corrections.api import (
    AnswerKeyVersionActivateView,
    AnswerKeyVersionDetailView,
    AnswerKeyVersionFileView,
    AnswerKeyVersionListView,
    AnswerKeyView,
)
from competition.corrections.views import (
    discard_answer_key_version,
    download_answer_key,
    edit_version_thresholds,
    manage_answer_key,
    show_answer_key_version,
)

manage_pages = [
    path("solution/", manage_answer_key, name="manage_solution"),
    path("solution/<int:solution_id>/", show_answer_key_version, name="solution_version"),
    path("solution/<int:solution_id>/discard/", discard_answer_key_version, name="discard_solution"),
    path("solution/<int:solution_id>/thresholds/", edit_version_thresholds, name="solution_thresholds"),
    path("solution/<int:solution_id>/file/", download_answer_key, name="solution_file"),
]

competition_api = [
    path("solution/", AnswerKeyView.as_view(), name="solution"),
    path("solution/versions/", AnswerKeyVersionListView.as_view(), name="solution_versions"),
    path(
        "solution/versions/<int:solution_id>/", AnswerKeyVersionDetailView.as_view(), name="solution_version"
    ),
    path(
        "solution/versions/<int:solution_id>/switch/",
        AnswerKeyVersionActivateView.as_view(),
        name="switch_solution",
    ),
    path(
        "solution/versions/<int:solution_id>/file/", AnswerKeyVersionFileView.as_view(), name="solution_file"
    ),
]
