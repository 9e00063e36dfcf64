"""Time and memory as skills and downloads grow."""

import random
import shutil
from itertools import pairwise

from tests.benchmarks.lab import median, require, table, take_turns
from tests.support.builders import skill, zip_of

SIZES = (40, 400, 4000)
JOBS = {
    "install": "Install all",
    "restore": "Restore from the cache",
    "sync": "Sync, the first with nothing to do",
    "verify": "Verify",
    "list": "List",
    "update": "Update, nothing new",
    "remove": "Remove one",
    "one": "Install one, empty cache",
}


def _skills(number):
    files = {}
    for index in range(number):
        more = {f"references/{part}.md": f"Part {part} of {index}.\n" * 100 for part in range(4)}
        files |= skill(f"skill-{index}", body=f"Step {index}.\n" * 300, files=more)
    return files


def many(lab, programs, chosen=None):
    """Five files a skill, for two agents. The largest source has 20,000 files. `chosen` are JOB:SKILLS, or else all."""
    sizes = {}
    for size in SIZES:
        jobs = [job for job in JOBS if not chosen or f"{job}:{size}" in chosen]
        if jobs:
            sizes[size] = _measure_size(lab, programs, size, jobs)
    if not chosen:
        table(["Job", "40 skills", "400", "4,000", "Worst step"], *(_growth(sizes, job) for job in JOBS))
    if chosen or len(programs) > 1:
        rows = [_comparison(size, costs, job) for size, costs in sizes.items() for job in costs["skillpm"]]
        table(["Job", "Skills", *programs, *(f"skillpm / {release}" for release in programs[1:])], *rows)


def _growth(sizes, job):
    ours = [costs["skillpm"][job] for costs in sizes.values()]
    worst_step = max(larger.seconds / smaller.seconds for smaller, larger in pairwise(ours))
    return [JOBS[job], *(cost.cell for cost in ours), f"{worst_step:.1f}"]


def _comparison(size, costs, job):
    ours, *others = (jobs[job] for jobs in costs.values())
    ratios = [f"{ours.seconds / other.seconds:.2f}, memory {ours.memory / other.memory:.2f}" for other in others]
    return [JOBS[job], size, *(cost.cell for cost in (ours, *others)), *ratios]


def _measure_size(lab, programs, number, jobs):
    """For each program, the median cost of each job."""
    source = f"acme/skills-{number}"
    lab.server.repo(source, _skills(number)).git("repack", "-adq")
    costs = {program: {job: [] for job in jobs} for program in programs}
    only_reads = set(jobs) <= {"verify", "list"}
    for run in range(1 if only_reads else lab.runs):
        turns = [_jobs(lab, name, source, number, costs[name], lab.runs if only_reads else 1) for name in programs]
        take_turns(turns, run)
    return {program: {job: median(found) for job, found in jobs.items()} for program, jobs in costs.items()}


def _jobs(lab, program, source, number, costs, times):
    """Do each job that `costs` has, so many times, and pause after each."""

    def measure(job, machine, line):
        for _ in range(times if job in costs else 0):
            costs[job].append(lab.measure(machine, f"{program} {line}"))
            yield

    machine = lab.machine()
    install = f"install {source} -s '*'"
    if "install" not in costs:
        lab.measure(machine, f"{program} {install}")
    yield from measure("install", machine, install)
    if "restore" in costs:
        machine.write(dict.fromkeys([".agents", ".claude", ".skillpm"]))
    yield from measure("restore", machine, "sync")
    yield from measure("sync", machine, "sync")
    yield from measure("verify", machine, "verify")
    yield from measure("list", machine, "list")
    yield from measure("update", machine, "update")
    yield from measure("remove", machine, "remove skill-1")
    require(len(machine.installed()) == number - ("remove" in costs), "skills are missing")
    shutil.rmtree(machine.root)
    yield from measure("one", lab.machine(), f"install {source} -s skill-1")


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
