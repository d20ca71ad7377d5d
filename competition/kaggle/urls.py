"""URL patterns for Kaggle's client. Their first segment contains a dot, so none matches a REST API route."""

from django.urls import include, path, re_path

from competition.kaggle.api.competitions import (
    DownloadLeaderboard,
    GetLeaderboard,
    ListCompetitionPages,
    ListCompetitions,
)
from competition.kaggle.api.files import (
    DownloadDataFile,
    DownloadDataFiles,
    DownloadSubmission,
    ListDataFiles,
    SignedDownloadView,
)
from competition.kaggle.api.identity import Hello, IntrospectToken, UnsupportedMethodView
from competition.kaggle.api.submissions import GetSubmission, GetSubmissionLimits, ListSubmissions
from competition.kaggle.api.uploads import CreateSubmission, SignedUploadView, StartSubmissionUpload

app_name = "kaggle"

COMPETITION_CALLS = [
    ListCompetitions,
    ListCompetitionPages,
    GetLeaderboard,
    DownloadLeaderboard,
    ListDataFiles,
    DownloadDataFile,
    DownloadDataFiles,
    DownloadSubmission,
    ListSubmissions,
    GetSubmission,
    GetSubmissionLimits,
    StartSubmissionUpload,
    CreateSubmission,
]

urlpatterns = [
    path(
        "competitions.CompetitionApiService/",
        include([path(view.__name__, view.as_view(), name=view.__name__) for view in COMPETITION_CALLS]),
    ),
    path("security.OAuthService/IntrospectToken", IntrospectToken.as_view(), name="IntrospectToken"),
    path("api.v1.DiagnosticsService/Hello", Hello.as_view(), name="Hello"),
    path("kaggle.transfers/upload/<str:signed_token>", SignedUploadView.as_view(), name="upload"),
    path(
        "kaggle.transfers/download/<str:signed_token>/<str:name>",
        SignedDownloadView.as_view(),
        name="download",
    ),
    re_path(r"^(?P<service>[\w.]+Service)/(?P<call>\w+)\Z", UnsupportedMethodView.as_view(), name="unserved"),
]
