"""Redirecting the `kaggle` and `kagglehub` packages, which have no server setting, to a Heldout server."""

import os
from importlib.util import find_spec
from urllib.parse import quote

from platformdirs import user_cache_path

from heldout.client.client import Client
from heldout.client.credentials import get_config_directory
from heldout.client.exceptions import ClientError

# With any of these set, the packages assume that they run in a Kaggle notebook and use its credentials.
NOTEBOOK_VARIABLES = ("KAGGLE_KERNEL_RUN_TYPE", "KAGGLE_DATA_PROXY_URL", "KAGGLE_API_V1_TOKEN")


def redirect(client: Client | None = None) -> None:
    """Send this process's later `kaggle` and `kagglehub` requests to the server of `client`, with its token.

    Call it before `import kaggle`, which authenticates on import. Raise ClientError if the packages are not
    installed or the server rejects the token.
    """
    if find_spec("kagglesdk") is None:
        raise ClientError("no_kaggle", "Install Kaggle's client first: pip install kaggle six")
    client = client or Client()
    # Check the token here, because the error of Kaggle's client would refer to kaggle.com.
    client.me()
    credentials = client.connection.credentials
    for name in (*NOTEBOOK_VARIABLES, "KAGGLE_USERNAME", "KAGGLE_KEY"):
        os.environ.pop(name, None)
    os.environ.update(
        KAGGLE_API_ENVIRONMENT="LOCALHOST",
        KAGGLE_API_TOKEN=credentials.token,
        KAGGLE_CONFIG_DIR=str(get_config_directory() / "kaggle"),
        # kagglehub caches by slug alone, so each server needs its own cache directory.
        KAGGLEHUB_CACHE=str(user_cache_path("heldout", appauthor=False) / quote(credentials.url, safe="")),
        DISABLE_COLAB_CACHE="true",
    )
    from kagglesdk import kaggle_env

    # Override every endpoint, so that no option can send the token to another host.
    kaggle_env._env_to_endpoint.update(dict.fromkeys(kaggle_env.KaggleEnv, credentials.url))
