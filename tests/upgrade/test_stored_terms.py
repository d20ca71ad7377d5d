"""Each release's stored term, bundles and OpenAPI document, against the present code."""

import json

import pytest

from competition.models import Competition
from tests.support.classroom import create_api_client, make_file
from tests.support.training_data import train_all_in_process
from tests.upgrade.commands import run_heldout, run_python, unpack_data_directory
from tests.upgrade.term_fixture import TERMS

pytestmark = pytest.mark.parametrize("term", sorted(TERMS.iterdir()), ids=lambda term: term.name)

# Sentences that are generated for each response, and may be reworded. A released grade's notes are stored.
GENERATED_FIELDS = {"wording", "format_help", "findings", "fingerprint"}


def list_differences(recorded, actual, path=""):
    """Return the paths of values in `recorded` that `actual` lacks or changes. It may have more fields."""
    if isinstance(recorded, dict) and isinstance(actual, dict):
        keys = recorded.keys() - GENERATED_FIELDS
        pairs = [(key, recorded[key], actual.get(key, "(missing)")) for key in sorted(keys)]
    elif isinstance(recorded, list) and isinstance(actual, list) and len(recorded) == len(actual):
        pairs = zip(range(len(recorded)), recorded, actual, strict=True)
    else:
        return [] if recorded == actual else [f"{path}: {recorded!r} became {actual!r}"]
    return [
        difference for key, old, new in pairs for difference in list_differences(old, new, f"{path} {key}")
    ]


def assert_same_responses(term, directory, **settings):
    recording = term / "responses.json"
    result = run_python(directory, "-m", "tests.upgrade.term_fixture", "replay", recording, **settings)
    assert result.returncode == 0, result.stderr
    assert list_differences(json.loads(recording.read_text()), json.loads(result.stdout)) == []


def test_data_directory_gives_recorded_responses(term, tmp_path):
    unpack_data_directory(term, tmp_path)
    assert_same_responses(term, tmp_path)


def test_backup_gives_recorded_responses_on_postgresql(term, postgres, tmp_path):
    url = postgres.create_database(f"term_{term.name}")
    result = run_heldout(tmp_path, "restore", term / "backup.zip", DATABASE_URL=url)
    assert (result.returncode, result.stderr) == (0, "")
    assert_same_responses(term, tmp_path, DATABASE_URL=url)


@pytest.mark.parametrize("slug", ["pets", "signals"])
def test_bundle_import_restores_files_baselines_and_scheme(term, classroom, slug):
    recorded = json.loads((term / "responses.json").read_text())["instructor"]["responses"]
    api = create_api_client(classroom.instructor)
    bundle = make_file((term / f"bundle-{slug}.zip").read_bytes())
    response = api.post("/api/v1/courses/ml/bundles/", {"file": bundle, "slug": "copy"}, format="multipart")
    assert response.status_code == 201, response.data
    train_all_in_process()

    def list_baselines(page):
        return [(row["name"], row["required"], row["public_score"]) for row in page["results"]]

    imported = api.get("/api/v1/competitions/copy/baselines/").json()
    assert list_baselines(imported) == list_baselines(recorded[f"competitions/{slug}/baselines/"])
    assert Competition.objects.get(slug="copy").files.filter(name="train.csv").exists()
    if scheme := recorded.get(f"competitions/{slug}/scheme/"):
        assert list_differences(scheme, api.get("/api/v1/competitions/copy/scheme/").json()) == []


def describe_interface(schema):
    """Return what a client may use of an OpenAPI document, and the request fields that it must send."""
    available, required = set(), set()
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            names = [operation["operationId"], *operation["tags"], *operation["responses"]]
            names += [parameter["name"] for parameter in operation.get("parameters", [])]
            available |= {(f"{method} {path}", name) for name in names}
    requests = json.dumps(
        [operation.get("requestBody") for item in schema["paths"].values() for operation in item.values()]
    )
    for name, component in schema["components"]["schemas"].items():
        fields = component.get("properties", {})
        available |= {(name, f"{field}: {definition.get('type')}") for field, definition in fields.items()}
        available |= {(name, value) for value in component.get("enum", [])}
        if f'/{name}"' in requests:
            required |= {(name, field) for field in component.get("required", [])}
    return available, required


def test_openapi_document_keeps_operations_and_fields(term, client, db):
    released_schema = json.loads((term / "openapi.json").read_text())
    released, released_required = describe_interface(released_schema)
    available, required = describe_interface(client.get("/api/v1/schema/?format=json").json())
    assert sorted(released - available) == []
    released_components = released_schema["components"]["schemas"]
    assert sorted(pair for pair in required - released_required if pair[0] in released_components) == []
