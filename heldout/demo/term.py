"""Simulating the demo's term through the ordinary services, and backdating the records."""

from dataclasses import replace
from datetime import datetime, time, timedelta
from functools import partial

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import OuterRef, Subquery
from django.utils import timezone
from threadpoolctl import threadpool_limits

from competition.baselines.services import create_predictions_baseline
from competition.baselines.training.child_main import run_training_job
from competition.baselines.training.process import create_job_directory, read_training_output
from competition.baselines.training.queue import build_job_spec, claim_training, finish_training
from competition.baselines.training.services import create_model_baselines, get_unsupported_reason
from competition.common.permissions import CompetitionViewer, CourseViewer, get_competition_viewer
from competition.datafiles.services import add_data_file
from competition.lifecycle.rules import accept_rules
from competition.lifecycle.services import create_competition, publish_competition, release_results
from competition.models import Competition, DataFile, Evaluation, Lane, Solution, Submission, User
from competition.submissions.services import create_submission
from competition.tasks import drain_lane
from competition.teams.memberships import add_team_member
from competition.teams.services import create_team
from heldout.demo.competitions import DEMO_COMPETITIONS, PUMPS, DemoCompetition
from heldout.demo.course import create_demo_course, enrol_demo_students
from heldout.demo.datasets import DemoDataset
from heldout.demo.grades import apply_scheme_preset, mark_and_release_grades
from heldout.demo.submissions import simulate_submissions
from mlcore.baselines import MODELS

DAY = timedelta(days=1)


def populate_demo() -> None:
    """Create the course and its competitions. Call it in a transaction. On failure, it deletes its files."""
    try:
        _simulate_term()
    except BaseException:
        for model in (DataFile, Solution, Submission):
            for name in model.objects.values_list("file", flat=True):
                default_storage.delete(name)
        raise


def _simulate_term() -> None:
    course_viewer = create_demo_course()
    members_by_team = enrol_demo_students(course_viewer)
    # The matrices are so small that more threads would only add overhead.
    with threadpool_limits(1):
        for demo in DEMO_COMPETITIONS:
            _simulate_competition(course_viewer, demo, members_by_team)
    for demo in DEMO_COMPETITIONS:
        viewer = get_competition_viewer(course_viewer.user, demo.slug)
        if demo.scheme_preset:
            apply_scheme_preset(viewer, demo.scheme_preset)
        if demo is PUMPS:
            release_results(viewer)
            mark_and_release_grades(viewer)
        _queue_models(viewer, demo, networks=True)


def _simulate_competition(
    course_viewer: CourseViewer, demo: DemoCompetition, members_by_team: dict[str, list[User]]
) -> None:
    """Create and publish `demo`, form the teams, and submit and score their predictions."""
    rng, now = np.random.default_rng(7), timezone.now()
    today = now.astimezone(course_viewer.course.zone).date()
    opens_at = datetime.combine(today + demo.opening_day * DAY, time(12), course_viewer.course.zone)
    deadline = datetime.combine(today + demo.deadline_day * DAY, time(23, 59), course_viewer.course.zone)
    dataset = demo.load_dataset(rng)
    # The real deadline is set after the teams have formed, because it may be in the past.
    viewer = _create_draft(course_viewer, demo, dataset, opens_at=opens_at, deadline=now + DAY)
    _add_baselines(viewer, demo, dataset)
    publish_competition(viewer)
    for title, body in demo.announcements.items():
        viewer.competition.announcements.create(
            author=course_viewer.user, title=title, body=body, created_at=opens_at + DAY
        )
    get_viewer = partial(get_competition_viewer, slug=demo.slug)
    for name, (creator, *other_members) in members_by_team.items():
        if viewer.competition.rules:
            for member in (creator, *other_members):
                accept_rules(get_viewer(member))
        team = create_team(get_viewer(creator), name)
        for member in other_members:
            add_team_member(team, member)
    Competition.objects.filter(slug=demo.slug).update(deadline=deadline)
    period = opens_at, min(deadline, now)
    *submissions, last_submission = simulate_submissions(
        demo, dataset.task, list(members_by_team.values()), period, rng
    )
    if deadline < now and viewer.competition.late_days:
        last_submission = replace(last_submission, received_at=deadline + DAY / 4)
    for submission in (*submissions, last_submission):
        upload = ContentFile(submission.content, name=submission.file_name)
        create_submission(
            get_viewer(submission.user),
            upload,
            received_at=submission.received_at,
            description=submission.description,
        )
        drain_lane(Lane.UPLOADS)
    _backdate_records(viewer.competition, opens_at)


def _create_draft(
    course_viewer: CourseViewer, demo: DemoCompetition, dataset: DemoDataset, **dates: datetime
) -> CompetitionViewer:
    solution = ContentFile(dataset.serialize_answer_key(), name="solution.csv")
    viewer = create_competition(course_viewer, demo.slug, demo.settings | dates, solution, demo.scoring)
    for name, content in dataset.serialize_data_files().items():
        add_data_file(viewer, ContentFile(content, name=name))
    return viewer


def _add_baselines(viewer: CompetitionViewer, demo: DemoCompetition, dataset: DemoDataset) -> None:
    """Train the baselines in this process, since starting a child would take longer than the training."""
    _queue_models(viewer, demo, networks=False)
    while training := claim_training():
        with create_job_directory(build_job_spec(training)) as job_directory:
            run_training_job(job_directory)
            finish_training(training, read_training_output(job_directory))
    if demo.predict_optimally:
        content = dataset.serialize_predictions(demo.predict_optimally(np.asarray(dataset.task.X_test)))
        create_predictions_baseline(
            viewer, "Matched filter (optimal)", ContentFile(content, name="matched-filter.csv")
        )


def _queue_models(viewer: CompetitionViewer, demo: DemoCompetition, *, networks: bool) -> None:
    """Queue either the neural networks of `demo` or its other models.

    Networks are slow, so the background lane trains them after the site has started.
    """
    for model, options in demo.baselines.items():
        if MODELS[model].needs_pytorch == networks and not get_unsupported_reason(viewer.competition, model):
            create_model_baselines(viewer, [model], **options)


def _backdate_records(competition: Competition, opens_at: datetime) -> None:
    """Move the creation times of the competition's records to `opens_at` or the day before."""
    prepared_at = opens_at - DAY
    Competition.objects.filter(pk=competition.pk).update(created_at=prepared_at, published_at=prepared_at)
    for rows in (competition.files, competition.solutions, competition.baselines):
        rows.update(created_at=prepared_at)
    competition.audit_entries.update(at=prepared_at)
    competition.submissions.filter(team=None).update(received_at=prepared_at)
    competition.acceptances.update(accepted_at=opens_at)
    competition.teams.update(created_at=opens_at)
    competition.memberships.update(joined_at=opens_at)
    received_at = Submission.objects.filter(pk=OuterRef("submission")).values("received_at")
    Evaluation.objects.filter(solution__competition=competition).update(finished_at=Subquery(received_at))
