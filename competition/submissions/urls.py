"""URL patterns of the submission pages and API."""

from django.urls import path

from competition.submissions.api.staff import (
    DeleteSubmissionFileView,
    RestoreSubmissionView,
    RetrySubmissionView,
    UnscoredSubmissionListView,
    VoidSubmissionView,
)
from competition.submissions.api.student import (
    FileCheckView,
    QuotaView,
    SubmissionDetailView,
    SubmissionFileView,
    SubmissionListView,
)
from competition.submissions.views.staff import (
    confirm_file_deletion,
    list_submissions,
    list_unscored_submissions,
    show_submission,
)
from competition.submissions.views.student import (
    check_predictions,
    download_submission,
    select_final_submission,
    show_submit_page,
    submit_predictions,
)

competition_pages = [
    path("submissions/", show_submit_page, name="submissions"),
    path("submissions/new/", submit_predictions, name="submit"),
    path("submissions/check/", check_predictions, name="check_file"),
    path("submissions/<int:submission_id>/pick/", select_final_submission, name="select_submission"),
    path("submissions/<int:submission_id>/file/", download_submission, name="submission_file"),
]

manage_pages = [
    path("submissions/", list_submissions, name="manage_submissions"),
    path("submissions/unscored/", list_unscored_submissions, name="unscored_submissions"),
    path("submissions/<int:submission_id>/", show_submission, name="manage_submission"),
    path(
        "submissions/<int:submission_id>/delete-file/", confirm_file_deletion, name="delete_submission_file"
    ),
]

competition_api = [
    path("submissions/", SubmissionListView.as_view(), name="submissions"),
    path("submissions/<int:submission_id>/", SubmissionDetailView.as_view(), name="submission"),
    path("submissions/<int:submission_id>/file/", SubmissionFileView.as_view(), name="submission_file"),
    path("check/", FileCheckView.as_view(), name="check"),
    path("quota/", QuotaView.as_view(), name="quota"),
    path("unscored-submissions/", UnscoredSubmissionListView.as_view(), name="unscored_submissions"),
    path("submissions/<int:submission_id>/void/", VoidSubmissionView.as_view(), name="void_submission"),
    path(
        "submissions/<int:submission_id>/restore/", RestoreSubmissionView.as_view(), name="restore_submission"
    ),
    path("submissions/<int:submission_id>/retry/", RetrySubmissionView.as_view(), name="retry_submission"),
    path(
        "submissions/<int:submission_id>/delete-file/",
        DeleteSubmissionFileView.as_view(),
        name="delete_submission_file",
    ),
]
