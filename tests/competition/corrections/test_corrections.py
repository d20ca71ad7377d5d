"""Corrections of the answer key and the metric, and their previews."""

from functools import partial

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from competition.baselines.services import create_threshold_baseline
from competition.common.answer_key_cache import get_answer_key
from competition.corrections import rescore_preview
from competition.corrections.answer_key_diff import AnswerKeyDiff
from competition.corrections.rescore_preview import preview_rescoring
from competition.corrections.services import (
    activate_answer_key_version,
    correct_answer_key,
    propose_correction,
)
from competition.courses.enrolments import update_enrolment
from competition.leaderboard.ranking import Split
from competition.leaderboard.selectors import get_leaderboard
from competition.models import Submission
from competition.scoring.answer_keys import ScoringOptions
from competition.teams.quotas import get_own_quota
from tests.support.classroom import (
    ANSWER_KEY_CSV,
    LABELS,
    Classroom,
    create_api_client,
    create_web_client,
    make_file,
    run_workers,
)
from tests.support.concurrency import run_concurrently

URL = "/api/v1/competitions/pets/solution/"
FLIPPED_ANSWER_KEY_CSV = ANSWER_KEY_CSV.replace("cat", "?").replace("dog", "cat").replace("?", "dog")


@pytest.fixture
def two_teams(classroom):
    """Ann leads Bob on both splits, and would trail him if every label were flipped."""
    _, (classroom.ann,) = classroom.add_team("Ann", size=1)
    _, (classroom.bob,) = classroom.add_team("Bob", size=1)
    classroom.submit(classroom.ann, public=8, private=30)
    classroom.submit(classroom.bob, public=3, private=10)
    classroom.api = create_api_client(classroom.instructor)
    return classroom


def get_public_scores(classroom):
    return [
        (row.team, row.score)
        for row in get_leaderboard(classroom.get_viewer(classroom.ann), Split.PUBLIC).rows
    ]


def put_correction(classroom, solution=None, **fields):
    return classroom.api.put(
        URL, {**({"solution": make_file(solution)} if solution else {}), **fields}, format="multipart"
    )


def test_correction_changes_leaderboard_only_when_all_is_rescored(two_teams):
    response = put_correction(two_teams, FLIPPED_ANSWER_KEY_CSV, reason="Labels were swapped")
    assert (response.status_code, response.data["version"]["state"]) == (202, "rescoring")
    assert response.data["progress"] == {"done": 0, "total": 2}
    assert get_public_scores(two_teams) == [("Ann", 0.8), ("Bob", 0.3)]
    run_workers()
    assert get_public_scores(two_teams) == [("Bob", 0.7), ("Ann", 0.2)]
    assert two_teams.competition.audit_entries.first().reason == "Labels were swapped"


def test_rescoring_keeps_submissions_and_quota_unchanged(two_teams):
    Submission.objects.filter(uploader=two_teams.ann).update(picked=True)
    before = list(Submission.objects.order_by("pk").values())
    put_correction(two_teams, FLIPPED_ANSWER_KEY_CSV, reason="Swapped")
    run_workers()
    assert list(Submission.objects.order_by("pk").values()) == before
    assert get_own_quota(two_teams.get_viewer(two_teams.ann), timezone.now()).used_total == 1


def test_correction_changes_metric_without_file(two_teams):
    response = two_teams.api.put(URL, {"metric": "f1_macro", "reason": "Classes are uneven"}, format="json")
    run_workers()
    assert (response.status_code, two_teams.competition.active_solution.metric) == (202, "f1_macro")


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"solution": FLIPPED_ANSWER_KEY_CSV}, "reason_required"),
        ({"reason": "Why not"}, "invalid_request"),
        ({"metric": "luck", "reason": "Why not"}, "unknown_metric"),
        ({"solution": "Id,Label\n1,cat\n1,dog\n", "reason": "Why not"}, "invalid_solution"),
    ],
)
def test_rejected_correction_saves_no_version(two_teams, fields, code):
    assert put_correction(two_teams, **fields).data["code"] == code
    assert two_teams.competition.solutions.count() == 1


@pytest.mark.parametrize("flag_location", ["body", "query"])
def test_dry_run_returns_preview_and_changes_nothing_for_students(two_teams, flag_location):
    def get_student_view():
        pages = (
            create_web_client(two_teams.ann).get(f"/c/pets/{page}").text
            for page in ("leaderboard/", "submissions/")
        )
        return get_public_scores(two_teams), [("0.80000" in page, "0.20000" in page) for page in pages]

    before = get_student_view()
    if flag_location == "body":
        response = put_correction(two_teams, FLIPPED_ANSWER_KEY_CSV, dry_run=True)
    else:
        response = two_teams.api.put(
            f"{URL}?dry_run=true", {"solution": make_file(FLIPPED_ANSWER_KEY_CSV)}, format="multipart"
        )
    run_workers()
    assert (response.status_code, response.data["ready"]) == (200, True)
    moves = [
        (team["team"], team["before"]["private_rank"], team["after"]["private_rank"])
        for team in response.data["teams"]
    ]
    assert moves == [("Bob", 2, 1), ("Ann", 1, 2)]
    assert response.data["teams"][0]["after"]["private_score"] == pytest.approx(27 / 37)
    assert get_student_view() == before == ([("Ann", 0.8), ("Bob", 0.3)], [(True, False)] * 2)
    assert two_teams.competition.next_solution is None


def test_slow_preview_is_finished_by_workers(two_teams, monkeypatch):
    monkeypatch.setattr(rescore_preview, "INLINE_SCORING_SECONDS", 0)
    first = put_correction(two_teams, FLIPPED_ANSWER_KEY_CSV, dry_run=True).data
    assert (first["ready"], first["teams"]) == (False, [])
    run_workers()
    later = two_teams.api.get(f"{URL}versions/{first['version']['id']}/").data
    assert (later["ready"], len(later["teams"]), get_public_scores(two_teams)[0]) == (True, 2, ("Ann", 0.8))


def test_activate_version_rescores_submissions_received_in_between(two_teams):
    original = two_teams.competition.active_solution.pk
    proposed = put_correction(two_teams, FLIPPED_ANSWER_KEY_CSV, dry_run=True).data["version"]["id"]
    two_teams.submit(two_teams.ann, public=1)
    two_teams.api.post(f"{URL}versions/{proposed}/switch/", {"reason": "Swapped"})
    run_workers()
    assert get_public_scores(two_teams) == [("Ann", 0.9), ("Bob", 0.7)]
    two_teams.submit(two_teams.bob, public=10)
    two_teams.api.post(f"{URL}versions/{original}/switch/", {"reason": "They were right"})
    run_workers()
    assert get_public_scores(two_teams) == [("Bob", 1.0), ("Ann", 0.8)]
    assert [version["state"] for version in two_teams.api.get(f"{URL}versions/").data["results"]] == [
        "earlier",
        "in_force",
    ]


def test_activating_active_version_cancels_rescoring(two_teams):
    put_correction(two_teams, FLIPPED_ANSWER_KEY_CSV, reason="Swapped")
    activate_answer_key_version(
        two_teams.get_viewer(), two_teams.competition.active_solution.pk, "Wrong file"
    )
    run_workers()
    assert get_public_scores(two_teams) == [("Ann", 0.8), ("Bob", 0.3)]


def test_correction_lists_and_keeps_unscorable_submissions(two_teams):
    put_correction(two_teams, ANSWER_KEY_CSV + "900,cat,Private\n", reason="One more row")
    run_workers()
    unscorable = two_teams.api.get(URL).data["misfits"]
    assert [(row["owner"], row["problems"][0]["code"]) for row in unscorable] == [
        ("Ann", "missing_ids"),
        ("Bob", "missing_ids"),
    ]
    assert Submission.objects.filter(charged=True).count() == 2


@pytest.mark.parametrize("separator", [",", ";"])
def test_correction_without_usage_column_keeps_split(two_teams, separator):
    rows = [f"{row}{separator}{'cat' if row == 0 else label}\n" for row, label in enumerate(LABELS)]
    put_correction(
        two_teams, f"Id{separator}Label\n" + "".join(reversed(rows)) + f"900{separator}cat\n", reason="Row 0"
    )
    run_workers()
    answer_key = get_answer_key(two_teams.competition.active_solution)
    assert sorted(int(answer_key.ids[row]) for row in answer_key.public_rows) == list(range(10))
    assert answer_key.n_private == 38


def test_proposal_replaces_previous_one_and_only_proposals_are_discarded(
    two_teams, django_capture_on_commit_callbacks
):
    first = propose_correction(
        two_teams.get_viewer(), make_file(FLIPPED_ANSWER_KEY_CSV), ScoringOptions("accuracy")
    )
    with django_capture_on_commit_callbacks(execute=True):
        second = propose_correction(two_teams.get_viewer(), None, ScoringOptions("f1_macro"))
    assert (second.number, default_storage.exists(first.file.name)) == (2, False)
    assert (
        two_teams.api.post(f"{URL}versions/{first.pk}/switch/", {"reason": "Stale page"}).status_code == 404
    )
    assert (
        two_teams.api.delete(f"{URL}versions/{two_teams.competition.active_solution.pk}/").data["code"]
        == "not_a_preview"
    )
    assert two_teams.api.delete(f"{URL}versions/{second.pk}/").status_code == 204
    assert two_teams.competition.solutions.count() == 1


def test_preview_lists_students_whose_grade_changes(two_teams):
    create_threshold_baseline(two_teams.get_viewer(), "Coin", 0.5, required=True)
    two_teams.add_student()
    grades = put_correction(two_teams, FLIPPED_ANSWER_KEY_CSV, dry_run=True).data["grades"]
    assert [(grade["student"], grade["before"], grade["after"]) for grade in grades] == [
        (str(two_teams.ann), 100, 0),
        (str(two_teams.bob), 0, 100),
    ]


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("\n3,cat", "\n3,dog", {"changed_labels": 1}),
        ("\n3,cat", "\n3,ant", {"changed_labels": 1, "new_classes": ["ant"]}),
        ("\n3,cat,Public", "\n3,cat,Private", {"moved_rows": 1}),
        ("\n3,cat,Public", "\n3,cat,Ignored", {"removed_rows": 1}),
        ("\n3,cat,Public", "", {"removed_rows": 1}),
        ("\n3,", "\n470,47,Private\n3,", {"added_rows": 1, "new_classes": ["47"]}),
    ],
)
def test_preview_gives_answer_key_diff(two_teams, old, new, changes):
    preview = put_correction(two_teams, ANSWER_KEY_CSV.replace(old, new), dry_run=True).data
    assert {name: value for name, value in preview["key"].items() if value} == changes
    page = (
        create_web_client(two_teams.instructor)
        .get(f"/c/pets/manage/solution/{preview['version']['id']}/")
        .text
    )
    assert ("Is this the right file?" in page) == (list(changes) != ["changed_labels"])


def test_correction_with_decimal_commas_keeps_values_and_split(db):
    rows = [(f"00{row}", row + 0.25, "Public" if row % 3 else "Private") for row in range(12)]
    classroom = Classroom(
        solution="Id,Price,Usage\n" + "".join(f"{row_id},{price},{usage}\n" for row_id, price, usage in rows),
        metric="rmse",
    )
    text = "Id;Price\n" + "".join(
        f"{row_id};{price}\n".replace(".", ",") for row_id, price, _ in reversed(rows)
    )
    proposed = propose_correction(
        classroom.get_viewer(), make_file(text.replace(";7,25", ";7,5")), ScoringOptions("mae")
    )
    assert preview_rescoring(classroom.get_viewer(), proposed.pk).answer_key_diff == AnswerKeyDiff(
        1, 0, 0, 0, []
    )


@pytest.mark.parametrize(
    "corrected",
    [
        ANSWER_KEY_CSV.replace("\n3,cat,Public", "").replace("\n46,dog,Private", ""),
        "Key;Animal\n" + "".join(f"{row};{LABELS[row]}\n" for row in range(46) if row != 3),
    ],
    ids=["with usage", "renamed columns without usage"],
)
def test_correction_ignores_removed_rows_and_keeps_submissions_valid(two_teams, corrected):
    assert put_correction(two_teams, corrected, reason="Two bad rows").status_code == 202
    run_workers()
    assert (
        two_teams.competition.active_solution.public_rows,
        two_teams.competition.active_solution.private_rows,
    ) == (9, 36)
    assert get_public_scores(two_teams) == [("Ann", round(7 / 9, 5)), ("Bob", round(3 / 9, 5))]


def test_correction_keeps_class_of_removed_row(db):
    classroom = Classroom(solution=ANSWER_KEY_CSV + "47,ant,Private\n")
    classroom.api = create_api_client(classroom.instructor)
    put_correction(classroom, ANSWER_KEY_CSV, reason="A bad row")
    assert "ant" in get_answer_key(classroom.competition.active_solution).classes


def test_correction_of_draft_drops_removed_rows(db):
    classroom = Classroom(solution=ANSWER_KEY_CSV + "47,cat,Private\n", publish=False)
    classroom.api = create_api_client(classroom.instructor)
    put_correction(classroom, ANSWER_KEY_CSV)
    assert "47" not in get_answer_key(classroom.competition.active_solution).ids


def test_correction_rejects_stale_base_version(two_teams):
    web, page = create_web_client(two_teams.instructor), "/c/pets/manage/solution/"
    assert 'name="base_version" value="1"' in web.get(page).text
    assert put_correction(two_teams, metric="f1_macro", reason="Uneven", base_version=1).status_code == 202
    assert (
        put_correction(two_teams, FLIPPED_ANSWER_KEY_CSV, reason="Swapped", base_version=1).data["code"]
        == "solution_changed"
    )
    stale = web.post(
        page, {"solution": make_file(FLIPPED_ANSWER_KEY_CSV), "metric": "accuracy", "base_version": 1}
    )
    assert "version 2 has been applied since" in stale.text
    assert two_teams.competition.solutions.count() == 2


def test_activate_version_rejects_proposal_older_than_latest_correction(two_teams):
    proposed = put_correction(two_teams, metric="f1_macro", dry_run=True).data["version"]["id"]
    put_correction(two_teams, FLIPPED_ANSWER_KEY_CSV, reason="Swapped")
    response = two_teams.api.post(f"{URL}versions/{proposed}/switch/", {"reason": "Uneven"})
    assert (response.status_code, response.data["code"]) == (409, "solution_changed")


@pytest.mark.both_databases
@pytest.mark.django_db(transaction=True)
def test_concurrent_corrections_reject_one():
    classroom = Classroom()
    outcomes = run_concurrently(
        [
            partial(
                correct_answer_key,
                classroom.get_viewer(),
                make_file(FLIPPED_ANSWER_KEY_CSV),
                ScoringOptions("accuracy"),
                "Swapped",
            ),
            partial(correct_answer_key, classroom.get_viewer(), None, ScoringOptions("f1_macro"), "Uneven"),
        ]
    )
    assert outcomes.count("solution_changed") == 1
    assert classroom.competition.active_solution in outcomes


def test_correction_reads_chosen_encoding_and_names_detected_one(classroom):
    classroom.api, content = (
        create_api_client(classroom.instructor),
        ANSWER_KEY_CSV.replace("cat", "łoś").encode("cp1250"),
    )
    assert put_correction(classroom, content, dry_run=True).data["notes"] != []
    assert put_correction(classroom, content, dry_run=True, encoding="cp1250").data["key"]["new_classes"] == [
        "łoś"
    ]
    fields = {"solution": make_file(content), "metric": "accuracy", "encoding": "cp1250"}
    page = create_web_client(classroom.instructor).post("/c/pets/manage/solution/", fields, follow=True)
    assert page.context["preview"].answer_key_diff.new_classes == ["łoś"]


def test_stored_preview_follows_new_submissions_and_roster(two_teams):
    create_threshold_baseline(two_teams.get_viewer(), "Pass mark", 0.5)
    first = put_correction(two_teams, FLIPPED_ANSWER_KEY_CSV, dry_run=True).data
    url = f"{URL}versions/{first['version']['id']}/"
    assert (len(first["teams"]), len(first["grades"])) == (2, 2)
    two_teams.submit(two_teams.add_student(), private=30)
    second = two_teams.api.get(url).data
    assert (len(second["teams"]), len(second["grades"])) == (3, 3)
    update_enrolment(two_teams.staff, two_teams.ann.enrolments.get().pk, dropped=True)
    assert len(two_teams.api.get(url).data["grades"]) == 2
