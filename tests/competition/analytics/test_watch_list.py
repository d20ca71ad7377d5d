"""The watch-list of students who may need help."""

from datetime import timedelta

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from competition.analytics.watch_list import list_watched_students
from competition.courses.enrolments import invite_person
from tests.support.classroom import create_api_client, create_web_client, make_file


def get_reasons_by_student(classroom):
    rows = (
        create_api_client(classroom.instructor).get("/api/v1/competitions/pets/watch-list/").json()["results"]
    )
    return {row["name"]: [concern["code"] for concern in row["concerns"]] for row in rows}


def submit_invalid_files(classroom, user, count):
    for _ in range(count):
        classroom.submit(user, content=make_file("Id,Label\n0,cat\n"))


def test_watch_list_gives_each_reason_and_omits_students_without_concerns(classroom):
    classroom.add_baseline("Needed", 6, 20, required=True)
    classroom.add_baseline("Bonus", 9, 30)
    classroom.add_student()
    classroom.add_team("Idle", size=2)
    tied, ahead, invalid_only = classroom.add_student(), classroom.add_student(), classroom.add_student()
    classroom.submit(tied, public=6, private=37)
    classroom.submit(ahead, public=7, private=0)
    submit_invalid_files(classroom, invalid_only, 3)
    classroom.add_assistant()
    invite_person(classroom.staff, "absent@example.edu", "Student 99")
    assert get_reasons_by_student(classroom) == {
        "Student 1": ["no_team"],
        "Student 2": ["no_upload"],
        "Student 3": ["no_upload"],
        "Student 4": ["below_baseline"],
        "Student 6": ["no_upload", "invalid_files"],
        "Student 99": ["no_team"],
    }


def test_watch_list_credits_group_submission_to_every_member(classroom):
    classroom.update_competition(teams_from_groups=True)
    submitter, _ = classroom.add_student(), classroom.add_student()
    classroom.competition.course.enrolments.update(group="A")
    classroom.submit(submitter)
    assert get_reasons_by_student(classroom) == {}


def test_watch_list_resets_invalid_count_after_valid_file(classroom):
    student = classroom.add_student()
    submit_invalid_files(classroom, student, 3)
    classroom.submit(student)
    submit_invalid_files(classroom, student, 2)
    assert get_reasons_by_student(classroom) == {}
    submit_invalid_files(classroom, student, 1)
    assert (
        "The last 3 files were invalid. 46 of 47 ids"
        in list_watched_students(classroom.get_viewer())[0].concerns[0].detail
    )


def test_watch_list_counts_late_submission_that_beats_baseline(classroom):
    classroom.add_baseline("Needed", 6, 20, required=True)
    classroom.submit(student := classroom.add_student(), public=5)
    classroom.update_competition(deadline=timezone.now() - timedelta(microseconds=1), late_days=2)
    classroom.submit(student, public=8)
    assert get_reasons_by_student(classroom) == {}


def test_watch_list_page_filters_by_reason_and_lists_email_addresses(classroom):
    classroom.add_student()
    classroom.add_team("Idle", size=1)
    page = create_web_client(classroom.instructor).get("/c/pets/manage/watch-list/?reason=no_team")
    assert page.context["email_addresses"] == "student1@ml.example.edu"
    assert "Idle" not in page.text


def test_analytics_query_count_is_independent_of_class_size(classroom):
    classroom.add_baseline("Needed", 6, 20, required=True)

    def count_queries_after_adding(team_count):
        for _ in range(team_count):
            classroom.submit(student := classroom.add_student())
            submit_invalid_files(classroom, student, 1)
        client = create_web_client(classroom.instructor)
        with CaptureQueriesContext(connection) as queries:
            for page in ("watch-list", "uncertainty/results", "similarity/results", "debrief"):
                assert client.get(f"/c/pets/manage/{page}/").status_code == 200
        return len(queries)

    assert count_queries_after_adding(1) == count_queries_after_adding(5)
