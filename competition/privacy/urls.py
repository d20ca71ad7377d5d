"""Routes for erasure."""

from django.urls import path

from competition.privacy.api import EraseCourseView, EraseStudentView
from competition.privacy.views import confirm_course_erasure, confirm_student_erasure

course_pages = [
    path("settings/erase/", confirm_course_erasure, name="erase_course"),
    path("people/<int:enrolment_id>/erase/", confirm_student_erasure, name="erase_person"),
]

course_api = [
    path("erase/", EraseCourseView.as_view(), name="erase_course"),
    path("people/<int:enrolment_id>/erase/", EraseStudentView.as_view(), name="erase_person"),
]
