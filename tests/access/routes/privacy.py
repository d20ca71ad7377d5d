"""The routes of `competition.privacy`."""

from tests.access.request_data import make_reason_builder
from tests.access.route_spec import INSTRUCTOR, RouteSpec


def close_competition(scenario):
    scenario.classroom.close_competition()


ROUTES = [
    RouteSpec("erase_person", INSTRUCTOR),
    RouteSpec("erase_course", INSTRUCTOR),
    *(
        RouteSpec(f"{namespace}erase_person", INSTRUCTOR, "post", data=make_reason_builder())
        for namespace in ("", "api:")
    ),
    *(
        RouteSpec(
            f"{namespace}erase_course",
            INSTRUCTOR,
            "post",
            close_competition,
            make_reason_builder(confirmation="ml"),
        )
        for namespace in ("", "api:")
    ),
]
