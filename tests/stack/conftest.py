import pytest

from tests.stack.compose import load_compose_config
from tests.support.services import S3, Postgres


@pytest.fixture(scope="session")
def compose(tmp_path_factory):
    """The services of docker-compose.yml, as Compose itself reads them."""
    return load_compose_config(tmp_path_factory.mktemp("compose"), POSTGRES_PASSWORD="a password")["services"]


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("postgres"), "-c", "fsync=off") as server:
        yield server


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with S3(tmp_path_factory.mktemp("s3")) as server:
        yield server
