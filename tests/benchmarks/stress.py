"""Real SIGKILLs at random moments, and many processes at once. Both have skills, plugins and a member."""

import random
import shutil
import signal
import time
import tomllib
from typing import NamedTuple

from tests.benchmarks.lab import require
from tests.support.builders import read, skill
from tests.support.plugins import catalogue, full_plugin

_NAMES = [f"s{index}" for index in range(16)]
_PLUGINS = ["kit0", "kit1"]
_MEMBER = "web"
_LINES = [
    "update -y",
    f"install acme/skills -s {' '.join(_NAMES[8:])}",
    f"remove {' '.join(_NAMES[:6])} kit0",
    "undo",
    "install acme/market --plugin kit1 -y",
]


class _Ending(NamedTuple):
    """Of a command that was left to finish."""

    seconds: float
    copies: dict
    project: dict


def _skills(body):
    files = {}
    for name in _NAMES:
        files |= skill(name, body=body, files={f"{body}/{index}.md": name * 1000 for index in range(8)})
    return files


def _plugins(body):
    files = catalogue(*_PLUGINS)
    for name in _PLUGINS:
        files |= full_plugin(name, files=skill(f"{name}-a", body=body) | skill(f"{name}-b", body=body))
    return files


def _add_member(machine):
    machine.git("init", "-q")
    machine.spawn("init")
    member = machine.project / _MEMBER
    member.mkdir()
    machine.spawn("init", cwd=member)
    return member


def _copies(machine):
    folders = [*machine.project.glob(".*/skills/*/"), *machine.project.glob(f"{_MEMBER}/.*/skills/*/")]
    return {path: read(path) for path in folders}


def _is_pending(machine):
    """It is asked while skillpm runs, so it must not walk the skills' folders, which come and go."""
    folders = [machine.project, machine.project / _MEMBER]
    return any(any(folder.glob(".skillpm/journal*.json")) for folder in folders)


def _project_to_kill_in(lab):
    """Upstream has moved on since it was installed."""
    skills = lab.server.repo("acme/skills", _skills("one"))
    market = lab.server.repo("acme/market", _plugins("one"))
    machine = lab.machine()
    machine.env["https_proxy"] = f"http://127.0.0.1:{lab.server.port}"  # so that few kills fall in a mere wait
    member = _add_member(machine)
    machine.spawn(f"install acme/skills -s {' '.join(_NAMES[12:])}", cwd=member)
    machine.spawn("install acme/market --plugin kit0 -y")
    machine.spawn(f"install acme/skills -s {' '.join(_NAMES[:8])}")
    skills.commit({"skills": None} | _skills("two"))
    market.commit(_plugins("two"))
    return machine


def kills(lab, number=200):
    """Each kill lands in a running `update`, `install`, `remove` or `undo`."""
    machine = _project_to_kill_in(lab)
    noise = random.Random(0)
    saved = lab.root / "saved"
    shutil.copytree(machine.root, saved)

    def start(line):
        shutil.rmtree(machine.root, ignore_errors=True)
        shutil.copytree(saved, machine.root, dirs_exist_ok=True)
        return machine.start(line)

    old = _copies(machine)
    endings = {}
    for line in _LINES:
        process = start(line)
        began = time.monotonic()
        process.communicate()
        endings[line] = _Ending(time.monotonic() - began, _copies(machine), machine.snapshot())
        require(process.returncode == 0 and endings[line].copies != old, f"`{line}` changed nothing")

    landed = midway = 0
    while landed < number:
        line = _LINES[landed % len(_LINES)]
        if _kill(machine, start(line), endings[line].seconds, noise):
            landed += 1
            midway += _is_pending(machine)
            _check_after_kill(machine, line, old, endings[line])
    print(f"{landed} kills, {midway} of them amid the writes: every copy whole, and every next run finished the job.\n")


def _kill(machine, process, seconds, noise):
    """Whether it was still running. A coin toss aims the kill at the writes."""
    if noise.random() < 0.5:
        time.sleep(noise.uniform(0.3, 1) * seconds)  # the first part is the interpreter's start
    else:
        while process.poll() is None and not _is_pending(machine):
            time.sleep(0.0005)
        time.sleep(noise.uniform(0, 0.02))
    process.kill()
    process.communicate()
    return process.returncode == -signal.SIGKILL


def _check_after_kill(machine, line, old, ending):
    now = _copies(machine)
    for path in {*old, *ending.copies, *now}:
        require(now.get(path) in (old.get(path), ending.copies.get(path)), f"{path} is half a copy after `{line}`")
    for file in machine.project.rglob("skillpm.*"):
        if ".skillpm" not in file.parts:
            tomllib.loads(file.read_text())
    has_begun = _is_pending(machine) or now != old
    # Each member has a transaction of its own, so `sync` would not go on to one that `update` had not reached.
    next_line = "sync" if has_begun and not line.startswith("update") else line
    machine.spawn(next_line, None if line == "undo" else 0)
    require(machine.snapshot() == ending.project, f"the run after a killed `{line}` did not finish the job")


def crowd(lab):
    lab.server.repo("acme/skills", _skills("one"))
    lab.server.repo("acme/market", _plugins("one"))
    lines = [f"install acme/skills -s {name}" for name in _NAMES]
    lines += [f"install acme/market --plugin {name} -y" for name in _PLUGINS]
    for _ in range(lab.runs):
        _in_one_project(lab.machine(), lines)
        _on_one_cache(lab.machine(), lines)
    print(f"{lab.runs} rounds of {len(lines)} installs at once, on one monorepo and then on one cache: none lost.\n")


def _in_one_project(machine, lines):
    """Every other one goes to the member, while two syncs from the root cover both."""
    folders = [machine.project, _add_member(machine)]
    jobs = [(line, folders[index % 2]) for index, line in enumerate(lines)]
    _all_at_once(machine, [*jobs, ("sync", machine.project), ("sync", machine.project)])
    machine.spawn("verify")
    pinned = []
    for folder in folders:
        lock = tomllib.loads((folder / "skillpm.lock").read_text())
        pinned += [*lock["skills"], *lock["plugins"]]
    require(sorted(pinned) == sorted([*_NAMES, *_PLUGINS]), "an install was lost")


def _on_one_cache(machine, lines):
    folders = [machine.root / f"project{index}" for index in range(len(lines))]
    for folder in folders:
        folder.mkdir()
    _all_at_once(machine, zip(lines, folders, strict=True))
    for folder in folders:
        machine.spawn("verify", cwd=folder)


def _all_at_once(machine, jobs):
    processes = [(line, machine.start(line, folder)) for line, folder in jobs]
    for line, process in processes:
        _, errors = process.communicate()
        require(process.returncode == 0, f"`{line}` exited {process.returncode}: {errors}")
