"""Exporting, importing and cloning competitions."""

import io
import stat
import subprocess
from datetime import UTC, datetime, timedelta
from zipfile import ZipFile
from zoneinfo import ZoneInfo

import pytest
import time_machine
from django.core.files.storage import default_storage
from django.utils import timezone

from competition.baselines.selectors import list_baseline_summaries
from competition.baselines.services import create_threshold_baseline
from competition.baselines.training.data_config import DataConfig
from competition.baselines.training.services import create_model_baselines
from competition.common import storage
from competition.common.permissions import get_competition_viewer
from competition.courses.services import create_course
from competition.datafiles.services import add_data_file, delete_data_file
from competition.exports.bundles import export_bundle, import_bundle
from competition.exports.cloning import clone_competition
from competition.exports.competition_spec import (
    IMPORT_TIMEOUT,
    build_competition_spec,
    create_draft_from_spec,
)
from competition.exports.manifest import (
    MANIFEST_NAME,
    MAX_DATA_FILES,
    TEXT_FILE_NAMES,
    DataConfigSpec,
    SettingsSpec,
)
from competition.leaderboard.standings import get_standings
from competition.lifecycle.rules import accept_rules
from competition.lifecycle.services import COMPETITION_SETTINGS
from competition.models import Competition
from competition.models.baselines import Training
from competition.notifications.reminders import get_reminder_hours, set_reminder_hours
from competition.tasks import drain_lane, run_sweep
from grading.saved_schemes.selectors import get_scheme
from grading.saved_schemes.serialization import parse_scheme
from grading.saved_schemes.services import save_scheme
from tests.support import training_data
from tests.support.classroom import ANSWER_KEY_CSV, Classroom, create_api_client, make_file, run_workers
from tests.support.site import wait_until

HELSINKI = ZoneInfo("Europe/Helsinki")
TRAIN_CSV = "Id,Weight,Label\n100,4,cat\n101,20,dog\n102,1,fish\n"


def make_helsinki_time(*parts):
    return datetime(*parts, tzinfo=HELSINKI)


@pytest.fixture
def full_classroom(db):
    """A competition that uses every exported feature. Summer time starts on 28 March, before the deadline."""
    classroom = Classroom(
        description="# Pets\r\n\nTell ’em apart. " * 500,
        rules="No labelling by eye.",
        opens_at=make_helsinki_time(2021, 3, 1, 9),
        team_deadline=make_helsinki_time(2021, 3, 15, 23, 59),
        deadline=make_helsinki_time(2021, 4, 9, 23, 59),
        daily_limit=3,
        total_limit=40,
    )
    add_data_file(classroom.get_viewer(), make_file(TRAIN_CSV, "données d’entraînement.csv"))
    classroom.add_baseline("Simple", 6, 23, required=True)
    create_threshold_baseline(classroom.get_viewer(), "Strong", 0.9)
    set_reminder_hours(classroom.get_viewer(), 48)
    report = {"kind": "team_item", "title": "Report", "points": 40, "due": "2021-03-20T12:00:00+02:00"}
    save_scheme(classroom.get_viewer(), parse_scheme({"parts": [report]}))
    accept_rules(classroom.get_viewer(student := classroom.add_student()))
    classroom.submit(student, at=make_helsinki_time(2021, 3, 2, 9))
    return classroom


def get_exported_state(competition):
    run_workers()
    competition.refresh_from_db()
    solution = competition.active_solution
    return {
        **{name: getattr(competition, name) for name in COMPETITION_SETTINGS},
        "key": (storage.read_stored_file(solution.file.name), solution.metric, solution.extra_classes),
        "files": {
            summary.name: storage.read_stored_file(summary.file.name) for summary in competition.files.all()
        },
        "baselines": [baseline[1:5] for baseline in get_standings(competition).list_baseline_scores()],
        "scheme": get_scheme(competition),
        "reminder": get_reminder_hours(competition),
    }


def test_manifest_covers_every_setting_and_data_config_field():
    assert {*SettingsSpec.model_fields, *TEXT_FILE_NAMES} == set(COMPETITION_SETTINGS)
    assert DataConfigSpec.model_fields.keys() == vars(DataConfig()).keys()


def test_bundle_round_trip_keeps_competition_and_omits_students(full_classroom):
    content = (
        create_api_client(full_classroom.instructor)
        .get("/api/v1/competitions/pets/export/bundle.zip")
        .getvalue()
    )
    archive = ZipFile(io.BytesIO(content))
    assert not any(b"tudent" in archive.read(name) for name in archive.namelist())
    other_classroom = Classroom("other", "other-pets")
    response = create_api_client(other_classroom.instructor).post(
        "/api/v1/courses/other/bundles/", {"file": make_file(content, "pets.zip")}, format="multipart"
    )
    assert (response.status_code, response.data["slug"]) == (201, "pets-2")
    copy = Competition.objects.get(slug="pets-2")
    assert get_exported_state(copy) == get_exported_state(full_classroom.competition)
    assert (copy.published_at, copy.teams.count()) == (None, 0)


@pytest.mark.parametrize("zone", ["Europe/Helsinki", "America/New_York"])
def test_clone_keeps_time_of_day_across_daylight_saving_change(full_classroom, zone):
    create_course(full_classroom.instructor, "autumn", {"name": "Autumn", "time_zone": zone})
    deadline = datetime(2021, 12, 3, 23, 59, tzinfo=ZoneInfo(zone))
    copy = clone_competition(full_classroom.get_viewer(), deadline.astimezone(UTC), "autumn").competition
    dates = [copy.opens_at, copy.team_deadline, get_scheme(copy).parts[0].due, copy.deadline]
    assert [f"{date.astimezone(ZoneInfo(zone)):%a %d %b %H:%M}" for date in dates] == [
        "Mon 25 Oct 09:00",
        "Mon 08 Nov 23:59",
        "Sat 13 Nov 12:00",
        "Fri 03 Dec 23:59",
    ]


def test_clone_and_export_omit_frozen_and_hidden_leaderboard(full_classroom):
    full_classroom.update_competition(board_hidden=True, board_frozen_at=make_helsinki_time(2021, 4, 8, 12))
    imported = import_bundle(
        full_classroom.staff, make_file(b"".join(export_bundle(full_classroom.get_viewer())))
    )
    for draft_context in (
        imported,
        clone_competition(full_classroom.get_viewer(), make_helsinki_time(2040, 1, 1, 12)),
    ):
        assert (draft_context.competition.board_hidden, draft_context.competition.board_frozen_at) == (
            False,
            None,
        )


@pytest.mark.parametrize(
    ("deadline", "is_hidden"), [(None, True), (make_helsinki_time(2040, 1, 1, 12), False)]
)
def test_import_applies_leaderboard_state_only_without_new_deadline(full_classroom, deadline, is_hidden):
    spec = build_competition_spec(full_classroom.get_viewer())
    spec.manifest.settings.board_hidden = True
    assert (
        create_draft_from_spec(full_classroom.staff, spec, deadline=deadline).competition.board_hidden
        == is_hidden
    )


def test_sweep_deletes_abandoned_import_with_its_files(full_classroom, django_capture_on_commit_callbacks):
    abandoned = clone_competition(
        full_classroom.get_viewer(), full_classroom.competition.deadline
    ).competition
    expires_at, path = timezone.now() + IMPORT_TIMEOUT, abandoned.files.get().file.name
    Competition.objects.filter(pk=abandoned.pk).update(import_expires_at=expires_at)
    run_sweep()
    assert Competition.objects.count() == 2
    with (
        time_machine.travel(expires_at + timedelta(seconds=1)),
        django_capture_on_commit_callbacks(execute=True),
    ):
        run_sweep()
    assert (Competition.objects.get().slug, default_storage.exists(path)) == ("pets", False)


def test_killed_import_leaves_no_draft_and_frees_its_slug(site, tmp_path):
    (api,) = site.create_api_sessions("killed@example.edu", instructor=True)
    api.post("courses/", json={"slug": "killed", "name": "Killed"})
    names = [f"part-{number}" for number in range(MAX_DATA_FILES)]
    with ZipFile(bundle := tmp_path / "bundle.zip", "w") as archive:
        settings = 'settings = { title = "Killed", deadline = 2040-03-01T12:00:00Z }'
        solution = 'solution = { file = "solution.csv", metric = "accuracy" }'
        archive.writestr(MANIFEST_NAME, f"format = 1\nfiles = {names}\n{settings}\n{solution}")
        archive.writestr("solution.csv", ANSWER_KEY_CSV)
        for name in names:
            archive.writestr(f"data/{name}", "Notes")

    def count_stored_files():
        return len(list(site.directory.glob("data/files/data/*")))

    initial_count = count_stored_files()
    command = [*site.command, "bundle", "import", bundle, "--course", "killed", "--slug", "killed"]
    with subprocess.Popen(command, env=site.environment) as importer:
        wait_until(lambda: count_stored_files() >= initial_count + 3)
        importer.kill()
    assert [row for row in api.get("competitions/").json()["results"] if row["course"] == "killed"] == []
    fields = {"course": "killed", "slug": "killed", "title": "Killed", "deadline": "2040-03-01T12:00Z"}
    assert api.post("competitions/", fields | {"metric": "accuracy"}, files={"solution": ANSWER_KEY_CSV}).ok


def test_clone_copies_stored_files(full_classroom, django_capture_on_commit_callbacks):
    draft_context = clone_competition(full_classroom.get_viewer(), full_classroom.competition.deadline)
    expected = get_exported_state(full_classroom.competition)
    with django_capture_on_commit_callbacks(execute=True):
        delete_data_file(full_classroom.get_viewer(), full_classroom.competition.files.get().name)
    assert get_exported_state(draft_context.competition) == expected


def test_imported_recipe_is_trained_to_same_score(db):
    classroom = training_data.make_table_dataset().create_classroom()
    create_model_baselines(classroom.get_viewer(), ["knn"], seed=3, required=True, disclosed=True)
    training_data.train_all_in_process()
    create_model_baselines(classroom.get_viewer(), ["majority"])
    draft_context = import_bundle(classroom.staff, make_file(b"".join(export_bundle(classroom.get_viewer()))))
    drain_lane("uploads")

    def list_baseline_rows(slug):
        summaries = list_baseline_summaries(get_competition_viewer(classroom.instructor, slug))
        return [
            (summary.name, summary.required, summary.disclosed, summary.private_score, summary.outdated)
            for summary in summaries
        ]

    # The exported predictions are used until then.
    assert list_baseline_rows(draft_context.competition.slug) == list_baseline_rows("pets")
    training_data.train_all_in_process()
    assert list_baseline_rows(draft_context.competition.slug) == list_baseline_rows("pets")
    original, copy = (training.report for training in Training.objects.filter(model="knn"))
    assert (copy["recipe"], copy["seed"]) == (original["recipe"], 3)


def test_clone_requires_taught_course_and_unused_slug(full_classroom):
    Classroom("other", "other-pets")
    url, fields = "/api/v1/competitions/pets/clone/", {"deadline": "2040-01-01T12:00Z"}
    api = create_api_client(full_classroom.instructor)
    assert api.post(url, {**fields, "course": "other"}).status_code == 404
    assert api.post(url, {**fields, "slug": "other-pets"}).data["code"] == "slug_taken"


def test_bundle_command_exports_and_imports(site, tmp_path):
    (api,) = site.create_api_sessions("bundles@example.edu", instructor=True)
    api.post("courses/", json={"slug": "bundles", "name": "Bundles", "time_zone": "Europe/Helsinki"})
    fields = {"course": "bundles", "slug": "bundled", "title": "Pets", "metric": "accuracy", "daily_limit": 7}
    api.post("competitions/", {**fields, "deadline": "2040-03-01T12:00Z"}, files={"solution": ANSWER_KEY_CSV})
    (bundle := tmp_path / "pets.zip").write_text("Notes")
    with pytest.raises(AssertionError, match="add --overwrite"):
        site.run_command("bundle", "export", "bundled", str(bundle))
    site.run_command("bundle", "export", "bundled", str(bundle), "--overwrite")
    assert stat.S_IMODE(bundle.stat().st_mode) == 0o600
    printed = site.run_command(
        "bundle",
        "import",
        str(tmp_path / "pets.zip"),
        "--course",
        "bundles",
        "--deadline",
        "2041-07-01 23:59",
    )
    assert "/c/bundled-2/manage/" in printed
    copy = api.get("competitions/bundled-2/").json()
    assert (copy["daily_limit"], datetime.fromisoformat(copy["deadline"])) == (
        7,
        make_helsinki_time(2041, 7, 1, 23, 59),
    )
