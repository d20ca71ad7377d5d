"""Routes of exports, bundles and cloning."""

from django.urls import path

from competition.exports.api import (
    BundleExportView,
    BundleImportView,
    CloneView,
    LeaderboardExportView,
    SubmissionsCsvView,
    SubmissionsZipView,
)
from competition.exports.views import (
    download_bundle,
    download_leaderboard_csv,
    download_submissions_csv,
    download_submissions_zip,
    show_exports,
    upload_bundle,
)

course_pages = [
    path("import/", upload_bundle, name="import_bundle"),
]

manage_pages = [
    path("export/", show_exports, name="manage_export"),
    path("export/leaderboard.csv", download_leaderboard_csv, name="export_leaderboard"),
    path("export/submissions.csv", download_submissions_csv, name="export_submissions"),
    path("export/submissions.zip", download_submissions_zip, name="export_submission_files"),
    path("export/bundle.zip", download_bundle, name="export_bundle"),
]

course_api = [
    path("bundles/", BundleImportView.as_view(), name="import_bundle"),
]

competition_api = [
    path("export/leaderboard.csv", LeaderboardExportView.as_view(), name="export_leaderboard"),
    path("export/submissions.csv", SubmissionsCsvView.as_view(), name="export_submissions"),
    path("export/submissions.zip", SubmissionsZipView.as_view(), name="export_submission_files"),
    path("export/bundle.zip", BundleExportView.as_view(), name="export_bundle"),
    path("clone/", CloneView.as_view(), name="clone"),
]
