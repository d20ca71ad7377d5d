"""A competition from creation to release, through the API of a live server."""

from tests.support.api_journey import load_robot_terrain_task, make_digits_task, run_api_journey


def test_api_journey_on_digits(site):
    run_api_journey(site, make_digits_task())


def test_api_journey_on_robot_terrain(site, real_data):
    run_api_journey(site, load_robot_terrain_task(real_data))
