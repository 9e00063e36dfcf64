"""`index build` of a large repository's skills, from a checkout into an empty folder."""

import os
import shutil

from tests.benchmarks import repos
from tests.benchmarks.lab import median, table


def build(lab, folder, programs):
    machine = lab.machine()
    machine.git("clone", "-q", str(repos.bare_copy(lab.server, folder, repos.WORDY)), "source")
    costs = {program: [] for program in programs}
    for _ in range(lab.runs):
        for program in programs:
            costs[program].append(lab.measure(machine, f"{program} index build ./source/skills -o site -q"))
            shutil.rmtree(machine.project / "site")
    title = f"index build of {repos.WORDY}, on {len(os.sched_getaffinity(0))} cores"
    table([title, *programs], ["Time, and the largest process", *(median(each).cell for each in costs.values())])
