"""The routes of `competition.corrections`."""

from competition.baselines.services import create_threshold_baseline
from competition.corrections.services import propose_correction
from competition.scoring.answer_keys import ScoringOptions
from tests.access.request_data import make_reason_builder
from tests.access.route_spec import INSTRUCTOR, RouteSpec
from tests.support.classroom import ANSWER_KEY_CSV, make_file


def propose_metric(scenario):
    solution = propose_correction(scenario.classroom.get_viewer(), None, ScoringOptions("f1_macro"))
    return {"solution_id": solution.pk}


def build_correction_data(scenario):
    return {"solution": make_file(ANSWER_KEY_CSV), "metric": "accuracy", "reason": "A wrong label"}


def propose_metric_with_threshold(scenario):
    create_threshold_baseline(scenario.classroom.get_viewer(), "Threshold", 0.5)
    return propose_metric(scenario)


def build_thresholds_data(scenario):
    return {f"threshold_{baseline.pk}": 0.4 for baseline in scenario.classroom.competition.baselines.all()}


ROUTES = [
    RouteSpec("manage_solution", INSTRUCTOR),
    RouteSpec("manage_solution", INSTRUCTOR, "post", data=build_correction_data),
    RouteSpec("solution_version", INSTRUCTOR, prepare=propose_metric),
    RouteSpec("solution_version", INSTRUCTOR, "post", propose_metric, make_reason_builder()),
    RouteSpec("discard_solution", INSTRUCTOR, "post", propose_metric),
    RouteSpec("solution_file", INSTRUCTOR, prepare=propose_metric),
    RouteSpec(
        "solution_thresholds", INSTRUCTOR, "post", propose_metric_with_threshold, build_thresholds_data
    ),
    RouteSpec("api:solution", INSTRUCTOR),
    RouteSpec("api:solution", INSTRUCTOR, "put", data=build_correction_data),
    RouteSpec("api:solution_versions", INSTRUCTOR),
    RouteSpec("api:solution_version", INSTRUCTOR, prepare=propose_metric),
    RouteSpec("api:solution_version", INSTRUCTOR, "delete", propose_metric),
    RouteSpec("api:switch_solution", INSTRUCTOR, "post", propose_metric, make_reason_builder()),
    RouteSpec("api:solution_file", INSTRUCTOR, prepare=propose_metric),
]
