"""The benchmark: `python -m tests.benchmarks`. It needs Linux, and moves itself into a loopback-only network."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks import chart, everyday, limits, peers, released, scale, search, serving, stress, usage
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
    parts = ["peers", "everyday", "scale", *PARTS]
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--repos", type=Path, help="a folder of bare copies, OWNER/NAME.git; else they are generated")
    parser.add_argument(
        "--peers",
        nargs="*",
        choices=[*OTHER_INSTALLERS, "released"],
        default=list(OTHER_INSTALLERS),
        help=f"`released` is skillpm at {released.COMMIT}, which `everyday` and `scale` are then compared with too",
    )
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--chart", type=Path, help="write the comparison to this SVG file")
    return parser.parse_args()


def run_isolated(options):
    """Run this program again where nothing can be reached, since the peers phone home."""
    with tempfile.TemporaryDirectory() as folder:
        programs = Path(sys.executable).parent
        if "released" in options.peers:
            programs = released.install_both(Path(folder))
        env = os.environ | {"BENCHMARK_ISOLATED": "1", "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
        inner = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, "-m", __package__, *sys.argv[1:]]
        return subprocess.run(["unshare", "-rn", *inner], env=env).returncode


def run_part(part, lab, options):
    if part == "peers":
        results = peers.run(lab, options.repos, ["skillpm", *options.peers])
        if options.chart:
            options.chart.write_text(chart.draw(results))
    elif part == "everyday":
        everyday.run(lab, options.repos, "released" in options.peers)
    elif part == "scale":
        scale.many(lab, ["skillpm", "released"] if "released" in options.peers else ["skillpm"])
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
