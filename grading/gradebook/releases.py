"""Releasing grades to students, and approving later changes."""

from collections.abc import Collection

from django.utils import timezone

from competition.common.audit import record_audit_entry
from competition.common.exceptions import ConfirmCallback, ConflictError, assume_confirmed
from competition.common.locking import lock_competition
from competition.common.permissions import CompetitionViewer
from competition.submissions.intake import wait_for_requests
from grading.gradebook.blockers import GradeFinding
from grading.gradebook.release_checks import ReleaseReadiness, assess_release_readiness
from grading.gradebook.selectors import Gradebook
from grading.gradebook.snapshots import GradeRecord, write_released_grades
from grading.models import Release
from grading.saved_schemes.serialization import serialize_scheme
from mlcore.formatting import format_count, format_list


def release_grades(
    viewer: CompetitionViewer,
    fingerprint: str = "",
    *,
    enrolment_ids: Collection[int] | None = None,
    keep_higher: bool = False,
    confirm: ConfirmCallback = assume_confirmed,
) -> Release:
    """Release the calculated grades to students or, after the first release, approve the changes to them.

    `enrolment_ids` limits an approval to those students, and `keep_higher` to changes that lose no points.
    `confirm` is called before a first release that counts missing marks as 0. Raise `ConflictError` if a
    finding blocks the release, or if `fingerprint` is given and is no longer that of the gradebook.
    """
    viewer.require_instructor()
    wait_for_requests(timezone.now())
    with lock_competition(viewer.competition):
        gradebook = Gradebook(viewer.competition)
        readiness = assess_release_readiness(gradebook)
        if readiness.is_blocked:
            raise _build_blocked_error(readiness.findings)
        if fingerprint and fingerprint != gradebook.fingerprint:
            raise ConflictError(
                "grades_changed", "Some grades changed after you opened them. Check them again."
            )
        if gradebook.release:
            return (
                _approve_changes(viewer, gradebook, readiness, enrolment_ids, keep_higher)
                or gradebook.release
            )
        if enrolment_ids is not None:
            raise ConflictError("not_released", "The first release must include the whole class.")
        if warnings := [finding.message for finding in readiness.findings if finding.code == "missing_marks"]:
            confirm("missing_marks", "\n".join(warnings))
        grades = gradebook.calculated_grades
        return _create_release(viewer, gradebook, grades, f"Released {format_count(len(grades), 'grade')}")


def _approve_changes(
    viewer: CompetitionViewer,
    gradebook: Gradebook,
    readiness: ReleaseReadiness,
    enrolment_ids: Collection[int] | None,
    keep_higher: bool,
) -> Release | None:
    """Create a release with the requested changes, or return None if there are none."""
    if not readiness.blocked_enrolment_ids.isdisjoint(enrolment_ids or ()):
        raise _build_blocked_error(readiness.findings)
    students = [
        change.student
        for change in readiness.approvable_changes
        if (enrolment_ids is None or change.student.pk in enrolment_ids)
        and not (keep_higher and change.loses_points)
    ]
    if not students:
        return None
    grades = gradebook.calculated_grades
    if len(students) < len(gradebook.differences):
        if not gradebook.can_approve_partially:
            raise ConflictError(
                "full_points_changed", "The full points have changed, so approve all or nothing."
            )
        grades = {student.pk: grades[student.pk] for student in students}
    summary = f"Approved changes to {format_count(len(students), 'grade')}: {format_list(students)}"
    return _create_release(viewer, gradebook, grades, summary)


def _build_blocked_error(findings: list[GradeFinding]) -> ConflictError:
    blocking_findings = [finding for finding in findings if finding.blocks]
    return ConflictError(
        blocking_findings[0].code, " ".join(finding.message for finding in blocking_findings)
    )


def _create_release(
    viewer: CompetitionViewer, gradebook: Gradebook, grades: dict[int, GradeRecord], summary: str
) -> Release:
    release = gradebook.competition.grade_releases.create(
        scheme=serialize_scheme(gradebook.scheme),
        solution=gradebook.competition.active_solution,
        partial=len(grades) < len(gradebook.calculated_grades),
        released_by=viewer.user,
    )
    write_released_grades(release, grades)
    record_audit_entry(viewer, "grades", summary)
    return release
