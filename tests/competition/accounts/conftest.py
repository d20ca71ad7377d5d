"""Fixtures that evaluate settings modules and run an OpenID Connect provider."""

import os
import runpy
from importlib.util import find_spec
from unittest.mock import patch

import pytest
from oidc_provider_mock import run_server_in_thread


@pytest.fixture
def load_settings(settings):
    """Return a function that evaluates a settings module under `variables`, and applies its `names`."""

    def load_module(module, names, **variables):
        with patch.dict(os.environ, variables):
            values = runpy.run_path(find_spec(f"heldout.settings.{module}").origin)
        for name in names:
            setattr(settings, name, values[name])
        return values

    return load_module


@pytest.fixture(scope="session")
def issuer():
    """The URL of an OpenID Connect provider on loopback."""
    # The provider is built on Authlib, which serves plain HTTP only with this variable.
    with patch.dict(os.environ, AUTHLIB_INSECURE_TRANSPORT="1"), run_server_in_thread() as server:
        yield f"http://localhost:{server.server_port}"


@pytest.fixture
def configure_sso(db, issuer, load_settings):
    """Enable single sign-on through the environment variables. Call the fixture to override them."""

    def configure_provider(**variables):
        defaults = {
            "HELDOUT_OIDC_ISSUER": issuer,
            "HELDOUT_OIDC_CLIENT_ID": "heldout",
            "HELDOUT_OIDC_CLIENT_SECRET": "secret",
            "HELDOUT_OIDC_NAME": "Campus",
        }
        load_settings("accounts", ["SOCIALACCOUNT_PROVIDERS", "OIDC_TRUST_EMAIL"], **defaults | variables)

    configure_provider()
    return configure_provider
