"""Helpers that create the draft competition "draft" from a labelled table, and read it through the API."""

import numpy as np

from tests.support.classroom import make_file
from tests.support.tables import make_houses, make_passengers, to_csv

DRAFT_API_URL, DRAFT_MANAGE_URL = "/api/v1/competitions/draft/", "/c/draft/manage/"
DRAFT_FIELDS = {"course": "ml", "slug": "draft", "title": "Draft", "deadline": "2090-03-01T23:59:00Z"}
PASSENGERS_CSV = to_csv(make_passengers())


def create_draft(api, table=PASSENGERS_CSV, target="Survived", metric="accuracy", **fields):
    body = {**DRAFT_FIELDS, "table": make_file(table), "target": target, "metric": metric, **fields}
    response = api.post("/api/v1/competitions/", body)
    assert response.status_code == 201, response.text
    return response.json()


def create_houses_with_derived_columns(api):
    houses = make_houses()
    create_draft(
        api, to_csv(houses.assign(Thousands=houses.Price / 1000, Log=np.log(houses.Price))), "Price", "rmse"
    )


def add_file(api, content, name, **fields):
    return api.post(f"{DRAFT_API_URL}files/", {"file": make_file(content, name), **fields})


def download_file(api, name):
    return api.get(f"{DRAFT_API_URL}files/{name}").getvalue()


def list_errors(api):
    findings = api.get(f"{DRAFT_API_URL}findings/").json()["results"]
    return [(finding["code"], finding["subject"]) for finding in findings if finding["level"] == "error"]
