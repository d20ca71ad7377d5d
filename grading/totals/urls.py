"""The routes of course totals and weights."""

from django.urls import path

from grading.totals import api, views

api_urlpatterns = [
    path("courses/<slug:course>/grades/", api.CourseTotalListView.as_view(), name="course_grades"),
    path("courses/<slug:course>/grades/weights/", api.CourseWeightsView.as_view(), name="course_weights"),
]
urlpatterns = [path("courses/<slug:course>/grades/", views.show_course_totals, name="course_grades")]
