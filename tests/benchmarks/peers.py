"""The same six jobs, by skillpm and by each peer that is on PATH."""

import shutil
import sys

from tests.benchmarks import repos
from tests.benchmarks.lab import Failed, median, require, table, take_turns
from tests.benchmarks.tools import OTHER_INSTALLERS, TOOLS
from tests.support.builders import git, write

JOBS = (
    "One skill, large repository",
    "One skill, small repository",
    "Team restore, empty cache",
    "Team restore, second checkout",
    "Sync, nothing to do",
    "Update, nothing new",
)
LARGE, SMALL, COLD, SECOND, IDLE, UPDATE = JOBS


def run(lab, folder, names):
    team = repos.serve(lab.server, folder)
    runners = [Runner(lab, name, team) for name in names if shutil.which(name)]
    for number in range(lab.runs):
        take_turns([runner.jobs() for runner in runners], number)
    results = {runner.name: runner.medians() for runner in runners}
    _print_table(results)
    absent = sorted(set(names) - set(results))
    if absent:
        print(f"Not on PATH: {', '.join(absent)}\n")
    require(all(results["skillpm"].values()), "skillpm failed a job")
    _print_details(lab, results["skillpm"])
    return results


def _print_table(results):
    columns = {"Job": JOBS}
    for name, costs in results.items():
        columns[name] = [_cell(costs[job]) for job in JOBS]
    ours = results["skillpm"]
    others = [costs for name, costs in results.items() if name in OTHER_INSTALLERS]
    if others:
        columns["Times faster"] = [_times_faster(ours[job], [costs[job] for costs in others]) for job in JOBS]
    if "released" in results:
        columns["skillpm / released"] = [_ratio(ours[job], results["released"][job]) for job in JOBS]
    table(list(columns), *zip(*columns.values(), strict=True))


def _cell(cost):
    return f"{cost.seconds:.2f} s, {cost.received / 1e6:.2f} MB" if cost else "failed"


def _times_faster(ours, others):
    times = [cost.seconds for cost in others if cost]
    return f"{min(times) / ours.seconds:.1f}" if ours and times else ""


def _ratio(ours, theirs):
    return f"{ours.seconds / theirs.seconds:.2f}" if ours and theirs else ""


def _print_details(lab, costs):
    bare = lab.repeat(lab.machine(), f"{sys.executable} -c 'import typer'", 3).seconds
    idle = costs[IDLE].seconds
    print(f"skillpm's requests, job by job: {', '.join(f'{cost.requests:.0f}' for cost in costs.values())}.")
    print(f"Its largest process: {max(cost.memory for cost in costs.values()) / 1e6:.0f} MB.")
    print(f"`import typer` takes {bare:.3f} s, and the idle sync {idle / bare:.1f} times that.\n", flush=True)


class Runner:
    """One tool's runs. A job that failed once has None among its costs, and is not tried again."""

    def __init__(self, lab, name, team):
        self.lab, self.name, self.team = lab, name, team
        self.tool = TOOLS[name]
        self.costs = {job: [] for job in JOBS}
        self.committed = self._set_up_team()

    def jobs(self):
        """Do each job once, and pause after each."""
        tool = self.tool
        for job, repo in ((LARGE, repos.LARGE), (SMALL, repos.SMALL)):
            picks = self.team[repo][:1]
            machine = self._machine(tool.start)
            folders = [machine.project / ".agents/skills", machine.project / ".claude/skills"]
            self._time(job, machine, tool.add(repo, picks), machine.project, picks, folders)
            yield
        if not self.committed:
            return
        everything = [pick for picks in self.team.values() for pick in picks]
        machine = self._machine(self.committed)
        second = write(machine.root / "second", self.committed)
        git(second, "init", "-q")
        for job, line, project in (
            (COLD, tool.restore, machine.project),
            (SECOND, tool.restore, second),
            (IDLE, tool.sync, second),
            (UPDATE, tool.update, second),
        ):
            self._time(job, machine, line, project, everything, [project / folder for folder in tool.restored])
            yield

    def medians(self):
        return {job: median(found) if found and all(found) else None for job, found in self.costs.items()}

    def _set_up_team(self):
        """The files that a team commits, or None if the tool cannot make them."""
        machine = self._machine(self.tool.start)
        try:
            for repo, picks in self.team.items():
                self.lab.measure(machine, self.tool.add(repo, picks))
        except Failed as error:
            print(f"{self.name}: setting up the team: {error}", file=sys.stderr)
            return None
        return {file: (machine.project / file).read_bytes() for file in self.tool.files}

    def _machine(self, files):
        machine = self.lab.machine()
        machine.write(files or {})
        return machine

    def _time(self, job, machine, line, project, picks, folders):
        if None in self.costs[job]:
            return
        try:
            cost = self.lab.measure(machine, line, cwd=project)
            wrong = [path for folder in folders for path in repos.faults(folder, picks)]
            require(not wrong, f"{len(wrong)} files are missing or altered, such as {wrong[:3]}")
        except Failed as error:
            print(f"{self.name}: {job}: {error}", file=sys.stderr)
            cost = None
        self.costs[job].append(cost)
