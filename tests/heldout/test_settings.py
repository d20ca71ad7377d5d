"""The settings, as real processes load them."""

import re

import requests

from tests.support.site import Site
from tests.upgrade.commands import ROOT, run_heldout, run_python

TLS_SETTINGS = {"HELDOUT_PUBLIC_URL": "https://heldout.example.edu"}


def test_deployment_checks_pass_behind_tls(tmp_path):
    result = run_python(tmp_path, "manage.py", "check", "--deploy", "--fail-level=WARNING", **TLS_SETTINGS)
    assert result.returncode == 0, result.stderr


def test_web_process_starts_without_heavy_libraries(tmp_path):
    program = "import sys, heldout.wsgi, heldout.urls; print(*sys.modules)"
    loaded_modules = set(run_python(tmp_path, "-c", program).stdout.split())
    assert loaded_modules & {"numpy", "pandas", "scipy", "sklearn", "torch"} == {"numpy"}


def test_tls_redirect_exempts_health_check_and_kaggle_routes(tmp_path):
    with Site(tmp_path, "--web-only", HELDOUT_WEB_PROCESSES="1", **TLS_SETTINGS) as site:

        def send_get(path, **headers):
            return requests.get(site.url + path, headers=headers, allow_redirects=False)

        proxied_response = send_get(
            "/accounts/login/", **{"Host": "heldout.example.edu", "X-Forwarded-Proto": "https"}
        )
        assert (proxied_response.status_code, "Secure" in proxied_response.headers["Set-Cookie"]) == (
            200,
            True,
        )
        assert "Strict-Transport-Security" in proxied_response.headers
        assert send_get("/api/v1/competitions/").status_code == 301
        assert send_get("/api/v1/competitions.CompetitionApiService/ListCompetitions").status_code == 401
        assert send_get("/healthz").status_code == 200
        assert send_get("/healthz", Host="other.example.edu").status_code == 400


def test_invalid_integer_variable_is_named_in_error(tmp_path):
    result = run_heldout(tmp_path, "worker", HELDOUT_SCORING_MEMORY_MB="2GB")
    assert result.stderr == "HELDOUT_SCORING_MEMORY_MB must be a positive integer, not “2GB”.\n"


def test_operators_guide_lists_exactly_the_variables_in_use():
    def find_variables(*paths):
        return {name for path in paths for name in re.findall(r"HELDOUT_\w+", path.read_text())}

    used_variables = find_variables(*ROOT.glob("heldout/settings/*.py"), ROOT / "heldout/environment.py")
    assert find_variables(ROOT / "docs/operators.md") == used_variables
    assert find_variables(ROOT / ".env.example", ROOT / "docker-compose.yml") <= used_variables
