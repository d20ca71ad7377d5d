"""URL patterns of the pages and API routes that create, configure and describe a competition."""

from django.urls import path

from competition.lifecycle.api.competitions import (
    AcceptRulesView,
    CompetitionDetailView,
    FindingListView,
    PublishCompetitionView,
    ReleaseResultsView,
    WithdrawCompetitionView,
)
from competition.lifecycle.api.creation import CompetitionListView, MetricListView, TableColumnsView
from competition.lifecycle.api.draft_data import AcceptFindingView, DropColumnView, TableSplitView
from competition.lifecycle.views.creation import add_competition, show_table_columns
from competition.lifecycle.views.draft_data import drop_draft_column, edit_split
from competition.lifecycle.views.manage import (
    discard_draft,
    edit_settings,
    publish_draft,
    release_private_results,
    revert_to_draft,
    show_dashboard,
    show_findings,
    toggle_student_view,
)
from competition.lifecycle.views.overview import accept_shown_rules, show_overview, show_rules

course_pages = [
    path("competitions/new/", add_competition, name="new_competition"),
    path("competitions/new/columns/", show_table_columns, name="table_columns"),
]

competition_pages = [
    path("", show_overview, name="competition"),
    path("rules/", show_rules, name="rules"),
    path("rules/accept/", accept_shown_rules, name="accept_rules"),
]

manage_pages = [
    path("", show_dashboard, name="manage"),
    path("findings/", show_findings, name="findings"),
    path("split/", edit_split, name="manage_split"),
    path("columns/drop/", drop_draft_column, name="drop_column"),
    path("publish/", publish_draft, name="publish"),
    path("release/", release_private_results, name="release"),
    path("withdraw/", revert_to_draft, name="withdraw"),
    path("delete/", discard_draft, name="delete_draft"),
    path("student-view/", toggle_student_view, name="student_view"),
    path("settings/", edit_settings, name="manage_settings"),
]

site_api = [
    path("competitions/", CompetitionListView.as_view(), name="competitions"),
    path("metrics/", MetricListView.as_view(), name="metrics"),
]

course_api = [
    path("table-columns/", TableColumnsView.as_view(), name="table_columns"),
]

competition_api = [
    path("", CompetitionDetailView.as_view(), name="competition"),
    path("publish/", PublishCompetitionView.as_view(), name="publish"),
    path("withdraw/", WithdrawCompetitionView.as_view(), name="withdraw"),
    path("release/", ReleaseResultsView.as_view(), name="release"),
    path("findings/", FindingListView.as_view(), name="findings"),
    path("findings/accept/", AcceptFindingView.as_view(), name="accept_finding"),
    path("split/", TableSplitView.as_view(), name="split"),
    path("columns/drop/", DropColumnView.as_view(), name="drop_column"),
    path("rules/accept/", AcceptRulesView.as_view(), name="accept_rules"),
]
