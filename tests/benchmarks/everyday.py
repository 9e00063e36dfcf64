"""Jobs that no peer has, each beside the job that it should stay close to."""

import json
import shutil
import subprocess

from tests.benchmarks import repos
from tests.benchmarks.lab import median, require, table
from tests.benchmarks.tools import TOOLS

MEMBERS = 20


def run(lab, folder, releases):
    team = repos.serve(lab.server, folder)
    machine = lab.machine()
    for repo, picks in team.items():
        lab.measure(machine, TOOLS["skillpm"].add(repo, picks))
    rows = [_monorepo(lab, machine, team), _doctor(lab, machine)]
    if releases:
        rows.append(_validate(lab, releases[-1]))
    table(["Job", "Time", "Beside", "Time", "Ratio"], *rows)


def _side_by_side(lab, first, second):
    """Each is a label, a machine and a command. Real skills have findings, so it may exit with 1."""
    costs = ([], [])
    for _ in range(lab.runs):
        for found, (_, machine, line) in zip(costs, (first, second), strict=True):
            found.append(lab.measure(machine, line, codes=(0, 1)))
    one, other = map(median, costs)
    require(one.requests == other.requests == 0, f"{first[0]} made a request")
    return [first[0], f"{one.seconds:.2f} s", second[0], f"{other.seconds:.2f} s", f"{one.seconds / other.seconds:.2f}"]


def _monorepo(lab, one_project, team):
    """The team's 40 skills at the root, and two of them in each member."""
    machine = lab.machine()
    for file in ("skillpm.toml", "skillpm.lock"):
        shutil.copy(one_project.project / file, machine.project)
    lab.measure(machine, "skillpm sync")
    picks = [(repo, pick) for repo, picks in team.items() for pick in picks]
    for number in range(MEMBERS):
        member = machine.project / "packages" / f"member-{number}"
        member.mkdir(parents=True)
        lab.measure(machine, "skillpm init", cwd=member)
        (repo, first), (_, second) = picks[2 * number : 2 * number + 2]
        lab.measure(machine, f"skillpm install {repo} -s {first.name} {second.name}", cwd=member)
    label = f"`sync` of {MEMBERS} members, nothing to do"
    return _side_by_side(lab, (label, machine, "skillpm sync"), ("one project", one_project, "skillpm sync"))


def _doctor(lab, machine):
    doctor = ("`doctor` on the team's skills", machine, "skillpm doctor")
    return _side_by_side(lab, doctor, ("`verify`", machine, "skillpm verify"))


def _validate(lab, release):
    """Every skill of every repository that is served."""
    machine = lab.machine()
    for number, repository in enumerate(sorted(lab.server.root.glob("github.com/*/*.git"))):
        subprocess.run(["git", "clone", "-q", repository, machine.project / str(number)], check=True)
    paths = " ".join(sorted(path.name for path in machine.project.glob("[0-9]*")))
    summary = lab.measure(machine, f"skillpm validate {paths} --json", codes=(0, 1)).text
    label = f"`validate` on {json.loads(summary)['skills']:,} skills"
    ours = (label, machine, f"skillpm validate {paths}")
    return _side_by_side(lab, ours, (release, machine, f"{release} validate {paths}"))
