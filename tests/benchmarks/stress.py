"""Real SIGKILLs at random moments, and many processes at once."""

import random
import shutil
import signal
import time
import tomllib

from tests.benchmarks.lab import require
from tests.support.builders import read, skill

_NAMES = [f"s{index}" for index in range(16)]


def _version(body):
    files = {}
    for name in _NAMES:
        files |= skill(name, body=body, files={f"{body}/{index}.md": name * 1000 for index in range(8)})
    return files


def _copies(machine):
    return {path: read(path) for path in machine.project.glob(".*/skills/*/")}


def kills(lab, number=200):
    """Each kill lands in a running `update`, `install`, `remove` or `undo`. A coin toss aims it at the last steps."""
    repo, machine, noise = lab.server.repo("acme/kills", _version("one")), lab.machine(), random.Random(0)
    machine.env["https_proxy"] = f"http://127.0.0.1:{lab.server.port}"  # so that few kills fall in a mere wait
    machine.spawn(f"install acme/kills -s {' '.join(_NAMES[:8])}")
    repo.commit({"skills": None} | _version("two"))
    shutil.copytree(machine.root, saved := lab.root / "saved")

    def start(line):
        shutil.rmtree(machine.root, ignore_errors=True)
        shutil.copytree(saved, machine.root, dirs_exist_ok=True)
        return machine.start(line), time.monotonic()

    lines = ["update", f"install acme/kills -s {' '.join(_NAMES[8:])}", f"remove {' '.join(_NAMES[:6])}", "undo"]
    old, ends = _copies(machine), {}
    for line in lines:
        process, began = start(line)
        process.communicate()
        ends[line] = time.monotonic() - began, _copies(machine), machine.snapshot()
    landed = midway = 0
    while landed < number:
        seconds, new, finished = ends[line := lines[landed % len(lines)]]
        process, _ = start(line)
        if noise.random() < 0.5:
            time.sleep(noise.uniform(0.3, 1) * seconds)  # the first part is the interpreter's start
        else:
            while process.poll() is None and not machine.is_pending():
                time.sleep(0.0005)
            time.sleep(noise.uniform(0, 0.02))
        process.kill()
        process.communicate()
        if process.returncode != -signal.SIGKILL:
            continue
        landed += 1
        now, pending = _copies(machine), machine.is_pending()
        midway += pending
        for path in {*old, *new, *now}:
            require(now.get(path) in (old.get(path), new.get(path)), f"{path} is half a skill after `{line}`")
        for file in machine.project.glob("skillpm.*"):
            tomllib.loads(file.read_text())
        machine.spawn(line if not pending and now == old else "sync", None if line == "undo" else 0)
        require(machine.snapshot() == finished, f"the run after a killed `{line}` did not finish the job")
    print(
        f"{landed} kills, {midway} of them amid the writes: every skill whole, and every next run finished the job.\n"
    )


def crowd(lab):
    lab.server.repo("acme/crowd", _version("one"))
    for _ in range(lab.runs):
        one, other = lab.machine(), lab.machine()
        for folder in (projects := [other.root / name for name in _NAMES]):
            folder.mkdir()
        for machine, folders in ((one, [one.project] * len(_NAMES)), (other, projects)):
            jobs = [
                machine.start(f"install acme/crowd -s {name}", cwd) for name, cwd in zip(_NAMES, folders, strict=True)
            ]
            for job in jobs:
                require(job.communicate() and job.returncode == 0, f"an install exited {job.returncode}")
            for folder in set(folders):
                machine.spawn("verify", cwd=folder)
        require(set(one.pins) == set(one.manifest["skills"]) == set(one.installed()) == set(_NAMES), "one was lost")
    print(f"{lab.runs} rounds of {len(_NAMES)} installs at once, on one project and then on one cache: none lost.\n")
