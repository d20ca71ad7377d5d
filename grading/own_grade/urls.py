"""The routes of a student's own grade and lateness."""

from django.urls import path

from grading.own_grade import api, views

api_urlpatterns = [
    path("competitions/<slug:slug>/grades/own/", api.OwnGradeView.as_view(), name="own_grade"),
    path("competitions/<slug:slug>/lateness/", api.OwnLatenessView.as_view(), name="own_lateness"),
]
urlpatterns = [path("c/<slug:slug>/grade/", views.show_own_grade, name="own_grade")]
