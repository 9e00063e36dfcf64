"""The benchmark: `python -m tests.benchmarks`. It needs Linux, and moves itself into a loopback-only network."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks import (
    catalogue,
    everyday,
    limits,
    peers,
    race,
    released,
    scale,
    search,
    serving,
    stress,
    usage,
)
from tests.benchmarks.lab import Failed, Lab
from tests.benchmarks.tools import OTHER_INSTALLERS

PARTS = {
    "downloads": scale.downloads,
    "limits": limits.limits,
    "search": search.search,
    "mcp": serving.serving,
    "usage": usage.usage,
    "kills": stress.kills,
    "crowd": stress.crowd,
}


def parse_options():
    parts = ["peers", "race", "everyday", "scale", "catalogue", *PARTS]
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--repos", type=Path, help="a folder of bare copies, OWNER/NAME.git; else they are generated")
    parser.add_argument(
        "--peers",
        nargs="*",
        choices=[*OTHER_INSTALLERS, *released.COMMITS],
        default=list(OTHER_INSTALLERS),
        help="an earlier skillpm that is named here is compared in `race`, `everyday`, `scale` and `catalogue` too",
    )
    parser.add_argument(
        "--program",
        nargs="+",
        default=[],
        metavar="NAME=PATH",
        help="use this program as skillpm, as aru or as a peer, and do not install it",
    )
    parser.add_argument(
        "--scale-jobs",
        nargs="+",
        choices=[f"{job}:{size}" for job in scale.JOBS for size in scale.SIZES],
        metavar="JOB:SKILLS",
        help=f"run only these in `scale`, such as verify:4000. The jobs are {', '.join(scale.JOBS)}",
    )
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    options.releases = [name for name in options.peers if name in released.COMMITS]
    return options


def run_isolated(options):
    """Run this program again where nothing can be reached, since the peers phone home."""
    with tempfile.TemporaryDirectory() as folder:
        ready = dict(program.split("=", 1) for program in options.program)
        programs = released.gather(Path(folder), options.releases, ready)
        path = os.pathsep.join([str(programs), str(Path(sys.executable).parent), os.environ["PATH"]])
        env = os.environ | {"BENCHMARK_ISOLATED": "1", "PATH": path}
        inner = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, "-m", __package__, *sys.argv[1:]]
        return subprocess.run(["unshare", "-rn", *inner], env=env).returncode


def run_part(part, lab, options):
    if part == "peers":
        peers.run(lab, options.repos, ["skillpm", *options.peers])
    elif part == "race":
        race.run(lab, options.repos, options.releases)
    elif part == "everyday":
        everyday.run(lab, options.repos, options.releases)
    elif part == "scale":
        scale.many(lab, ["skillpm", *options.releases], options.scale_jobs)
    elif part == "catalogue":
        catalogue.build(lab, options.repos, ["skillpm", *options.releases])
    else:
        PARTS[part](lab)


def main():
    options = parse_options()
    if "BENCHMARK_ISOLATED" not in os.environ:
        sys.exit(run_isolated(options))
    for part in options.only:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            run_part(part, Lab(Path(folder), options.runs), options)


try:
    main()
except Failed as error:
    sys.exit(f"failed: {error}")
