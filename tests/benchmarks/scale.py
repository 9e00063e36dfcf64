"""Time and memory as skills and downloads grow."""

import random
import shutil
from collections import defaultdict
from itertools import pairwise

from tests.benchmarks.lab import median, require, table, take_turns
from tests.support.builders import skill, zip_of


def _skills(number):
    files = {}
    for index in range(number):
        more = {f"references/{part}.md": f"Part {part} of {index}.\n" * 100 for part in range(4)}
        files |= skill(f"skill-{index}", body=f"Step {index}.\n" * 300, files=more)
    return files


def many(lab, programs):
    """Five files a skill, for two agents. The largest source has 20,000 files."""
    sizes = [_measure_size(lab, programs, number) for number in (40, 400, 4000)]
    heading = ["Job", "40 skills", "400", "4,000"]
    rows, ratios = [], []
    for job in sizes[0]["skillpm"]:
        ours = [size["skillpm"][job] for size in sizes]
        worst_step = max(larger.seconds / smaller.seconds for smaller, larger in pairwise(ours))
        rows.append([job, *(cost.cell for cost in ours), f"{worst_step:.1f}"])
        if "released" in programs:
            ratios.append([job, *(_against_release(size, job) for size in sizes)])
    table([*heading, "Worst step"], *rows)
    if ratios:
        table(["skillpm / released", *heading[1:]], *ratios)


def _against_release(size, job):
    ours, theirs = size["skillpm"][job].seconds, size["released"][job].seconds
    return f"{ours:.2f} / {theirs:.2f} s = {ours / theirs:.2f}"


def _measure_size(lab, programs, number):
    """For each program, the median cost of each job."""
    source = f"acme/skills-{number}"
    lab.server.repo(source, _skills(number)).git("repack", "-adq")
    costs = {program: defaultdict(list) for program in programs}
    for run in range(lab.runs):
        take_turns([_jobs(lab, program, source, number, costs[program]) for program in programs], run)
    return {program: {job: median(found) for job, found in jobs.items()} for program, jobs in costs.items()}


def _jobs(lab, program, source, number, costs):
    """Do each job once, and pause after each."""

    def measure(job, machine, line):
        costs[job].append(lab.measure(machine, f"{program} {line}"))

    machine = lab.machine()
    yield measure("Install all", machine, f"install {source} -s '*'")
    machine.write(dict.fromkeys([".agents", ".claude", ".skillpm"]))
    yield measure("Restore from the cache", machine, "sync")
    yield measure("Sync, nothing to do", machine, "sync")
    yield measure("Verify", machine, "verify")
    yield measure("List", machine, "list")
    yield measure("Update, nothing new", machine, "update")
    yield measure("Remove one", machine, "remove skill-1")
    require(len(machine.installed()) == number - 1, "skills are missing")
    shutil.rmtree(machine.root)
    yield measure("Install one, empty cache", lab.machine(), f"install {source} -s skill-1")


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
