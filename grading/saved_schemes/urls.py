"""The routes of the grading scheme."""

from django.urls import include, path

from grading.saved_schemes import api, views

_api_patterns = [
    path("scheme/", api.SchemeDetailView.as_view(), name="scheme"),
    path("scheme/preview/", api.SchemePreviewView.as_view(), name="scheme_preview"),
    path("scheme/presets/", api.SchemePresetListView.as_view(), name="scheme_presets"),
]

api_urlpatterns = [path("competitions/<slug:slug>/", include(_api_patterns))]
urlpatterns = [path("c/<slug:slug>/manage/scheme/", views.edit_scheme, name="scheme")]
