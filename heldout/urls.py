"""The root URL configuration."""

from django.urls import include, path

from competition import urls as competition_urls
from grading import urls as grading_urls
from heldout.client_wheel import WHEEL_NAME, download_client_wheel

handler500 = "heldout.ops.error_handlers.handle_server_error"

api_urlpatterns = [
    path("", include(grading_urls.api_urlpatterns)),
    path("", include(competition_urls.api_urlpatterns)),
]

urlpatterns = [
    path("api/v1/", include((api_urlpatterns, "api"))),
    path("api/v1/", include("competition.kaggle.urls")),
    path("", include("competition.urls")),
    path("", include("grading.urls")),
    path("", include("heldout.ops.urls")),
    path(WHEEL_NAME, download_client_wheel, name="client_wheel"),
]
