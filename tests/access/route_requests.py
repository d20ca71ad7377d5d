"""The specifications of all routes, and requests to them as a given user."""

import pkgutil
from importlib import import_module

from django.test import Client
from django.urls import reverse
from rest_framework.test import APIClient

from tests.access import routes
from tests.support.classroom import create_api_client, create_web_client
from tests.support.routes import SERVED_ROUTES

ROUTES = [
    route
    for module in pkgutil.iter_modules(routes.__path__)
    for route in import_module(f"{routes.__name__}.{module.name}").ROUTES
]


def request_route(scenario, route, user, **parameter_overrides):
    """Prepare `route`, request it as `user` (None is anonymous), and return the response and its body."""
    url = get_route_url(
        route, {**scenario.url_parameters, **(route.prepare(scenario) or {}), **parameter_overrides}
    )
    response = send_request(create_route_client(route, user), route, url, route.data(scenario))
    return response, response.getvalue()


def get_route_url(route, parameters):
    return reverse(route.name, kwargs={name: parameters[name] for name in SERVED_ROUTES[route.name][1]})


def create_route_client(route, user):
    if SERVED_ROUTES[route.name][0]:
        return create_api_client(user) if user else APIClient()
    return create_web_client(user) if user else Client()


def send_request(client, route, url, data, **options):
    if isinstance(client, APIClient) and route.method != "get":
        options["format"] = "multipart" if any(hasattr(value, "read") for value in data.values()) else "json"
    return getattr(client, route.method)(url, data, **options)
