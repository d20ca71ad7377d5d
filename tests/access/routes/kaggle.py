"""The routes of `competition.kaggle`."""

from competition.accounts.tokens import create_token
from competition.kaggle.signed_urls import sign_transfer
from tests.access.route_spec import COURSE_MEMBERS, EVERYONE, SIGNED_IN, STAFF, TEAM_MEMBER, RouteSpec


def make_kaggle_route(name, allowed_roles, **fields):
    def build_data(scenario):
        return {
            "competitionName": scenario.classroom.slug,
            **{field: get_value(scenario) for field, get_value in fields.items()},
        }

    return RouteSpec(f"kaggle:{name}", allowed_roles, "post", data=build_data)


def make_transfer_preparer(purpose, role, **details):
    """Return a `prepare` that signs a URL for `role`. It gives anyone the access that `role` has."""

    def prepare_transfer(scenario):
        token = create_token(scenario.users[role], "Kaggle")[0]
        claims = details or {"submission": scenario.submission.pk}
        return {"signed_token": sign_transfer(purpose, token, scenario.classroom.slug, **claims)}

    return prepare_transfer


prepare_upload_transfer = make_transfer_preparer("upload", "member", name="a.csv", size=0, key="key")

ROUTES = [
    make_kaggle_route(
        "IntrospectToken",
        EVERYONE,
        token=lambda scenario: create_token(scenario.users["member"], "Kaggle")[1],
    ),
    make_kaggle_route("IntrospectToken", frozenset(), token=lambda scenario: "heldout_unknown"),
    make_kaggle_route("Hello", SIGNED_IN),
    make_kaggle_route("ListCompetitions", SIGNED_IN),
    make_kaggle_route("ListCompetitionPages", COURSE_MEMBERS),
    make_kaggle_route("GetLeaderboard", COURSE_MEMBERS),
    make_kaggle_route("DownloadLeaderboard", COURSE_MEMBERS),
    make_kaggle_route("ListDataFiles", COURSE_MEMBERS),
    make_kaggle_route("DownloadDataFile", COURSE_MEMBERS, fileName=lambda scenario: "train.csv"),
    make_kaggle_route("DownloadDataFiles", COURSE_MEMBERS),
    make_kaggle_route(
        "DownloadSubmission", TEAM_MEMBER | STAFF, submissionId=lambda scenario: scenario.submission.pk
    ),
    make_kaggle_route("ListSubmissions", COURSE_MEMBERS),
    make_kaggle_route("GetSubmission", TEAM_MEMBER | STAFF, ref=lambda scenario: scenario.submission.pk),
    make_kaggle_route("GetSubmissionLimits", COURSE_MEMBERS),
    make_kaggle_route("StartSubmissionUpload", COURSE_MEMBERS, fileName=lambda scenario: "a.csv"),
    make_kaggle_route(
        "CreateSubmission",
        COURSE_MEMBERS,
        blobFileTokens=lambda scenario: prepare_upload_transfer(scenario)["signed_token"],
    ),
    RouteSpec("kaggle:upload", EVERYONE, "put", prepare_upload_transfer),
    RouteSpec("kaggle:upload", frozenset(), "put", make_transfer_preparer("download", "member")),
    RouteSpec("kaggle:download", EVERYONE, prepare=make_transfer_preparer("download", "member")),
    RouteSpec("kaggle:download", frozenset(), prepare=make_transfer_preparer("download", "classmate")),
    RouteSpec(
        "kaggle:unserved", SIGNED_IN, "post", lambda scenario: {"service": "data.DataService", "call": "List"}
    ),
]
