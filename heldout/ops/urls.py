"""The routes for health checks, metrics and the operator's status page."""

from django.urls import path

from heldout.ops import views

urlpatterns = [
    path("healthz", views.show_health, name="healthz"),
    path("metrics", views.show_metrics, name="metrics"),
    path("site/status/", views.show_site_status, name="site_status"),
    path("site/mail/retry/", views.requeue_failed_emails, name="retry_mail"),
]
