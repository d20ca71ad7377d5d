"""Routes of the analytics pages and API."""

from django.urls import path

from competition.analytics.api import (
    ClassDebriefView,
    DiagnosisView,
    HardestRowListView,
    SimilarityView,
    TeamDebriefView,
    UncertaintyView,
    WatchListView,
)
from competition.analytics.views import (
    show_class_debrief,
    show_diagnosis,
    show_hardest_rows,
    show_similarity,
    show_similarity_results,
    show_team_debrief,
    show_team_diagnosis,
    show_uncertainty,
    show_uncertainty_results,
    show_watch_list,
)

competition_pages = [
    path("debrief/", show_team_debrief, name="my_debrief"),
    path("debrief/entry/", show_team_diagnosis, name="my_debrief_diagnosis"),
]

manage_pages = [
    path("watch-list/", show_watch_list, name="watch_list"),
    path("uncertainty/", show_uncertainty, name="uncertainty"),
    path("uncertainty/results/", show_uncertainty_results, name="uncertainty_results"),
    path("similarity/", show_similarity, name="similarity"),
    path("similarity/results/", show_similarity_results, name="similarity_results"),
    path("debrief/", show_class_debrief, name="debrief"),
    path("debrief/entry/", show_diagnosis, name="debrief_diagnosis"),
    path("debrief/hardest-rows/", show_hardest_rows, name="debrief_hardest_rows"),
]

competition_api = [
    path("watch-list/", WatchListView.as_view(), name="watch_list"),
    path("uncertainty/", UncertaintyView.as_view(), name="uncertainty"),
    path("similarity/", SimilarityView.as_view(), name="similarity"),
    path("debrief/", ClassDebriefView.as_view(), name="debrief"),
    path("debrief/mine/", TeamDebriefView.as_view(), name="my_debrief"),
    path("debrief/hardest-rows/", HardestRowListView.as_view(), name="hardest_rows"),
    path("submissions/<int:submission_id>/diagnosis/", DiagnosisView.as_view(), name="diagnosis"),
]
