"""Time and memory as skills and downloads grow."""

import random
import shutil
from itertools import pairwise

from tests.benchmarks.lab import median, require, table
from tests.support.builders import skill, zip_of


def _skills(number):
    files = {}
    for index in range(number):
        more = {f"references/{part}.md": f"Part {part} of {index}.\n" * 100 for part in range(4)}
        files |= skill(f"skill-{index}", body=f"Step {index}.\n" * 300, files=more)
    return files


def many(lab):
    """Five files a skill, for two agents. The largest source has 20,000 files."""
    columns = []
    for number in (40, 400, 4000):
        lab.server.repo(source := f"acme/skills-{number}", _skills(number)).git("repack", "-adq")
        lines = {
            "Install all": f"install {source} -s '*'",
            "Restore from the cache": "sync",
            "Sync, nothing to do": "sync",
            "Verify": "verify",
            "List": "list",
            "Update, nothing new": "update",
            "Remove one": "remove skill-1",
            "Install one, empty cache": f"install {source} -s skill-1",
        }
        costs = {job: [] for job in lines}
        for _ in range(lab.runs):
            machine = lab.machine()
            for job, line in lines.items():
                if job.startswith("Restore"):
                    machine.write(dict.fromkeys([".agents", ".claude", ".skillpm"]))
                if job.startswith("Install one"):
                    require(len(machine.installed()) == number - 1, "skills are missing")
                    shutil.rmtree(machine.root)
                    machine = lab.machine()
                costs[job].append(lab.measure(machine, f"skillpm {line}"))
        columns.append({job: median(found) for job, found in costs.items()})
    rows = [
        [
            job,
            *(one[job].cell for one in columns),
            f"{max(b[job].seconds / a[job].seconds for a, b in pairwise(columns)):.1f}",
        ]
        for job in columns[0]
    ]
    table(["Job", "40 skills", "400", "4,000", "Worst step"], *rows)


def downloads(lab):
    rows = []
    for megabytes in (1, 90):
        files = skill(name := f"big-{megabytes}", "", files={"data.bin": random.Random(0).randbytes(megabytes * 10**6)})
        lab.server.repo(f"acme/{name}", files).git("repack", "-adq")
        costs = []
        for source in (lab.server.put(f"https://example.com/{name}.zip", zip_of(files)), f"acme/{name}"):
            machine = lab.machine()
            machine.env["https_proxy"] = f"http://127.0.0.1:{lab.server.port}"  # only memory matters here
            costs.append(lab.measure(machine, f"skillpm install {source}"))
        rows.append([f"{megabytes} MB", *(f"{one.memory / 1e6:.0f} MB" for one in costs)])
    table(["Download", "Peak memory, ZIP", "Peak memory, git"], *rows)
