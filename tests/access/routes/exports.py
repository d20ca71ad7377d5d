"""The routes of `competition.exports`."""

from competition.exports.bundles import export_bundle
from tests.access.route_spec import INSTRUCTOR, STAFF, RouteSpec
from tests.support.classroom import make_file


def build_bundle_data(scenario):
    return {"file": make_file(b"".join(export_bundle(scenario.classroom.get_viewer())), "pets.zip")}


def build_clone_data(scenario):
    return {"course": "ml", "title": "Pets again", "deadline": "2040-03-01T23:59:00+02:00"}


EXPORT_ROUTE_NAMES = ("export_leaderboard", "export_submissions", "export_submission_files")


ROUTES = [
    RouteSpec("manage_export", STAFF),
    RouteSpec("manage_export", INSTRUCTOR, "post", data=build_clone_data),
    *(RouteSpec(f"{namespace}{name}", STAFF) for name in EXPORT_ROUTE_NAMES for namespace in ("", "api:")),
    *(RouteSpec(f"{namespace}export_bundle", INSTRUCTOR) for namespace in ("", "api:")),
    RouteSpec("import_bundle", INSTRUCTOR),
    *(
        RouteSpec(f"{namespace}import_bundle", INSTRUCTOR, "post", data=build_bundle_data)
        for namespace in ("", "api:")
    ),
    RouteSpec("api:clone", INSTRUCTOR, "post", data=build_clone_data),
]
