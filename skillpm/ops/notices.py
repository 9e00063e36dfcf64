"""What a person is told about a plan: why a skill is held, what clashes, and what might help."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from skillpm import fs
from skillpm.agents.collisions import Survey, collisions
from skillpm.agents.folders import detect, install_folder, install_folders, read_folders
from skillpm.engine.run import Run
from skillpm.engine.state import State, agents_in_play
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.ops.patching import patch_hash
from skillpm.outcome import Problem, problem
from skillpm.scope.lock import Pin
from skillpm.scope.manifest import Manifest
from skillpm.scope.plan import Action, Found, differences
from skillpm.scope.receipts import Receipts
from skillpm.scope.scope import LOCK, Scope
from skillpm.skill.content import SKILL_FILE, Content
from skillpm.skill.extract import windows_faults
from skillpm.skill.frontmatter import parse_frontmatter
from skillpm.skill.names import install_name
from skillpm.skill.permissions import exposed_folder


def lock_drift(state: State) -> dict[str, str]:
    """How each entry in the lock fails to answer the manifest."""
    manifest, lock = state.manifest, state.lock
    if lock.rivals is not None:
        return {LOCK: "has a merge conflict"}
    drift = dict.fromkeys(sorted(lock.sets.keys() - manifest.sets.keys()), "is a set that the manifest does not have")
    members: dict[str, str] = {}
    for name, one in manifest.sets.items():
        if name in lock.sets and lock.sets[name].want == one.unfiltered:
            members = dict.fromkeys(manifest.members(name, lock.sets[name].skills), name) | members
        else:
            drift[name] = "is a set that has changed in the manifest since it was locked"
    for name in sorted({*manifest.skills, *members, *lock.skills}):
        pin, want = lock.skills.get(name), manifest.skills.get(name)
        if pin and pin.set and pin.set in manifest.sets and manifest.sets[pin.set].key == "source":
            want = want or manifest.sets[pin.set].source
        if pin is None:
            drift[name] = "is in the manifest but not the lock"
        elif name not in manifest.skills and name not in members:
            drift[name] = "is in the lock but not the manifest"
        elif (want and not pin.satisfies(name, want)) or (name in manifest.skills) == bool(pin.set):
            drift[name] = "has changed in the manifest since it was locked"
        elif name in manifest.patches and not state.scope.patch_file(name).exists():
            drift[name] = "has a patch whose file is missing"
        elif pin.patch != patch_hash(state.patch(name) if name in manifest.patches else None):
            drift[name] = "has a patch that changed since it was locked"
    return drift


def require_no_drift(state: State) -> None:
    if drift := lock_drift(state):
        details, hint = [f"{name} {how}" for name, how in drift.items()], f"run `skillpm sync{state.scope.flag}` first"
        raise SkillpmError("the lock is out of date", hint, kind=ErrorKind.DRIFT, details=details)


def moved_pins(old: Mapping[str, Pin], new: Mapping[str, Pin]) -> dict[str, str]:
    wrong = {
        name: "has a `can` that its files do not bear out"
        for name in old.keys() & new.keys()
        if old[name].can != new[name].can
    }
    return wrong | {
        name: f"has changed in {new[name].source.label}: expected {old[name].result}, actual {new[name].result}"
        if name in old and name in new
        else "has come or gone in its set"
        for name in sorted({*old, *new})
        if old.get(name) != new.get(name)
    }


def blocked(
    run: Run, actions: Sequence[Action], found: Mapping[Path, Found], receipts: Receipts, pins: Mapping[str, Pin]
) -> list[Problem]:
    problems = []
    for action in (one for one in actions if one.blocked):
        place = fs.pretty(action.path)
        if action.verb == "edited":
            files = differences(found[action.path].files, receipts[action.path])
            error = SkillpmError(
                f"{place} was edited ({some(files)}), and is left as it is",
                f"`skillpm patch{run.scope.flag} {action.name}` keeps your edits; --force drops them, with a backup"
                if action.name in pins
                else "--force removes it and keeps a backup",
                kind=ErrorKind.EDITED,
                details=files if len(files) > 5 else (),
            )
        elif found[action.path].kind == "source":
            error = SkillpmError(
                f"{place} holds a skill's source", "use --as for another name", kind=ErrorKind.COLLISION
            )
        elif tool := _installer_of(run.scope, action.name):
            hint = f"`skillpm import{run.scope.flag}` adopts what {tool} installed"
            error = SkillpmError(
                f"{place} was installed by {tool}, and is left as it is", hint, kind=ErrorKind.COLLISION
            )
        else:
            error = SkillpmError(
                f"{place} was not installed by skillpm, and is left as it is",
                "`install --as NAME` uses another name; --force replaces it and keeps a backup",
                kind=ErrorKind.COLLISION,
            )
        problems.append(problem(error, action.name))
    return problems


def _installer_of(scope: Scope, name: str) -> str | None:
    from skillpm.agents.peers import read_peers

    return next((one.tool for one in read_peers(scope).skills if install_name(one.folder) == name), None)


def warnings(
    scope: Scope, manifest: Manifest, fresh: Mapping[str, Content], planned: Mapping[Path, Content | None]
) -> list[str]:
    """Flaws in the skills that are newly pinned, and clashes once the plan is carried out."""
    found = []
    for name, content in sorted(fresh.items()):
        head = parse_frontmatter(content.files[SKILL_FILE].read())
        found += [f"{name}/{SKILL_FILE}:{fault.line} {fault.message}" for fault in head.faults]
        if not head.text("description") and not any(fault.rule == "frontmatter" for fault in head.faults):
            found.append(f"{name}/{SKILL_FILE} has no description, and most agents skip such a skill")
        found += [f"{fault}, so it cannot be installed there" for fault in windows_faults(name, content.files)[:1]]
        if name == "synced":
            found.append("Claude Code reserves the name synced, and skips a skill called so; use --as")
    agents = agents_in_play(scope, manifest)
    return found + collisions(Survey(scope.project, planned), agents, install_folders(scope, (), manifest.dirs))


def exposure(scope: Scope, folders: Sequence[Path]) -> list[str]:
    """The folders above a managed library are not skillpm's to mend."""
    nearest = [next(one for one in (path, *path.parents) if one.exists()) for path in folders if scope.kind == "system"]
    found = (one for folder in nearest for one in exposed_folder(folder, owner=0, system=True))
    return list(dict.fromkeys(f"{one.file} {one.message}, so the skills below it could be swapped" for one in found))


def hints(scope: Scope, manifest: Manifest, folders: Sequence[Path]) -> list[str]:
    return [
        f"{agent.name} is on this machine but reads none of these folders; "
        f"`skillpm install{scope.flag} -a {agent.id}` adds its own"
        for agent in detect(scope.project)
        if install_folder(agent, scope)
        and not any(fs.real(folder) in folders for _, folder in read_folders(agent, scope.project))
    ]
