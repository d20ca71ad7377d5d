"""The routes of extensions."""

from django.urls import include, path

from grading.extensions import api, views

_api_patterns = [
    path("", api.ExtensionListView.as_view(), name="extensions"),
    path("<int:extension_id>/", api.ExtensionDetailView.as_view(), name="extension"),
    path("preview/", api.ExtensionPreviewView.as_view(), name="extension_preview"),
    path("<int:extension_id>/revocation/", api.RevocationPreviewView.as_view(), name="revocation_preview"),
]

_manage_patterns = [
    path("", views.manage_extensions, name="extensions"),
    path("<int:extension_id>/revoke/", views.confirm_revocation, name="revoke_extension"),
]

api_urlpatterns = [path("competitions/<slug:slug>/extensions/", include(_api_patterns))]
urlpatterns = [path("c/<slug:slug>/manage/extensions/", include(_manage_patterns))]
