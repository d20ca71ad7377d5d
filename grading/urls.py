"""The routes of all grading packages: `api_urlpatterns` for /api/v1/, and `urlpatterns` for the pages."""

from grading.exports import urls as exports_urls
from grading.extensions import urls as extensions_urls
from grading.gradebook import urls as gradebook_urls
from grading.marking import urls as marking_urls
from grading.own_grade import urls as own_grade_urls
from grading.saved_schemes import urls as saved_schemes_urls
from grading.totals import urls as totals_urls

_URL_MODULES = (
    exports_urls,
    extensions_urls,
    gradebook_urls,
    marking_urls,
    own_grade_urls,
    saved_schemes_urls,
    totals_urls,
)

api_urlpatterns = [pattern for module in _URL_MODULES for pattern in module.api_urlpatterns]
urlpatterns = [pattern for module in _URL_MODULES for pattern in module.urlpatterns]
