"""The routes of the gradebook, overrides and grade releases."""

from django.urls import include, path

from grading.gradebook import api, views

_api_patterns = [
    path("", api.GradeListView.as_view(), name="grades"),
    path("release/", api.GradeReleaseView.as_view(), name="release_grades"),
    path("<int:enrolment_id>/", api.GradeDetailView.as_view(), name="grade"),
    path("<int:enrolment_id>/override/", api.GradeOverrideView.as_view(), name="override"),
]

_manage_patterns = [
    path("", views.show_gradebook, name="gradebook"),
    path("changes/", views.list_grade_changes, name="grade_changes"),
    path("release/", views.confirm_grade_release, name="release_grades"),
    path("<int:enrolment_id>/", views.show_student_grade, name="student_grade"),
    path("<int:enrolment_id>/restore/", views.delete_override, name="remove_override"),
]

api_urlpatterns = [path("competitions/<slug:slug>/grades/", include(_api_patterns))]
urlpatterns = [path("c/<slug:slug>/manage/gradebook/", include(_manage_patterns))]
