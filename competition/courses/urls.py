"""Routes for courses and enrolments."""

from django.urls import path

from competition.courses.api import (
    CourseCodeView,
    CourseDetailView,
    CourseJoinView,
    CourseListView,
    EnrolmentDetailView,
    EnrolmentListView,
    EnrolmentUnbindView,
)
from competition.courses.views import (
    add_course,
    edit_course,
    edit_person,
    list_people,
    remove_course,
    replace_course_code,
    show_course,
    show_home,
    show_person,
    unbind_person,
)

site_pages = [
    path("", show_home, name="home"),
    path("courses/new/", add_course, name="new_course"),
]

course_pages = [
    path("", show_course, name="course"),
    path("settings/", edit_course, name="course_settings"),
    path("settings/code/", replace_course_code, name="renew_course_code"),
    path("delete/", remove_course, name="delete_course"),
    path("people/", list_people, name="people"),
    path("people/<int:enrolment_id>/", show_person, name="person"),
    path("people/<int:enrolment_id>/change/", edit_person, name="change_person"),
    path("people/<int:enrolment_id>/unbind/", unbind_person, name="unbind_person"),
]

site_api = [
    path("courses/", CourseListView.as_view(), name="courses"),
    path("join/", CourseJoinView.as_view(), name="join_course"),
]

course_api = [
    path("", CourseDetailView.as_view(), name="course"),
    path("code/", CourseCodeView.as_view(), name="course_code"),
    path("people/", EnrolmentListView.as_view(), name="people"),
    path("people/<int:enrolment_id>/", EnrolmentDetailView.as_view(), name="person"),
    path("people/<int:enrolment_id>/unbind/", EnrolmentUnbindView.as_view(), name="unbind_person"),
]
