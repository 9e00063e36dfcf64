"""Five small jobs by skillpm and by aru, a native installer, on the two repositories that aru accepts."""

import shutil

from tests.benchmarks import peers, repos
from tests.benchmarks.lab import require, table, take_turns
from tests.benchmarks.tools import github_url

TARGETS = {peers.SMALL: 1.0, peers.COLD: 0.75, peers.SECOND: 0.25, peers.IDLE: 2, peers.UPDATE: 0.9}
"""The most that skillpm's time may be, over aru's."""


def run(lab, folder, releases):
    require(shutil.which("aru"), "aru is not on PATH; name it with --program aru=PATH")
    team = repos.serve(lab.server, folder, [repos.SMALL, "getsentry/skills"])
    jobs = [*TARGETS, peers.FIRST_IDLE]
    runners = [peers.Runner(lab, name, team, github_url, jobs) for name in ["skillpm", *releases, "aru"]]
    for number in range(lab.runs):
        take_turns([runner.jobs() for runner in runners], number)
    results = {runner.name: runner.medians() for runner in runners}
    require(all(all(costs.values()) for costs in results.values()), "a job failed")
    table(["Job", *results, "skillpm / aru", "Target"], *(_row(job, results) for job in jobs))


def _row(job, results):
    ratio = results["skillpm"][job].seconds / results["aru"][job].seconds
    verdict = f"{TARGETS[job]}, {'met' if ratio <= TARGETS[job] else 'missed'}" if job in TARGETS else ""
    cells = [f"{costs[job].seconds:.3f} s, {costs[job].memory / 1e6:.0f} MB" for costs in results.values()]
    return [job, *cells, f"{ratio:.2f}", verdict]
