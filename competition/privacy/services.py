"""Erase the personal data of one student, or of all students in a finished course. Neither is reversible."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import Q, QuerySet

from competition.common.audit import record_audit_entry, require_reason
from competition.common.exceptions import ConflictError, ServiceError
from competition.common.hooks import hooks
from competition.common.locking import lock_competition, lock_row
from competition.common.permissions import CourseViewer
from competition.common.storage import delete_files_on_commit
from competition.courses.selectors import get_enrolment
from competition.jobs.cleanup import erase_jobs
from competition.models import (
    Announcement,
    Competition,
    Course,
    Extension,
    Membership,
    Role,
    RulesAcceptance,
    Submission,
    Team,
    User,
)
from competition.privacy.data_subject import DataSubject
from competition.privacy.redaction import filter_mentioned_students, redact_course
from competition.privacy.selectors import list_unfinished_competitions
from competition.privacy.sqlite_purge import request_database_purge, run_pending_purge
from competition.scoring.unscored import filter_unsettled_evaluations
from competition.teams.extensions import transfer_extensions_to_teams
from competition.teams.memberships import remove_team_member


def erase_student(viewer: CourseViewer, enrolment_id: int, reason: str) -> None:
    """Delete the student `enrolment_id` from the course, and redact every mention of them.

    Their scored submissions are kept anonymously, so that the leaderboard keeps its order and a team keeps
    its submissions. Raise `ConflictError` if the enrolment is not a student's.
    """
    viewer.require_instructor()
    require_reason(reason)
    course = viewer.course
    with _lock_for_erasure(course):
        enrolment = get_enrolment(viewer, enrolment_id)
        if not enrolment.is_student:
            raise ConflictError("not_a_student", "Only a student's data can be erased. Drop staff instead.")
        record_audit_entry(viewer, "erasure", "Erased a student's personal data", reason)
        subject = DataSubject(enrolment)
        for handler in hooks.erasure_handlers:
            handler.erase_student(enrolment)
        transfer_extensions_to_teams(enrolment)
        if user := enrolment.user:
            _detach_user(course, user)
        enrolment.delete()
        redact_course(subject)
        _delete_unused_accounts([user.pk] if user else [])


def erase_course(viewer: CourseViewer, confirmation: str, reason: str) -> None:
    """Delete all students and their work. The staff, competitions, data, baselines and schemes are kept.

    Raise `ServiceError` unless `confirmation` is the course's slug, and `ConflictError` if a competition is
    unfinished.
    """
    viewer.require_instructor()
    require_reason(reason)
    course = viewer.course
    if confirmation.strip() != course.slug:
        raise ServiceError("not_confirmed", f"To confirm, enter the course's slug: {course.slug}")
    with _lock_for_erasure(course):
        if unfinished := list_unfinished_competitions(course):
            raise ConflictError("not_finished", f"“{unfinished[0]}” still accepts graded submissions.")
        students, in_course = course.enrolments.filter(role=Role.STUDENT), Q(competition__course=course)
        user_ids = {*students.exclude(user=None).values_list("user", flat=True)}
        user_ids |= {*Membership.objects.filter(in_course).values_list("user", flat=True)}
        student_count = students.count()
        for handler in hooks.erasure_handlers:
            handler.erase_course(course)
        _delete_submissions(Submission.objects.filter(in_course).exclude(team=None))
        for model in (Team, Extension, RulesAcceptance, Announcement):
            model.objects.filter(in_course).delete()
        course.calendar_feeds.filter(user__in=user_ids).delete()
        course.audit_entries.all().delete()
        record_audit_entry(
            viewer, "erasure", f"Erased the personal data of all students ({student_count})", reason
        )
        mentioned_students = filter_mentioned_students(course, students.select_related("user"))
        # Deleting the others first saves each `DataSubject` from loading the whole class.
        students.exclude(pk__in=[enrolment.pk for enrolment in mentioned_students]).delete()
        for enrolment in mentioned_students:
            redact_course(DataSubject(enrolment))
        students.delete()
        _delete_unused_accounts(user_ids)


def finish_pending_erasures() -> None:
    """Delete erased students' submissions that were queued at the time and turned out to be invalid.

    Also retry a pending database purge.
    """
    orphans = _filter_deletable_submissions(Submission.objects.filter(uploader=None, team__isnull=False))
    if orphans.exists():
        with transaction.atomic():
            _delete_submissions(orphans)
            request_database_purge()
    run_pending_purge()


@contextmanager
def _lock_for_erasure(course: Course) -> Iterator[None]:
    """Lock `course`, its competitions and their teams, and request a database purge after the block.

    A submission in progress either finishes first or waits.
    """
    with lock_row(course), ExitStack() as competition_locks:
        for competition in course.competitions.order_by("pk"):
            competition_locks.enter_context(lock_competition(competition))
        course_teams = Team.objects.filter(competition__course=course).order_by("pk")
        list(course_teams.select_for_update(of=["self"], no_key=True).values("pk"))
        yield
        erase_jobs(course)
        request_database_purge()


def _detach_user(course: Course, user: User) -> None:
    """Delete the memberships and other rows of `user` in `course`, and anonymise their submissions."""
    in_course = Q(competition__course=course, user=user)
    for membership in Membership.objects.current().filter(in_course).select_related("team"):
        remove_team_member(membership.team, user)
    for model in (Membership, RulesAcceptance):
        model.objects.filter(in_course).delete()
    course.calendar_feeds.filter(user=user).delete()
    submissions = Submission.objects.filter(competition__course=course, uploader=user)
    _delete_submissions(_filter_deletable_submissions(submissions))
    submissions.update(uploader=None, file_name="predictions", description="", idempotency_key="")


def _filter_deletable_submissions(submissions: QuerySet[Submission]) -> QuerySet[Submission]:
    """Return the `submissions` that have no score, because such a file may contain anything.

    One that the server failed to score is kept while the grade of a remaining team member depends on it.
    """
    deletable = submissions.filter(charged=False)
    teams_with_members = Membership.objects.current().values("team")
    for competition in Competition.objects.filter(pk__in=deletable.values("competition")):
        unsettled = filter_unsettled_evaluations(competition, competition.active_solution).filter(
            team__in=teams_with_members
        )
        deletable = deletable.exclude(pk__in=list(unsettled.values_list("submission", flat=True)))
    return deletable


def _delete_submissions(submissions: QuerySet[Submission]) -> None:
    delete_files_on_commit(submissions.values_list("file", flat=True))
    submissions.delete()


def _delete_unused_accounts(user_ids: Iterable[int]) -> None:
    """Delete the accounts `user_ids` and their sessions, except those in use elsewhere on the site."""
    unprivileged = User.objects.filter(pk__in=user_ids, can_teach=False, is_operator=False)
    unused = unprivileged.filter(enrolments=None, memberships=None)
    _delete_sessions({str(pk) for pk in unused.values_list("pk", flat=True)})
    unused.delete()


def _delete_sessions(user_ids: set[str]) -> None:
    """Delete the sessions of `user_ids`. They can contain an email address, and no foreign key cascades."""
    sessions = Session.objects.iterator()
    keys = [session.pk for session in sessions if session.get_decoded().get(SESSION_KEY) in user_ids]
    Session.objects.filter(pk__in=keys).delete()
