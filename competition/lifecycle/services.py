"""Creating, configuring, publishing, withdrawing and deleting a competition, and releasing its results."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.core.files import File
from django.utils import timezone

from competition.common.audit import record_audit_entry
from competition.common.dates import format_datetime
from competition.common.deadlines import get_longest_window
from competition.common.exceptions import ConfirmCallback, ConflictError, assume_confirmed
from competition.common.locking import lock_competition, write_transaction
from competition.common.markdown import validate_changed_markdown, validate_markdown
from competition.common.model_updates import save_changed_fields
from competition.common.permissions import CompetitionViewer, CourseViewer
from competition.common.slugs import generate_unique_slug
from competition.common.storage import delete_files_on_commit
from competition.datafiles.selectors import get_table_split_paths
from competition.lifecycle.rules import expire_acceptances
from competition.lifecycle.selectors import get_release_blocker, has_student_work
from competition.models import Competition
from competition.scoring.answer_keys import ScoringOptions, get_latest_solution, save_solution, stage_solution
from competition.scoring.data_checks import lock_after_check, require_publishable_data
from competition.scoring.score_precision import get_default_score_digits
from competition.submissions.intake import require_requests_complete, wait_for_requests

# The fields of `Competition` that instructors can edit.
COMPETITION_SETTINGS = (
    "title",
    "description",
    "rules",
    "open_to_outsiders",
    "opens_at",
    "team_deadline",
    "deadline",
    "grace_minutes",
    "late_days",
    "daily_limit",
    "total_limit",
    "max_team_size",
    "teams_from_groups",
    "final_picks",
    "score_digits",
    "board_frozen_at",
    "board_hidden",
)


def create_competition(
    viewer: CourseViewer,
    slug: str | None,
    settings: Mapping[str, Any],
    solution_file: File,
    scoring: ScoringOptions,
) -> CompetitionViewer:
    """Create a draft with the answer key in `solution_file`, and return `viewer` as a viewer of it.

    If `slug` is None, it is generated from the title. Raise `ValidationError` for invalid `settings`, and
    `ServiceError` for an invalid answer key.
    """
    with stage_competition(viewer, slug, settings, solution_file, scoring) as creator:
        return creator


@contextmanager
def stage_competition(
    viewer: CourseViewer,
    slug: str | None,
    settings: Mapping[str, Any],
    solution_file: File,
    scoring: ScoringOptions,
) -> Iterator[CompetitionViewer]:
    """Do what `create_competition` does, and run the block in the transaction that saves the draft.

    The answer key is read before that transaction, which on SQLite blocks all submissions.
    """
    viewer.require_instructor()
    if slug is None:
        slug = generate_unique_slug(Competition, settings["title"])
    competition = Competition(course=viewer.course, slug=slug, **settings)
    creator = CompetitionViewer(viewer.user, viewer.course, viewer.role, competition)
    competition.full_clean()
    validate_markdown(description=competition.description, rules=competition.rules)
    with stage_solution(solution_file, scoring) as solution:
        competition.score_digits = settings.get("score_digits") or get_default_score_digits(
            solution, is_imported=scoring.is_imported
        )
        with write_transaction():
            competition.save()
            competition.solution = save_solution(competition, solution)
            competition.save(update_fields=["solution"])
            record_audit_entry(creator, "create", f"Created “{competition}”")
            yield creator


def update_competition(
    viewer: CompetitionViewer,
    settings: Mapping[str, Any],
    reason: str = "",
    *,
    confirm: ConfirmCallback = assume_confirmed,
) -> Competition:
    """Save `settings`, and call `confirm` for each change that stops students from submitting.

    Raise `ConflictError` if the change would reopen a competition whose results are released.
    """
    viewer.require_instructor()
    validate_changed_markdown(viewer.competition, settings, "description", "rules")
    # The audit summary formats changed times in the current time zone.
    with lock_competition(competition := viewer.competition), timezone.override(viewer.course.zone):
        previous_deadline, previous_rules = competition.deadline, competition.rules
        if changes := save_changed_fields(competition, settings):
            _require_closed_if_released(competition)
            if competition.published_at and competition.deadline != previous_deadline:
                _confirm_past_deadline(competition, confirm)
            expire_acceptances(competition, previous_rules, confirm)
            record_audit_entry(viewer, "settings", changes, reason)
    return competition


def freeze_leaderboard(viewer: CompetitionViewer, reason: str) -> None:
    """Freeze the leaderboard now. An existing freeze keeps its time: a later one would reveal scores."""
    with lock_competition(competition := viewer.competition):
        now = timezone.now()
        update_competition(viewer, {"board_frozen_at": min(competition.board_frozen_at or now, now)}, reason)


def publish_competition(
    viewer: CompetitionViewer, *, confirm: ConfirmCallback = assume_confirmed
) -> Competition:
    """Make a draft visible to students, unless its data checks report an error.

    `confirm` is called if the deadline has passed, and for some warnings of the data checks.
    """
    viewer.require_instructor()
    competition = viewer.competition

    def check_data() -> None:
        require_publishable_data(viewer, get_latest_solution(competition), confirm)

    with lock_after_check(competition, check_data):
        if competition.published_at is None:
            _confirm_past_deadline(competition, confirm)
            competition.published_at = timezone.now()
            competition.save(update_fields=["published_at"])
            record_audit_entry(viewer, "publish", f"Published “{competition}”")
    return competition


def withdraw_competition(viewer: CompetitionViewer) -> Competition:
    """Turn a published competition into a draft again. Raise `ConflictError` if it has students' work."""
    viewer.require_instructor()
    with lock_competition(competition := viewer.competition):
        if competition.published_at:
            _require_no_student_work(competition)
            competition.published_at = competition.released_at = None
            competition.save(update_fields=["published_at", "released_at"])
            record_audit_entry(viewer, "publish", f"Withdrew “{competition}”")
    return competition


def delete_draft(viewer: CompetitionViewer) -> None:
    """Delete a draft. Raise `ConflictError` for a published competition, on which grades may depend."""
    viewer.require_instructor()
    with lock_competition(competition := viewer.competition):
        if competition.published_at:
            raise ConflictError("published", "Only a draft can be deleted.")
        # A submission that was in flight during a withdrawal belongs to the draft.
        if competition.teams.exists():
            _require_no_student_work(competition)
        record_audit_entry(viewer, "delete", f"Deleted the draft “{competition}”")
        delete_competition_with_files(competition)


def delete_competition_with_files(competition: Competition) -> None:
    """Delete `competition` and, on commit, its stored files. Call it while holding its lock."""
    for manager in (competition.files, competition.solutions, competition.submissions):
        delete_files_on_commit(manager.values_list("file", flat=True))
    delete_files_on_commit([competition.archive.name, competition.id_map.name])
    delete_files_on_commit(get_table_split_paths(competition))
    Competition.objects.filter(pk=competition.pk).delete()


def release_results(viewer: CompetitionViewer) -> Competition:
    """Show everyone the private scores. Later submissions are scored for practice.

    Wait for requests that were received in time and are still being stored. Raise `ConflictError` if they do
    not complete, or if `get_release_blocker` returns one.
    """
    viewer.require_instructor()
    wait_for_requests(get_longest_window(viewer.competition).closes_at)
    with lock_competition(competition := viewer.competition):
        if competition.released_at is None:
            _lock_teams(competition)
            if blocker := get_release_blocker(competition):
                raise blocker
            require_requests_complete(get_longest_window(competition).closes_at)
            competition.released_at = timezone.now()
            competition.save(update_fields=["released_at"])
            record_audit_entry(viewer, "release", "Released the private results")
    return competition


def _require_closed_if_released(competition: Competition) -> None:
    """Raise `ConflictError` if a changed deadline has reopened a competition whose results are released."""
    if competition.released_at and get_longest_window(competition).closes_at > timezone.now():
        raise ConflictError(
            "released", "The private results are released, so submissions cannot be reopened for credit."
        )


def _confirm_past_deadline(competition: Competition, confirm: ConfirmCallback) -> None:
    if competition.deadline <= timezone.now():
        deadline = format_datetime(competition.deadline, competition.course.zone)
        confirm("past_deadline", f"The deadline, {deadline}, has passed. Students cannot submit on time.")


def _require_no_student_work(competition: Competition) -> None:
    _lock_teams(competition)
    if has_student_work(competition):
        raise ConflictError(
            "has_student_work", "Students have submissions, reports or grades in this competition."
        )


def _lock_teams(competition: Competition) -> None:
    """Lock every team, so that each submission either commits before this transaction or sees its result."""
    list(competition.teams.order_by("pk").select_for_update(no_key=True).values_list("pk"))
