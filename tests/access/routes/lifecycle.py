"""The routes of `competition.lifecycle`."""

from django.core.files.base import ContentFile

from competition.lifecycle.labelled_tables import SplitOptions, create_competition_from_table
from competition.scoring.answer_keys import ScoringOptions
from tests.access.route_spec import COURSE_MEMBERS, INSTRUCTOR, SIGNED_IN, STAFF, RouteSpec
from tests.support.classroom import make_predictions

LABELLED_TABLE_CSV = "Weight,Height,Label\n" + "".join(
    f"{row},{row * 7 % 31},{'cat' if row % 2 else 'dog'}\n" for row in range(30)
)


def create_table_draft(scenario):
    classroom = scenario.classroom
    if not classroom.course.competitions.filter(slug="table").exists():
        settings = {"title": "Table", "deadline": classroom.competition.deadline}
        table, split_options = ContentFile(LABELLED_TABLE_CSV.encode()), SplitOptions("Label")
        create_competition_from_table(
            classroom.staff, "table", settings, table, split_options, ScoringOptions("accuracy")
        )
    return {"slug": "table"}


def build_finding_data(scenario):
    return {"code": "telling_column", "subject": "Weight"}


def build_column_data(scenario):
    return {"name": "Height"}


def build_split_data(scenario):
    return {"test_percent": 50, "public_percent": 30}


ROUTES = [
    RouteSpec("competition", COURSE_MEMBERS),
    RouteSpec("rules", COURSE_MEMBERS),
    RouteSpec("accept_rules", COURSE_MEMBERS, "post"),
    RouteSpec("new_competition", INSTRUCTOR),
    RouteSpec("table_columns", INSTRUCTOR, "post"),
    RouteSpec("manage", STAFF),
    RouteSpec("findings", STAFF),
    RouteSpec("publish", INSTRUCTOR, "post"),
    RouteSpec("release", INSTRUCTOR, "post"),
    RouteSpec("delete_draft", INSTRUCTOR, "post"),
    RouteSpec("student_view", STAFF, "post"),
    RouteSpec("manage_settings", INSTRUCTOR),
    RouteSpec("drop_column", INSTRUCTOR, "post", prepare=create_table_draft, data=build_column_data),
    RouteSpec("manage_split", INSTRUCTOR, prepare=create_table_draft),
    RouteSpec("manage_split", INSTRUCTOR, "post", prepare=create_table_draft, data=build_split_data),
    RouteSpec("withdraw", INSTRUCTOR, "post"),
    RouteSpec("api:metrics", SIGNED_IN),
    RouteSpec("api:table_columns", INSTRUCTOR, "post", data=lambda scenario: {"table": make_predictions()}),
    RouteSpec("api:competitions", SIGNED_IN),
    RouteSpec(
        "api:competitions",
        INSTRUCTOR,
        "post",
        data=lambda scenario: {"course": scenario.classroom.course.slug},
    ),
    RouteSpec("api:competition", COURSE_MEMBERS),
    RouteSpec("api:competition", INSTRUCTOR, "patch", data=lambda scenario: {"daily_limit": 9}),
    RouteSpec("api:competition", INSTRUCTOR, "delete"),
    RouteSpec("api:publish", INSTRUCTOR, "post"),
    RouteSpec("api:release", INSTRUCTOR, "post"),
    RouteSpec("api:findings", STAFF),
    RouteSpec("api:accept_rules", COURSE_MEMBERS, "post"),
    RouteSpec("api:accept_finding", INSTRUCTOR, "post", data=build_finding_data),
    RouteSpec("api:drop_column", INSTRUCTOR, "post", prepare=create_table_draft, data=build_column_data),
    RouteSpec("api:split", INSTRUCTOR, prepare=create_table_draft),
    RouteSpec(
        "api:split", INSTRUCTOR, "post", prepare=create_table_draft, data=lambda scenario: {"test_share": 0.5}
    ),
    RouteSpec("api:withdraw", INSTRUCTOR, "post"),
]
