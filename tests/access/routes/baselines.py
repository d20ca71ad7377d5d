"""The routes of `competition.baselines`."""

from competition.baselines.training.services import create_model_baselines
from competition.datafiles.services import add_data_file
from tests.access.route_spec import COURSE_MEMBERS, INSTRUCTOR, STAFF, RouteSpec
from tests.support.classroom import make_file


def build_threshold_data(scenario):
    return {"name": "Hard", "threshold": 0.9}


def add_test_data_file(scenario):
    add_data_file(scenario.classroom.get_viewer(), make_file("Id,Weight\n0,4\n1,20\n", "test.csv"))


def start_training(scenario):
    add_test_data_file(scenario)
    return {"baseline_id": create_model_baselines(scenario.classroom.get_viewer(), ["knn"])[0].pk}


ROUTES = [
    RouteSpec("manage_baselines", STAFF),
    RouteSpec("manage_baselines", INSTRUCTOR, "post", data=build_threshold_data),
    RouteSpec("train_baselines", INSTRUCTOR),
    RouteSpec("train_baselines", INSTRUCTOR, "post"),
    RouteSpec("manage_baseline", STAFF),
    RouteSpec("manage_baseline", INSTRUCTOR, "post", data=lambda scenario: {"name": "Easy"}),
    RouteSpec("retrain_baseline", INSTRUCTOR, "post", start_training),
    RouteSpec("cancel_baseline", INSTRUCTOR, "post", start_training),
    RouteSpec("remove_baseline", INSTRUCTOR, "post"),
    RouteSpec("starter", COURSE_MEMBERS, prepare=add_test_data_file),
    RouteSpec("starter_script", COURSE_MEMBERS, prepare=add_test_data_file),
    RouteSpec("api:baselines", COURSE_MEMBERS),
    RouteSpec("api:baselines", INSTRUCTOR, "post", data=build_threshold_data),
    RouteSpec("api:baseline", COURSE_MEMBERS),
    RouteSpec("api:baseline", STAFF, prepare=start_training),
    RouteSpec("api:baseline", INSTRUCTOR, "patch", data=lambda scenario: {"required": True}),
    RouteSpec("api:baseline", INSTRUCTOR, "delete"),
    RouteSpec("api:retrain_baseline", INSTRUCTOR, "post", start_training),
    RouteSpec("api:cancel_baseline", INSTRUCTOR, "post", start_training),
    RouteSpec("api:training_data", INSTRUCTOR),
    RouteSpec("api:starter", COURSE_MEMBERS, prepare=add_test_data_file),
]
