"""The routes of reports and marks."""

from django.urls import include, path

from grading.marking import api, views

_api_patterns = [
    path("items/<slug:key>/marks/", api.MarkListView.as_view(), name="marks"),
    path("items/<slug:key>/marks/<int:owner_id>/", api.MarkDetailView.as_view(), name="mark"),
    path("items/<slug:key>/reports/", api.ReportListView.as_view(), name="reports"),
    path("reports/<int:report_id>/file/", api.ReportFileView.as_view(), name="report_file"),
    path(
        "reports/<int:report_id>/delete-file/", api.DeleteReportFileView.as_view(), name="delete_report_file"
    ),
]

_manage_patterns = [
    path("", views.show_marking_sheet, name="marking"),
    path("<slug:key>/<int:owner_id>/", views.edit_mark, name="mark"),
    path("<slug:key>/import/", views.upload_marks, name="import_marks"),
    path("<slug:key>/files/", views.download_all_reports, name="all_reports"),
    path("reports/<int:report_id>/delete-file/", views.confirm_file_deletion, name="delete_report_file"),
]

_student_patterns = [
    path("hand-in/<slug:key>/", views.upload_report, name="submit_report"),
    path("files/<int:report_id>/", views.download_report, name="report_file"),
]

api_urlpatterns = [path("competitions/<slug:slug>/", include(_api_patterns))]
urlpatterns = [
    path("c/<slug:slug>/manage/marking/", include(_manage_patterns)),
    path("c/<slug:slug>/grade/", include(_student_patterns)),
]
