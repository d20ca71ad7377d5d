"""The app's URLs, collected from the `urls.py` of each domain package.

A domain defines any of the lists that `_include_patterns` is called with below. Each list's paths are
relative to the prefix under which it is included.
"""

from importlib import import_module

from django.urls import URLPattern, URLResolver, include, path, re_path

from competition.common.api.reference import reject_unknown_route

# Django tries patterns in order, so the domains with the most requests come first.
DOMAINS = [
    "leaderboard",
    "submissions",
    "lifecycle",
    "teams",
    "datafiles",
    "accounts",
    "analytics",
    "baselines",
    "common",
    "corrections",
    "courses",
    "exports",
    "invitations",
    "notifications",
    "privacy",
    "rosters",
]


def _include_patterns(prefix: str, list_name: str) -> URLResolver:
    """Include every domain's list named `list_name` under `prefix`."""
    modules = [import_module(f"competition.{domain}.urls") for domain in DOMAINS]
    return path(
        prefix, include([pattern for module in modules for pattern in getattr(module, list_name, [])])
    )


urlpatterns = [
    _include_patterns("c/<slug:slug>/manage/", "manage_pages"),
    _include_patterns("c/<slug:slug>/", "competition_pages"),
    # Before the course pages, so that `courses/new/` is not read as a course's slug.
    _include_patterns("", "site_pages"),
    _include_patterns("courses/<slug:course>/", "course_pages"),
]

api_urlpatterns: list[URLPattern | URLResolver] = [
    _include_patterns("competitions/<slug:slug>/", "competition_api"),
    _include_patterns("courses/<slug:course>/", "course_api"),
    _include_patterns("", "site_api"),
    # Matches every other path except Kaggle's, whose first segment contains a dot.
    re_path(r"^(?![^/]+\.[^/]+/)(?P<route>[\s\S]*)\Z", reject_unknown_route, name="no_such_route"),
]
