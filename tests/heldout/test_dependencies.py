"""The version ranges in pyproject.toml, as far as they can be checked without a package index."""

import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
EXTRAS = [line for name, lines in PROJECT["optional-dependencies"].items() if name != "dev" for line in lines]
SPECIFIERS = {
    requirement.name: requirement.specifier
    for requirement in map(Requirement, [*PROJECT["dependencies"], *EXTRAS])
}
# Each library whose undocumented internals are used, and where.
INTERNALS_USED_IN = {
    "Django": "competition/common/compiled_queries.py",
    "celery": "heldout/server/workers.py",
    "django-allauth": "heldout/apps.py",
    "drf-spectacular": "grading/saved_schemes/openapi.py",
    "kagglesdk": "heldout/client/kaggle.py",
    "waitress": "heldout/server/channel.py",
}


def get_bound(name, operator):
    return next((Version(clause.version) for clause in SPECIFIERS[name] if clause.operator == operator), None)


def test_every_requirement_has_floor():
    assert [name for name in SPECIFIERS if get_bound(name, ">=") is None] == []


@pytest.mark.parametrize(("name", "path"), INTERNALS_USED_IN.items())
def test_library_with_used_internals_is_held_to_tested_minor_version(name, path):
    installed = Version(version(name))
    assert get_bound(name, ">=").release[:2] == (installed.major, installed.minor), path
    assert get_bound(name, "<") == Version(f"{installed.major}.{installed.minor + 1}"), path
