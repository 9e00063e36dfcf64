"""The benchmark: `python -m tests.benchmarks`. It needs Linux, and moves itself into a loopback-only network."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from tests.benchmarks import chart, limits, peers, scale, search, stress
from tests.benchmarks.lab import Failed, Lab
from tests.benchmarks.tools import TOOLS

PARTS = {
    "scale": scale.many,
    "downloads": scale.downloads,
    "limits": limits.limits,
    "search": search.search,
    "kills": stress.kills,
    "crowd": stress.crowd,
}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=["peers", *PARTS], default=["peers", *PARTS])
    parser.add_argument("--repos", type=Path, help="a folder of bare copies, OWNER/NAME.git; else they are generated")
    parser.add_argument("--peers", nargs="*", choices=list(TOOLS)[1:], default=list(TOOLS)[1:])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--chart", type=Path, help="write the comparison to this SVG file")
    options = parser.parse_args()
    # The peers phone home.
    if "BENCHMARK_ISOLATED" not in os.environ:
        inner = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, "-m", __package__, *sys.argv[1:]]
        os.execvpe("unshare", ["unshare", "-rn", *inner], os.environ | {"BENCHMARK_ISOLATED": "1"})
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for part in options.only:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            lab = Lab(Path(folder), options.runs)
            if part != "peers":
                PARTS[part](lab)
                continue
            results = peers.run(lab, options.repos, ["skillpm", *options.peers])
            if options.chart:
                options.chart.write_text(chart.draw(results))


try:
    main()
except Failed as error:
    sys.exit(f"failed: {error}")
