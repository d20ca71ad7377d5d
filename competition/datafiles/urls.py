"""Routes of data files."""

from django.urls import path, re_path

from competition.datafiles.api import DataArchiveView, DataFileDetailView, DataFileListView, IdMapView
from competition.datafiles.views import (
    accept_data_finding,
    delete_file,
    download_data_archive,
    download_data_file,
    download_id_map,
    manage_data_files,
    show_data_files,
)

competition_pages = [
    path("data/", show_data_files, name="data"),
    path("data.zip", download_data_archive, name="data_archive"),
    path("data/<str:name>", download_data_file, name="data_file"),
]

manage_pages = [
    path("findings/accept/", accept_data_finding, name="accept_finding"),
    path("files/", manage_data_files, name="manage_files"),
    path("files/remove/", delete_file, name="remove_file"),
    path("files/ids.csv", download_id_map, name="id_map"),
]

competition_api = [
    path("files/", DataFileListView.as_view(), name="files"),
    # No trailing slash, so that `curl -O` keeps the file name. PostgreSQL rejects a NUL in a query.
    re_path(r"^files/(?P<name>[^/\x00]+)\Z", DataFileDetailView.as_view(), name="file"),
    path("data.zip", DataArchiveView.as_view(), name="data_archive"),
    path("ids.csv", IdMapView.as_view(), name="id_map"),
]
