"""The registry of every text and JSON field in the database, and of how erasure treats each.

A test fails until a new field is listed here. Models are named by label, so that the registry can cover the
apps that `competition` may not import.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from django.apps import apps
from django.db.models import Model, QuerySet

from competition.models import Course


@dataclass(frozen=True)
class ModelTextFields:
    """The text fields of one model. Each keyword argument is a space-separated list of field names."""

    model_label: str
    course_lookup: str | None = None
    """The lookup from the model to its course. None for a model that belongs to the site."""
    _: KW_ONLY
    remarks: str = ""
    """Texts about people. The full name, a first or last name alone, emails and ids are replaced."""
    reasons: str = ""
    """Like `remarks`, but replaced whole in a row of the student's own team that mentions them."""
    content: str = ""
    """Course material and generated text. A first or last name alone is kept: it may be a technical term."""
    serialized: str = ""
    """Like `content`, for a text column that holds JSON."""
    keys: str = ""
    """Like `content`, for a slug that other rows refer to. It stays a valid slug."""
    custom: str = ""
    """Handled by separate code, which a comment on the registry entry names."""
    exempt: str = ""
    """Never rewritten: choices, secrets, digests, storage paths, and the identity of the row's own person."""

    @property
    def model(self) -> type[Model]:
        return apps.get_model(self.model_label)

    def filter_rows(self, course: Course) -> QuerySet[Any]:
        """Return the rows of `course`, or all rows of a model that belongs to the site."""
        rows = self.model._base_manager.all()
        return rows.filter(**{self.course_lookup: course.pk}) if self.course_lookup else rows


_IN_COMPETITION = "competition__course"

TEXT_FIELD_REGISTRY = [
    ModelTextFields("competition.Course", "pk", content="name", exempt="slug time_zone join_code"),
    ModelTextFields(
        "competition.Enrolment",
        "course",
        content="section group",
        exempt="role invitation name email student_number username lms_id",
    ),
    # See `redaction._redact_audit_log`.
    ModelTextFields("competition.AuditEntry", "course", custom="summary reason", exempt="action"),
    ModelTextFields("competition.CalendarFeed", "course", exempt="secret"),
    ModelTextFields(
        "competition.Competition",
        "course",
        content="title description rules",
        exempt="slug archive archive_contents id_map",
    ),
    ModelTextFields(
        "competition.Solution",
        _IN_COMPETITION,
        remarks="reason",
        content="format_help",
        # Class labels must stay equal to those in the file.
        exempt="file metric other_metrics positive_class extra_classes",
    ),
    ModelTextFields("competition.DataFile", _IN_COMPETITION, content="name", exempt="file"),
    ModelTextFields(
        "competition.TableSplit",
        _IN_COMPETITION,
        content="notes",
        # Column names must stay equal to those in the table.
        exempt="table test_file options column_names",
    ),
    ModelTextFields("competition.AcceptedFinding", _IN_COMPETITION, content="subject", exempt="code"),
    ModelTextFields("competition.Baseline", _IN_COMPETITION, content="name", exempt="thresholds"),
    ModelTextFields(
        "competition.Training",
        "baseline__competition__course",
        content="data message report",
        exempt="model features status",
    ),
    ModelTextFields("competition.Announcement", _IN_COMPETITION, remarks="title body"),
    ModelTextFields("competition.SentMail", "enrolment__course", content="error", exempt="topic status"),
    ModelTextFields("competition.Team", _IN_COMPETITION, remarks="name", content="group", exempt="join_code"),
    ModelTextFields("competition.TeamChange", exempt="kind previous_picks previous_reports"),
    ModelTextFields("competition.Extension", _IN_COMPETITION, reasons="reason", keys="extends"),
    ModelTextFields(
        "competition.Submission",
        _IN_COMPETITION,
        remarks="file_name description idempotency_key",
        exempt="file sha256 arrived",
    ),
    ModelTextFields(
        "competition.Evaluation",
        "solution__competition__course",
        content="problems notes",
        exempt="lane status other_scores",
    ),
    ModelTextFields("grading.SavedScheme", _IN_COMPETITION, content="data"),
    ModelTextFields(
        "grading.Report", "team__competition__course", remarks="file_name", keys="item", exempt="file"
    ),
    ModelTextFields("grading.ItemMark", _IN_COMPETITION, remarks="feedback", keys="item"),
    ModelTextFields("grading.Override", _IN_COMPETITION, remarks="reason"),
    ModelTextFields("grading.Release", _IN_COMPETITION, content="scheme"),
    # Its feedback is treated as a remark, by grading's handler in `hooks.erasure_handlers`.
    ModelTextFields("grading.ReleasedGrade", "release__competition__course", serialized="grade"),
    # These belong to an account, and are deleted with it.
    ModelTextFields("competition.User", exempt="email name password"),
    ModelTextFields("competition.ApiToken", exempt="name digest"),
    ModelTextFields("account.EmailAddress", exempt="email"),
    ModelTextFields("account.EmailConfirmation", exempt="key"),
    ModelTextFields("socialaccount.SocialAccount", exempt="provider uid extra_data"),
    ModelTextFields("socialaccount.SocialToken", exempt="token token_secret"),
    # See `services._delete_sessions`.
    ModelTextFields("sessions.Session", custom="session_data", exempt="session_key"),
    # The response is encrypted, and only a repetition of its request can decrypt it.
    ModelTextFields("competition.WriteRequest", exempt="key sender content_digest response"),
    # See `competition.jobs.cleanup.erase_jobs`. A request's arguments are encrypted.
    ModelTextFields(
        "competition.Job",
        "course",
        custom="result error",
        exempt="function arguments title key version owner status step",
    ),
    # These contain no data about students.
    ModelTextFields(
        "socialaccount.SocialApp", exempt="provider provider_id name client_id secret key settings"
    ),
    ModelTextFields("auth.Group", exempt="name"),
    ModelTextFields("auth.Permission", exempt="name codename"),
    ModelTextFields("contenttypes.ContentType", exempt="app_label model"),
    ModelTextFields("competition.IntakeWatermark", exempt="process"),
    ModelTextFields("heldout.Worker", exempt="name lane"),
]
