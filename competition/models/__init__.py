"""The app's models, in one module per subject."""

from competition.models.audit import AuditEntry
from competition.models.baselines import Baseline
from competition.models.competitions import Competition, DataFile, RulesAcceptance, Solution
from competition.models.corrections import Proposal
from competition.models.courses import Course, Enrolment, Role
from competition.models.drafts import AcceptedFinding, TableSplit
from competition.models.extensions import Extension
from competition.models.intake import IntakeWatermark
from competition.models.jobs import Job, JobStatus
from competition.models.notifications import Announcement, CalendarFeed, Reminder, SentMail
from competition.models.submissions import Evaluation, EvaluationStatus, Lane, Submission, SubmissionTiming
from competition.models.team_changes import Charge, TeamChange
from competition.models.teams import Membership, Team
from competition.models.users import ApiToken, User
from competition.models.write_requests import WriteRequest

__all__ = [
    "AcceptedFinding",
    "Announcement",
    "ApiToken",
    "AuditEntry",
    "Baseline",
    "CalendarFeed",
    "Charge",
    "Competition",
    "Course",
    "DataFile",
    "Enrolment",
    "Evaluation",
    "EvaluationStatus",
    "Extension",
    "IntakeWatermark",
    "Job",
    "JobStatus",
    "Lane",
    "Membership",
    "Proposal",
    "Reminder",
    "Role",
    "RulesAcceptance",
    "SentMail",
    "Solution",
    "Submission",
    "SubmissionTiming",
    "TableSplit",
    "Team",
    "TeamChange",
    "User",
    "WriteRequest",
]
