"""Serializers for the request bodies of Kaggle's client, with its field names."""

from rest_framework import serializers

MAX_PAGE_SIZE = 1000
# These only bound the request. An unknown name is not found, and a stored file name is truncated.
MAX_COMPETITION_NAME_LENGTH = 200
MAX_FILE_NAME_LENGTH = 300


class CompetitionNameSerializer(serializers.Serializer):
    """The slug of a competition."""

    competitionName = serializers.CharField(max_length=MAX_COMPETITION_NAME_LENGTH)


class PaginationSerializer(serializers.Serializer):
    """A page number, or a `pageToken` that holds an offset."""

    page = serializers.IntegerField(default=1)
    pageSize = serializers.IntegerField(default=MAX_PAGE_SIZE, min_value=0)
    pageToken = serializers.RegexField(r"^[0-9]{1,9}\Z", default="", allow_blank=True)


class TokenIntrospectionSerializer(serializers.Serializer):
    """The API token to verify."""

    token = serializers.CharField()


class CompetitionSearchSerializer(serializers.Serializer):
    """The filters of the competition list."""

    search = serializers.CharField(default="", allow_blank=True)
    group = serializers.CharField(default="", allow_blank=True)


class PageNameSerializer(serializers.Serializer):
    """The name of a competition's page, or empty for all pages."""

    pageName = serializers.CharField(default="", allow_blank=True)


class FileNameSerializer(serializers.Serializer):
    """The name of a data file."""

    fileName = serializers.CharField(trim_whitespace=False)


class SubmissionIdSerializer(serializers.Serializer):
    """The id of a submission, as `DownloadSubmission` receives it."""

    submissionId = serializers.IntegerField()


class SubmissionRefSerializer(serializers.Serializer):
    """The id of a submission, as `GetSubmission` receives it."""

    ref = serializers.IntegerField()


class UploadStartSerializer(serializers.Serializer):
    """The name and size of the file that the client is about to upload."""

    fileName = serializers.CharField(max_length=MAX_FILE_NAME_LENGTH)
    contentLength = serializers.IntegerField(default=0, min_value=0)


class UploadConfirmationSerializer(serializers.Serializer):
    """The signed token of a completed upload, and the submission's description."""

    blobFileTokens = serializers.CharField()
    submissionDescription = serializers.CharField(default="", allow_blank=True)
