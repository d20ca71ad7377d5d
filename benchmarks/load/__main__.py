"""Throughput, latency and memory of a real server under load. It needs wrk.

python -m benchmarks.load [SCENARIO ...] [--only default|full-stack] [--seconds N]
"""

import argparse
import os
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.load.report import FULL_STACK_MODE, MODES, SCENARIOS, LoadReport
from heldout.environment import set_up_django
from tests.support.services import Postgres, Redis
from tests.support.site import Site
lazy from benchmarks.load.population import populate_course
lazy from benchmarks.load.scenarios import LoadScenarios


def run_mode(mode: str, scenario_names: list[str], seconds: int) -> None:
    """Start a site in `mode`, with the services that it needs, populate it and run the named scenarios."""
    print(f"\n{mode}", flush=True)
    with ExitStack() as stack:
        directory = Path(stack.enter_context(TemporaryDirectory()))
        settings, services = {}, []
        if mode == FULL_STACK_MODE:
            postgres, redis = services = [stack.enter_context(kind(directory)) for kind in (Postgres, Redis)]
            settings = {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url}
        site = stack.enter_context(Site(directory, **settings))
        os.environ.update(site.environment)
        set_up_django()
        course = populate_course("class", team_count=500, submission_count=10_000)
        scenarios = LoadScenarios(site, [server.process.pid for server in (site, *services)], course, seconds)
        report = LoadReport(scenarios, mode)
        report.print_memory("memory, idle")
        replace(scenarios, seconds=2).measure_leaderboard_api()  # Warms up the web processes.
        for name in scenario_names:
            SCENARIOS[name](report)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", choices=SCENARIOS, help="by default, all of them")
    parser.add_argument("--only", choices=MODES)
    parser.add_argument("--seconds", type=int, default=8, help="the duration of each throughput measurement")
    options = parser.parse_args()
    if options.only:
        run_mode(options.only, options.scenarios or list(SCENARIOS), options.seconds)
        return
    # Each mode needs its own process, because Django can be set up only once.
    for mode in MODES:
        subprocess.run([sys.executable, "-m", __package__, f"--only={mode}", *sys.argv[1:]], check=True)


if __name__ == "__main__":
    main()
