"""Settings that depend on the deployment: reverse proxies, HTTPS and Redis over TLS."""

import subprocess

import pytest
from celery import Celery
from django.test import Client
from kombu.exceptions import OperationalError

from tests.support.services import Redis, find_executable

HTTPS_VARIABLES = {"HELDOUT_PUBLIC_URL": "https://heldout.example.edu"}


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("variables", "forwarded_for", "expected_status"),
    [
        (HTTPS_VARIABLES, "192.0.2.2", 200),
        (HTTPS_VARIABLES, "192.0.2.2, 192.0.2.1", 429),
        ({"HELDOUT_PROXY_COUNT": "1"}, "192.0.2.2", 200),
        ({}, "192.0.2.2", 429),
    ],
    ids=["other client", "prefix sent by same client", "proxy without TLS", "no proxy"],
)
def test_rate_limit_counts_by_client_address(
    settings, load_settings, variables, forwarded_for, expected_status
):
    def post_signup(addresses):
        return Client().post("/accounts/signup/", headers={"X-Forwarded-For": addresses}).status_code

    load_settings("security", ["ALLAUTH_TRUSTED_PROXY_COUNT"], **variables)
    settings.ACCOUNT_RATE_LIMITS = {"signup": "1/h/ip"}
    assert (post_signup("192.0.2.1"), post_signup(forwarded_for)) == (200, expected_status)


@pytest.mark.django_db
def test_hsts_excludes_subdomains(settings, load_settings):
    for name, value in load_settings("security", [], **HTTPS_VARIABLES).items():
        if name.startswith("SECURE_HSTS"):
            setattr(settings, name, value)
    assert Client().get("/accounts/login/", secure=True)["Strict-Transport-Security"] == "max-age=31536000"


class TlsRedis(Redis):
    """A Redis server with a self-signed certificate that is valid only for 127.0.0.1."""

    def __init__(self, directory):
        super().__init__(directory)
        self.certificate, self.key = directory / "certificate.pem", directory / "key.pem"
        options = ["req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=redis"]
        options += ["-addext", "subjectAltName=IP:127.0.0.1"]
        files = ["-out", self.certificate, "-keyout", self.key]
        subprocess.run([find_executable("openssl"), *options, *files], check=True, capture_output=True)
        self.url = f"rediss://127.0.0.1:{self.port}/0?ssl_ca_certs={self.certificate}"

    def build_command(self):
        ports = ["--port", "0", "--tls-port", str(self.port)]
        files = ["--tls-cert-file", self.certificate, "--tls-key-file", self.key]
        return [*super().build_command(), *ports, "--tls-auth-clients", "no", *files]


def test_celery_verifies_certificate_and_host_of_rediss_url(tmp_path, load_settings):
    def connect_to_broker(url):
        app = Celery(set_as_current=False)
        app.config_from_object(load_settings("workers", [], REDIS_URL=url), namespace="CELERY")
        with app.connection() as connection:
            connection.ensure_connection(max_retries=0)

    with TlsRedis(tmp_path) as server:
        connect_to_broker(server.url)
        for url in (server.url.partition("?")[0], server.url.replace("127.0.0.1", "localhost")):
            with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
                connect_to_broker(url)
