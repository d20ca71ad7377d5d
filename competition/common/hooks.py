"""The registry through which higher layers take part in the work of `competition`.

Imports run from `heldout` to `grading` to `competition`, never back. A higher app therefore registers its
implementations with `hooks` in `AppConfig.ready()`, and `heldout serve` registers its own when a process
starts. Every command runs `ready()`, so an implementation should import its dependencies lazily.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from decimal import Decimal
from multiprocessing.synchronize import Semaphore
from typing import Any, NamedTuple, Protocol

from competition.common.permissions import CompetitionViewer
from competition.models import Competition, Course, Enrolment, Solution, Team

type JobRunner = Callable[[], bool]
"""Runs at most one queued job, and returns whether there was one."""

type SpareThreadProvider = Callable[[bool], AbstractContextManager[object]]
"""Adds one thread to the web server's pool until its block exits. It takes whether the wait is optional."""

type FeedbackRedactor = Callable[[str, int | None, int], str]
"""Takes a feedback text, its team's id and its enrolment's id, and returns the redacted text."""


class BaselineRules(NamedTuple):
    """The settings of a grading scheme that also apply to the leaderboard."""

    ties_count: bool
    has_pass_mark: bool


class GradingProvider(Protocol):
    """What pages, previews and the leaderboard need to know about grades."""

    def calculate_points(self, competition: Competition, solution: Solution) -> dict[int, Decimal | None]:
        """Return each roster student's points by enrolment id, as if `solution` were active."""

    def get_grade_version(self, competition: Competition) -> str:
        """Return a digest that changes with `board_version`, and with every other input of the points."""

    def get_baseline_rules(self, competition: Competition) -> BaselineRules:
        """Return the settings of the grading scheme that also apply to the leaderboard."""

    def has_student_work(self, competition: Competition) -> bool:
        """Return whether `competition` has a report, a mark, an override or released grades."""

    def get_own_lateness(self, viewer: CompetitionViewer) -> object:
        """Return, for the Submit page, which of the team's submissions count and what a late one costs."""

    def list_due_dates(self, viewer: CompetitionViewer) -> Sequence[tuple[str, str, datetime, datetime]]:
        """Return the name, title, due date and closing time of each of the viewer's items and checkpoints."""


class ErasureHandler(Protocol):
    """Erases the personal data that an app stores. It runs inside the erasure's transaction."""

    def erase_student(self, enrolment: Enrolment) -> None:
        """Delete what belongs to the student of `enrolment` alone. Their memberships still exist."""

    def redact_feedback(self, course: Course, redact: FeedbackRedactor) -> None:
        """Pass each feedback text of `course` that is not stored in a text column through `redact`."""

    def erase_course(self, course: Course) -> None:
        """Delete the work and results of every student of `course`, and keep its settings."""


class BundleSection(Protocol):
    """One table of a bundle's `competition.toml`. Cloning a competition copies it too."""

    title: str
    """How error messages name the section, such as "the grading scheme"."""

    def dump_settings(self, competition: Competition) -> dict[str, Any] | None:
        """Return the section as values that TOML can hold, or None to omit it."""

    def load_settings(
        self, viewer: CompetitionViewer, data: object, shift_date: Callable[[datetime], datetime]
    ) -> None:
        """Save the dumped `data` with `shift_date` applied to each date. Raise Django's `ValidationError`."""


class Authorship(NamedTuple):
    """Selects what the users with `user_ids` have submitted for `team` at or after `since`."""

    team: Team
    user_ids: Collection[int]
    since: datetime

    @property
    def filters(self) -> dict[str, object]:
        """Query lookups, valid for submissions and for reports."""
        return {"team": self.team, "uploader__in": self.user_ids, "received_at__gte": self.since}


class TeamWorkHandler(Protocol):
    """Moves reports and marks when teams change. A `move_` method returns a sentence for each effect."""

    def has_work(self, team: Team) -> bool:
        """Return whether `team`, or a team that has merged into it, has a report or a mark."""

    def has_authored_work(self, authorship: Authorship) -> bool:
        """Return whether `authorship` selects any report."""

    def list_report_ids(self, team: Team) -> list[int]:
        """Return the ids of the reports of `team`, including those that it acquired in a merge."""

    def move_team_work(
        self, team: Team, subtree_ids: Collection[int], previous_root: Team, report_ids: Collection[int]
    ) -> list[str]:
        """Update reports and marks after `team` and its merged teams have moved out of `previous_root`.

        `report_ids` are the reports that the new root had before a change that is being undone.
        """

    def move_earlier_work(self, source: Team, target: Team, before: datetime) -> list[str]:
        """Move the reports and marks that `source` received before `before` to `target`."""

    def move_authored_work(self, authorship: Authorship, target: Team, origin: Team | None) -> list[str]:
        """Move the selected reports and their marks to `target`, with `origin` as their `origin_team`."""


class HookRegistry:
    """The registered implementations. Read its attributes, and change them only with `register_*`."""

    grading: GradingProvider
    team_work: TeamWorkHandler

    def __init__(self) -> None:
        self.erasure_handlers: list[ErasureHandler] = []
        self.bundle_sections: dict[str, BundleSection] = {}
        self.job_runners: dict[str, list[JobRunner]] = defaultdict(list)
        self.sweep_jobs: list[Callable[[], None]] = []
        self.wakeup_semaphores: dict[str, Semaphore] = {}
        self.add_spare_thread: SpareThreadProvider = nullcontext
        self.uses_job_workers = False

    def register_grading(self, provider: GradingProvider) -> None:
        """Set the source of grading information. There is exactly one."""
        self.grading = provider

    def register_team_work_handler(self, handler: TeamWorkHandler) -> None:
        """Set the handler that moves reports and marks with their teams. There is exactly one."""
        self.team_work = handler

    def register_erasure_handler(self, handler: ErasureHandler) -> None:
        """Call `handler` whenever the personal data of a student or a course is erased."""
        self.erasure_handlers.append(handler)

    def register_bundle_section(self, name: str, section: BundleSection) -> None:
        """Export and import `section` under the key `name`, which the bundle's manifest must declare."""
        self.bundle_sections[name] = section

    def register_job_runner(self, lane: str, runner: JobRunner) -> None:
        """Make the workers of `lane` call `runner` whenever they have no built-in job."""
        self.job_runners[lane].append(runner)

    def register_sweep_job(self, job: Callable[[], None]) -> None:
        """Call `job` at the end of each periodic sweep."""
        self.sweep_jobs.append(job)

    def register_wakeup_semaphores(self, semaphores: Mapping[str, Semaphore]) -> None:
        """Give this process the semaphores, by lane, on which the workers of `heldout serve` wait."""
        self.wakeup_semaphores.update(semaphores)

    def register_job_workers(self) -> None:
        """Make this process leave its jobs to the workers. Any other process runs them itself."""
        self.uses_job_workers = True

    def register_spare_thread_provider(self, provider: SpareThreadProvider) -> None:
        """Set how the web server replaces a thread that is blocked in a long wait."""
        self.add_spare_thread = provider


hooks = HookRegistry()
