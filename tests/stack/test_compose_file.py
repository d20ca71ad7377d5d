import re

from tests.stack.compose import ROOT, run_compose_config


def test_compose_requires_postgres_password(tmp_path):
    result = run_compose_config(tmp_path)
    assert result.returncode != 0
    assert "Set POSTGRES_PASSWORD in .env" in result.stderr


def test_compose_publishes_only_web_port_on_loopback(compose):
    published = {name: service["ports"] for name, service in compose.items() if "ports" in service}
    assert list(published) == ["web"]
    assert all("127.0.0.1" in str(port) for port in published["web"])


def test_compose_services_have_health_check_and_restart_policy(compose):
    assert set(compose) == {"web", "worker", "database", "redis"}
    assert all(
        service["healthcheck"]["test"] and service["restart"] == "unless-stopped"
        for service in compose.values()
    )


def test_compose_keeps_state_on_volumes_and_runs_without_root(compose):
    assert compose["database"]["volumes"]
    assert compose["web"]["volumes"] == compose["worker"]["volumes"] != []
    assert re.findall(r"^USER (\w+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE) == ["heldout"]
