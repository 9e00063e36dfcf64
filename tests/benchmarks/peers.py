"""The same six jobs, by skillpm and by each peer that is on PATH."""

import shutil
import sys

from tests.benchmarks import repos
from tests.benchmarks.lab import Failed, median, require, table
from tests.benchmarks.tools import TOOLS
from tests.support.builders import git, write

JOBS = (
    "One skill, large repository",
    "One skill, small repository",
    "Team restore, empty cache",
    "Team restore, second checkout",
    "Sync, nothing to do",
    "Update, nothing new",
)


def run(lab, folder, names):
    team = repos.serve(lab.server, folder)
    results = {name: _jobs(lab, name, team) for name in names if shutil.which(name)}
    rows = []
    for job in JOBS:
        costs = {name: jobs[job] for name, jobs in results.items()}
        cells = [f"{one.seconds:.2f} s, {one.received / 1e6:.2f} MB" if one else "failed" for one in costs.values()]
        ours = costs.pop("skillpm", None)
        best = min((one.seconds for one in costs.values() if one), default=None)
        rows.append([job, *cells, f"{best / ours.seconds:.1f}" if ours and best else ""])
    table(["Job", *results, "Times faster"], *rows)
    if absent := sorted(set(names) - set(results)):
        print(f"Not on PATH: {', '.join(absent)}\n")
    require(all(ours := list(results["skillpm"].values())), "skillpm failed a job")
    bare = lab.repeat(lab.machine(), f"{sys.executable} -c 'import typer'", 3).seconds
    print(f"skillpm's requests, job by job: {', '.join(f'{one.requests:.0f}' for one in ours)}.")
    print(f"Its largest process: {max(one.memory for one in ours) / 1e6:.0f} MB.")
    print(
        f"`import typer` takes {bare:.3f} s, and the idle sync {ours[4].seconds / bare:.1f} times that.\n", flush=True
    )
    return results


def _jobs(lab, name, team):
    tool, everything = TOOLS[name], [pick for picks in team.values() for pick in picks]
    costs = {job: [] for job in JOBS}

    def timed(job, machine, line, picks, folders, cwd=None):
        if None in costs[job]:
            return
        try:
            cost = lab.measure(machine, line, cwd=cwd)
            wrong = [one for folder in folders for one in repos.faults((cwd or machine.project) / folder, picks)]
            require(not wrong, f"{len(wrong)} files are missing or altered, such as {wrong[:3]}")
        except Failed as error:
            print(f"{name}: {job}: {error}", file=sys.stderr)
            cost = None
        costs[job].append(cost)

    def machine_with(files):
        (machine := lab.machine()).write(files or {})
        return machine

    try:
        first = machine_with(tool.start)
        for repo, picks in team.items():
            lab.measure(first, tool.add(repo, picks))
        committed = {file: (first.project / file).read_bytes() for file in tool.files}
    except Failed as error:
        print(f"{name}: setting up the team: {error}", file=sys.stderr)
        committed = None
    for _ in range(lab.runs):
        for job, repo in zip(JOBS, (repos.LARGE, repos.SMALL), strict=False):
            picks = team[repo][:1]
            timed(job, machine_with(tool.start), tool.add(repo, picks), picks, (".agents/skills", ".claude/skills"))
        if committed:
            machine = machine_with(committed)
            git(second := write(machine.root / "second", committed), "init", "-q")
            timed(JOBS[2], machine, tool.restore, everything, tool.restored)
            for job, line in zip(JOBS[3:], (tool.restore, tool.sync, tool.update), strict=True):
                timed(job, machine, line, everything, tool.restored, second)
    return {job: median(found) if found and all(found) else None for job, found in costs.items()}
