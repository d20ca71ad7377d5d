"""Routes for rosters."""

from django.urls import path

from competition.rosters.api import EnrolmentConfirmView, RosterView
from competition.rosters.views import confirm_person, download_roster, upload_roster

course_pages = [
    path("people/<int:enrolment_id>/confirm/", confirm_person, name="confirm_person"),
    path("people/import/", upload_roster, name="import_roster"),
    path("people/roster.csv", download_roster, name="download_roster"),
]

course_api = [
    path("people/<int:enrolment_id>/confirm/", EnrolmentConfirmView.as_view(), name="confirm_person"),
    path("roster/", RosterView.as_view(), name="roster"),
]
