"""The effects of joins, merges, leaves and moves on submissions, charges, selections, reports and marks."""

from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.utils import timezone

from competition.baselines.services import create_threshold_baseline
from competition.common.deadlines import get_viewer_window
from competition.courses.enrolments import update_enrolment
from competition.models import Submission
from competition.submissions.final_selection import set_final_selection
from competition.teams.change_requests import TeamChangeRequest
from competition.teams.extensions import grant_extension
from competition.teams.selectors import list_team_changes
from competition.teams.services import create_team, join_team, leave_team, merge_teams
from competition.teams.staff_services import (
    grant_extra_submissions,
    move_student,
    undo_team_change,
    update_team,
)
from grading.marking.reports import get_report
from tests.competition.teams.helpers import (
    API_URL,
    get_marked_file,
    get_marking_row,
    get_user_quota,
    give_mark,
    list_team_scores,
    submit_team_report,
)
from tests.grading.helpers import REPORT, add_pass_mark, get_enrolment_id, offset_from_deadline, set_scheme
from tests.support.assertions import assert_raises_code
from tests.support.classroom import Classroom, create_api_client, make_predictions


@pytest.fixture
def classroom(db):
    with time_machine.travel(datetime(2030, 1, 10, 10, tzinfo=UTC)):
        classroom = Classroom()
        set_scheme(classroom, REPORT)
        yield classroom


def create_solo_student(classroom):
    """Return a student in the team of one "Solo", with a selected submission and a draft marked 4."""
    _, (student,) = classroom.add_team("Solo", size=1)
    set_final_selection(classroom.get_viewer(student), classroom.submit(student, public=8).pk, True)
    submit_team_report(classroom, student, "draft.pdf")
    give_mark(classroom, student, 4, "Thin")
    return student


def move_to_team(classroom, user, team):
    return move_student(classroom.get_viewer(), user.pk, team and team.pk, "Asked to")


def undo_change(classroom, index=0):
    """Undo the change at `index` in the list of changes, newest first."""
    return undo_team_change(
        classroom.get_viewer(), list_team_changes(classroom.get_viewer())[index].pk, "Mistake"
    )


def list_selected_ids():
    return set(Submission.objects.filter(picked=True).values_list("pk", flat=True))


@pytest.mark.both_databases
def test_merge_teams_keeps_former_member_quota(classroom):
    (_, (leaver, stayer)), (host, (uploader,)) = classroom.add_team("X"), classroom.add_team("Y", size=1)
    classroom.submit(stayer)
    for _ in range(3):
        classroom.submit(uploader)
    leave_team(classroom.get_viewer(leaver))
    merge_teams(classroom.get_viewer(stayer), host.join_code)
    assert [get_user_quota(classroom, user).used_total for user in (leaver, stayer)] == [1, 4]


def test_join_team_keeps_selections_within_limit_and_previews_the_rest(classroom):
    (host, (member,)), joiner = classroom.add_team("Host", size=1), classroom.add_student()
    own, weak, strong = (
        classroom.submit(member, public=3),
        classroom.submit(joiner, public=5),
        classroom.submit(joiner, public=7),
    )
    for submission in (own, weak, strong):
        set_final_selection(classroom.get_viewer(submission.uploader), submission.pk, True)
    api, body = create_api_client(joiner), {"code": host.join_code}
    effects = api.post(f"{API_URL}/teams/join/", body | {"dry_run": True}).json()["effects"]
    deselected = f"predictions.csv (submission {weak.pk})"
    assert f"Deselected, because a team has at most 2 final submissions: {deselected}." in effects
    assert (classroom.get_viewer(joiner).team != host, len(list_selected_ids())) == (True, 3)
    api.post(f"{API_URL}/teams/join/", body)
    assert list_selected_ids() == {own.pk, strong.pk}
    undo_change(classroom)
    assert list_selected_ids() == {own.pk, weak.pk, strong.pk}


@pytest.mark.parametrize("points", [19, None])
def test_move_keeps_target_report_and_mark(classroom, points):
    host, (member, _) = classroom.add_team("Host")
    submit_team_report(classroom, member, "final.pdf")
    if points:
        give_mark(classroom, member, points)
    student = create_solo_student(classroom)
    move_to_team(classroom, student, host)
    assert (get_marked_file(classroom, student), get_marking_row(classroom, student).feedback) == (
        ("final.pdf", points),
        "",
    )


def test_move_does_not_transfer_mark_without_file(classroom):
    set_scheme(classroom, {**REPORT, "hand_in": False})
    (host, (member,)), (_, (student,)) = (
        classroom.add_team("Host", size=1),
        classroom.add_team("Solo", size=1),
    )
    give_mark(classroom, student, 4)
    move_to_team(classroom, student, host)
    assert (get_marking_row(classroom, member).points, get_marking_row(classroom, member).awaits_mark) == (
        None,
        True,
    )


def test_leave_returns_draft_that_team_does_not_use(classroom):
    host, (member,) = classroom.add_team("Host", size=1)
    submit_team_report(classroom, member, "final.pdf")
    student = create_solo_student(classroom)
    draft = get_marking_row(classroom, student).report
    join_team(classroom.get_viewer(student), host.join_code)
    assert get_marked_file(classroom, student) == ("final.pdf", None)
    assert get_report(classroom.get_viewer(student), draft.pk) == draft
    leave_team(classroom.get_viewer(student))
    assert [get_marked_file(classroom, user) for user in (student, member)] == [
        ("draft.pdf", 4),
        ("final.pdf", None),
    ]
    assert list_team_scores(classroom) == [("Host", 0.8)]
    undo_change(classroom)
    undo_change(classroom)
    assert (get_marked_file(classroom, student), list_team_scores(classroom)) == (
        ("draft.pdf", 4),
        [("Solo", 0.8)],
    )


def test_leave_rejects_only_member_with_report(classroom):
    student = classroom.add_student()
    submit_team_report(classroom, student)
    with assert_raises_code("last_member"):
        leave_team(classroom.get_viewer(student))


@pytest.mark.parametrize(
    ("wrong_state", "has_right_team"), [("active", True), ("disqualified", False), ("abandoned", False)]
)
def test_move_out_of_wrong_team_restores_work(classroom, wrong_state, has_right_team):
    student = create_solo_student(classroom)
    wrong, (member,) = classroom.add_team("Wrong", size=1)
    right = classroom.add_team("Right", size=1)[0] if has_right_team else None
    classroom.submit(member, public=9)
    submit_team_report(classroom, member, "theirs.pdf")
    if wrong_state == "disqualified":
        update_team(classroom.get_viewer(), wrong.pk, "Copied", disqualified=True)
    if wrong_state == "abandoned":
        update_enrolment(classroom.staff, get_enrolment_id(member), dropped=True)
    selected_ids = list_selected_ids()
    move_to_team(classroom, student, wrong)
    assert move_to_team(classroom, student, right).name == ("Right" if right else "Solo")
    assert (get_marked_file(classroom, student), list_selected_ids()) == (("draft.pdf", 4), selected_ids)
    assert [submission.uploader for submission in classroom.get_viewer(student).team.submissions.all()] == [
        student
    ]
    assert get_user_quota(classroom, student).used_total == 1


def test_move_back_from_wrong_team_brings_no_charges(classroom):
    (own, (student, _)), (wrong, (member,)) = classroom.add_team("Own"), classroom.add_team("Wrong", size=1)
    classroom.submit(member)
    move_to_team(classroom, student, wrong)
    move_to_team(classroom, student, own)
    assert get_user_quota(classroom, student).used_total == 0


def test_move_back_returns_to_team_that_kept_submissions(classroom):
    student, (wrong, _) = create_solo_student(classroom), classroom.add_team("Wrong")
    move_student(classroom.get_viewer(), student.pk, wrong.pk, "Asked to", bring_uploads=False)
    assert (move_to_team(classroom, student, None).name, get_marked_file(classroom, student)) == (
        "Solo",
        ("draft.pdf", 4),
    )


@pytest.mark.both_databases
def test_undo_merge_returns_later_work_extension_and_extra_submissions(classroom):
    (source, (mover, _)), (host, (member,)) = classroom.add_team("Source"), classroom.add_team("Host", size=1)
    grant_extension(classroom.get_viewer(), offset_from_deadline(classroom, days=1), "Ill", team_id=source.pk)
    grant_extra_submissions(classroom.get_viewer(), source.pk, 3, "Outage")
    submit_team_report(classroom, member, "final.pdf")
    merge_teams(classroom.get_viewer(mover), host.join_code)
    classroom.submit(mover, public=9)
    classroom.submit(member, public=6)
    submit_team_report(classroom, mover, "later.pdf")
    undo_change(classroom)
    assert list_team_scores(classroom) == [("Source", 0.9), ("Host", 0.6)]
    assert [
        (
            get_marked_file(classroom, user)[0],
            get_user_quota(classroom, user).extra_left,
            get_viewer_window(classroom.get_viewer(user)).is_extended,
        )
        for user in (mover, member)
    ] == [("later.pdf", 3, True), ("final.pdf", 0, False)]


def test_leave_rejects_only_member_with_extension(classroom):
    solo, (student,) = classroom.add_team("Solo", size=1)
    grant_extension(classroom.get_viewer(), offset_from_deadline(classroom, days=4), "Ill", team_id=solo.pk)
    with assert_raises_code("last_member"):
        leave_team(classroom.get_viewer(student))


def test_undo_returns_extension_that_a_longer_one_superseded(classroom):
    (solo, (student,)), (host, _) = classroom.add_team("Solo", size=1), classroom.add_team("Host")
    grant_extension(classroom.get_viewer(), offset_from_deadline(classroom, days=4), "Ill", team_id=solo.pk)
    move_student(classroom.get_viewer(), student.pk, host.pk, "Wrong team")
    grant_extension(
        classroom.get_viewer(), offset_from_deadline(classroom, days=5), "Outage", team_id=host.pk
    )
    undo_change(classroom)
    assert get_viewer_window(classroom.get_viewer(student)).deadline == offset_from_deadline(
        classroom, days=4
    )


def test_undo_detaches_team_from_chain_of_merges(classroom):
    student, (first, (member,)), (second, _) = (
        create_solo_student(classroom),
        classroom.add_team("First", 1),
        classroom.add_team("Second", 1),
    )
    join_team(classroom.get_viewer(student), first.join_code)
    merge_teams(classroom.get_viewer(member), second.join_code)
    classroom.add_team("Solo", size=1)
    undo_change(classroom, index=1)
    assert (list_team_scores(classroom), get_marked_file(classroom, student)) == (
        [("Solo 2", 0.8)],
        ("draft.pdf", 4),
    )
    assert (classroom.get_viewer(member).team, get_marked_file(classroom, member)) == (second, (None, None))


def test_undo_restores_report_that_another_merged_report_replaced(classroom):
    host, _ = classroom.add_team("Host", size=1)
    author, other_author = classroom.add_student(), classroom.add_student()
    for student, name, points in [(author, "final.pdf", 19), (other_author, "draft.pdf", 4)]:
        submit_team_report(classroom, student, name)
        give_mark(classroom, student, points)
        join_team(classroom.get_viewer(student), host.join_code)
    move_student(classroom.get_viewer(), author.pk, None, "Wrong student")
    assert get_marked_file(classroom, other_author) == ("draft.pdf", 4)
    undo_change(classroom)
    assert get_marked_file(classroom, other_author) == ("final.pdf", 19)


def test_undo_rejects_later_change_and_full_team(classroom):
    classroom.update_competition(max_team_size=2)
    (own, (student, _)), (first, _), (second, _) = (
        classroom.add_team("Own"),
        classroom.add_team("A", 1),
        classroom.add_team("B", 1),
    )
    move_to_team(classroom, student, first)
    move_to_team(classroom, student, second)
    with assert_raises_code("later_change"):
        undo_change(classroom, index=1)
    undo_change(classroom)
    move_to_team(classroom, classroom.add_student(), own)
    with assert_raises_code("team_full"):
        undo_change(classroom, index=1)


def test_join_applies_fairness_check_to_leaver_and_explains_quota(classroom):
    classroom.update_competition(daily_limit=2)
    (_, (leaver, _)), (host, (member,)) = classroom.add_team("Old"), classroom.add_team("Host", size=1)
    for user in (leaver, leaver, member, member):
        classroom.submit(user)
    leave_team(classroom.get_viewer(leaver))
    with assert_raises_code("too_many_uploads"):
        join_team(classroom.get_viewer(leaver), host.join_code)
    move_to_team(classroom, leaver, host)
    with assert_raises_code("daily_limit") as caught:
        classroom.submit(member)
    assert "This includes 2 submissions from members' earlier teams" in caught.value.detail


def test_dropped_student_does_not_count_towards_size_and_has_no_access(classroom):
    classroom.update_competition(max_team_size=2, open_to_outsiders=True)
    team, (dropped, member) = classroom.add_team("Owls")
    report, api = submit_team_report(classroom, member), create_api_client(dropped)
    update_enrolment(classroom.staff, get_enrolment_id(dropped), dropped=True)
    assert api.get(f"{API_URL}/reports/{report.pk}/file/").status_code == 404
    assert api.post(f"{API_URL}/submissions/", {"file": make_predictions()}).status_code == 404
    newcomer = classroom.add_student()
    assert list(join_team(classroom.get_viewer(newcomer), team.join_code).members) == [member, newcomer]
    update_enrolment(classroom.staff, get_enrolment_id(dropped), dropped=False)
    assert classroom.get_viewer(dropped).team == team


def test_selection_and_team_change_use_time_of_receipt(classroom):
    (host, _), student = classroom.add_team("Host"), classroom.add_student()
    submission, deadline = classroom.submit(student), classroom.competition.deadline
    just_before, just_after = deadline - timedelta(seconds=0.5), deadline + timedelta(seconds=0.5)
    with time_machine.travel(deadline + timedelta(seconds=30)):
        with assert_raises_code("closed"):
            set_final_selection(classroom.get_viewer(student), submission.pk, True, received_at=just_after)
        with assert_raises_code("teams_fixed"):
            join_team(classroom.get_viewer(student), host.join_code, TeamChangeRequest(just_after))
        assert set_final_selection(
            classroom.get_viewer(student), submission.pk, True, received_at=just_before
        ).picked
        body = {"code": host.join_code}
        response = create_api_client(student).post(
            f"{API_URL}/teams/join/", body, **{"heldout.received_at": just_before}
        )
        assert response.json()["name"] == "Host"


def test_team_change_is_rejected_after_release_despite_earlier_receipt(classroom):
    _, (student, _) = classroom.add_team("Owls")
    classroom.release_results()
    with assert_raises_code("teams_fixed"):
        leave_team(classroom.get_viewer(student), TeamChangeRequest(timezone.now() - timedelta(hours=1)))


@pytest.mark.parametrize("name", ["Student 1", " Ｓtu\u200bDENT  1"])
def test_team_name_differs_from_baseline_names(classroom, name):
    create_threshold_baseline(classroom.get_viewer(), "Student 1", 0.5)
    student = classroom.add_student()
    with assert_raises_code("name_taken"):
        create_team(classroom.get_viewer(student), name)
    assert classroom.submit(student).team.name == "Student 1 2"


def preview_move(classroom, user, team):
    body = {"team_id": team.pk, "reason": "Asked", "dry_run": True}
    response = create_api_client(classroom.instructor).post(
        f"{API_URL}/participants/{user.pk}/move/", body, format="json"
    )
    return response.data["effects"]


def test_move_preview_names_group_member_who_loses_the_groups_work(db):
    classroom = Classroom(teams_from_groups=True)
    add_pass_mark(classroom)
    uploader, group_member = classroom.add_student(), classroom.add_student()
    classroom.course.enrolments.roster().update(group="Group 1")
    classroom.submit(uploader)
    effects = preview_move(classroom, uploader, classroom.submit(classroom.add_student()).team)
    assert f"The grade of {group_member.enrolments.get()} falls from 100 to 0." in effects


def test_move_preview_names_student_whose_final_submission_is_displaced(db):
    classroom = Classroom(final_picks=1)
    add_pass_mark(classroom, 0.5)
    host, newcomer = classroom.add_student(), classroom.add_student()
    classroom.submit(newcomer, public=9, private=5)
    effects = preview_move(classroom, newcomer, classroom.submit(host, public=7, private=30).team)
    assert f"The grade of {host.enrolments.get()} falls from 100 to 0." in effects
