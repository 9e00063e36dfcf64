"""The same jobs, by skillpm and by each peer that is on PATH."""

import shutil
import sys

from tests.benchmarks import repos
from tests.benchmarks.lab import Failed, median, require, table, take_turns
from tests.benchmarks.released import COMMITS
from tests.benchmarks.tools import OTHER_INSTALLERS, TOOLS, git_url, shorthand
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
PLUGIN = "A whole plugin"
FIRST_IDLE = "Sync, the first after a restore"
"""It has nothing to do either, but no earlier one has left it a record."""
_BOTH_FOLDERS = (".agents/skills", ".claude/skills")
_LONG = 10
"""A job that takes more seconds than this is timed only once."""


def run(lab, folder, names):
    team = repos.serve(lab.server, folder)
    runners = []
    for name in filter(shutil.which, names):
        ways = (shorthand, git_url) if name in OTHER_INSTALLERS else (shorthand,)
        runners += [Runner(lab, name, team, address, [*JOBS, FIRST_IDLE, PLUGIN]) for address in ways]
    for number in range(lab.runs):
        take_turns([runner.jobs() for runner in runners], number)
    results = _better_ways(runners)
    _print_table(results)
    _print_ways(runners)
    absent = sorted(set(names) - set(results))
    if absent:
        print(f"Not on PATH: {', '.join(absent)}\n")
    require(all(results["skillpm"].values()), "skillpm failed a job")
    _print_details(lab, results["skillpm"])


def _better_ways(runners):
    """For each tool and job, the cost of its quicker way to name a repository. None if it failed both ways."""
    results = {}
    for runner in runners:
        best = results.setdefault(runner.name, {})
        for job, cost in runner.medians().items():
            costs = filter(None, [cost, best.get(job)])
            best[job] = min(costs, key=lambda one: one.seconds, default=None)
    return results


def _print_ways(runners):
    columns = {"Job": [*JOBS, PLUGIN]}
    for runner in runners:
        if runner.name in OTHER_INSTALLERS:
            costs = runner.medians()
            columns[f"{runner.name}, {runner.address.__name__}"] = [_cell(costs, job) for job in columns["Job"]]
    if len(columns) > 1:
        table(list(columns), *zip(*columns.values(), strict=True))


def _print_table(results):
    jobs = [*JOBS, PLUGIN]
    columns = {"Job": jobs}
    for name, costs in results.items():
        columns[name] = [_cell(costs, job) for job in jobs]
    ours = results["skillpm"]
    others = [costs for name, costs in results.items() if name in OTHER_INSTALLERS]
    if others:
        columns["Times faster"] = [_times_faster(ours[job], [costs.get(job) for costs in others]) for job in jobs]
    for release in filter(results.get, COMMITS):
        columns[f"skillpm / {release}"] = [_ratio(ours[job], results[release].get(job)) for job in jobs]
    table(list(columns), *zip(*columns.values(), strict=True))


def _cell(costs, job):
    if job not in costs:
        return ""
    cost = costs[job]
    return f"{cost.seconds:.2f} s, {cost.received / 1e6:.2f} MB" if cost else "failed"


def _times_faster(ours, others):
    times = [cost.seconds for cost in others if cost]
    return f"{min(times) / ours.seconds:.1f}" if ours and times else ""


def _ratio(ours, theirs):
    return f"{ours.seconds / theirs.seconds:.2f}" if ours and theirs else ""


def _print_details(lab, costs):
    bare = lab.repeat(lab.machine(), f"{sys.executable} -c 'import typer'", 3).seconds
    idle = costs[IDLE].seconds
    print(f"skillpm's requests, job by job: {', '.join(f'{costs[job].requests:.0f}' for job in [*JOBS, PLUGIN])}.")
    print(f"Its largest process: {max(cost.memory for cost in costs.values()) / 1e6:.0f} MB.")
    print(f"`import typer` takes {bare:.3f} s, and the idle sync {idle / bare:.1f} times that.\n", flush=True)


class Runner:
    """One tool's runs. A job that failed once has None among its costs, and is not tried again."""

    def __init__(self, lab, name, team, address, jobs):
        self.lab, self.name, self.team, self.address = lab, name, team, address
        self.tool = TOOLS[name]
        self.costs = {job: [] for job in jobs if job != PLUGIN or self.tool.add_plugin}
        self.committed = self._set_up_team()

    def jobs(self):
        """Do each job once, and pause after each."""
        for job, repo in ((LARGE, repos.LARGE), (SMALL, repos.SMALL)):
            if job in self.costs:
                picks = self.team[repo][:1]
                self._time_in_new_project(job, self.tool.add(self.address(repo), picks), picks, _BOTH_FOLDERS)
            yield
        if PLUGIN in self.costs:
            line = self.tool.add_plugin(self.address(repos.SMALL))
            self._time_in_new_project(PLUGIN, line, self.team[repos.SMALL], [".agents/skills"])
        yield
        if self.committed and not self._is_settled(COLD):
            yield from self._team_jobs()

    def _team_jobs(self):
        tool = self.tool
        everything = [pick for picks in self.team.values() for pick in picks]
        machine = self._machine(self.committed)
        second = write(machine.root / "second", self.committed)
        git(second, "init", "-q")
        for job, line, project in (
            (COLD, tool.restore, machine.project),
            (SECOND, tool.restore, second),
            (FIRST_IDLE, tool.sync, second),
            (IDLE, tool.sync, second),
            (UPDATE, tool.update, second),
        ):
            self._time(job, machine, line, project, everything, tool.restored)
            yield

    def _time_in_new_project(self, job, line, picks, folders):
        if not self._is_settled(job):
            machine = self._machine(self.tool.start)
            self._time(job, machine, line, machine.project, picks, folders)

    def _is_settled(self, job):
        return any(cost is None or cost.seconds > _LONG for cost in self.costs[job])

    def medians(self):
        return {job: median(found) if found and all(found) else None for job, found in self.costs.items()}

    def _set_up_team(self):
        """The files that a team commits, or None if the tool cannot make them."""
        machine = self._machine(self.tool.start)
        direct = f"http://127.0.0.1:{self.lab.server.port}"  # this is not timed, so it need not wait for the link
        machine.env |= {"https_proxy": direct, "HTTPS_PROXY": direct}
        try:
            for repo, picks in self.team.items():
                self.lab.measure(machine, self.tool.add(self.address(repo), picks))
        except Failed as error:
            print(f"{self.name}: setting up the team: {error}", file=sys.stderr)
            return None
        return {file: (machine.project / file).read_bytes() for file in self.tool.files}

    def _machine(self, files):
        machine = self.lab.machine()
        machine.write(files or {})
        return machine

    def _time(self, job, machine, line, project, picks, folders):
        if job not in self.costs or None in self.costs[job]:
            return
        try:
            cost = self.lab.measure(machine, line, cwd=project)
            wrong = [path for folder in folders for path in repos.faults(project / folder, picks)]
            require(not wrong, f"{len(wrong)} files are missing or altered, such as {wrong[:3]}")
        except Failed as error:
            print(f"{self.name}: {job}: {error}", file=sys.stderr)
            cost = None
        self.costs[job].append(cost)
