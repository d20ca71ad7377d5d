"""The routes of grade exports."""

from django.urls import path

from grading.exports import api, views

api_urlpatterns = [
    path(
        "competitions/<slug:slug>/grades/export/",
        api.CompetitionGradeExportView.as_view(),
        name="export_grades",
    ),
    path(
        "courses/<slug:course>/grades/export/",
        api.CourseGradeExportView.as_view(),
        name="export_course_grades",
    ),
]
urlpatterns = [
    path("c/<slug:slug>/manage/gradebook/export/", views.export_grades, name="export_grades"),
    path("courses/<slug:course>/grades/export/", views.export_course_grades, name="export_course_grades"),
]
