"""What a person is told about a plan: why a skill is held, what clashes, and what might help."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from skillpm import fs
from skillpm.errors import SkillpmError, some
from skillpm.ops.outcome import Problem, problem
from skillpm.ops.run import Run
from skillpm.ops.state import agents_in_play
from skillpm.scope.agents import detect, install_folder, install_folders, read_folders
from skillpm.scope.collisions import Survey, collisions
from skillpm.scope.lock import Lock, Pin
from skillpm.scope.manifest import Manifest
from skillpm.scope.plan import Action, Found, differences
from skillpm.scope.receipts import Receipts
from skillpm.scope.scope import Scope
from skillpm.skill.content import SKILL_FILE, Content
from skillpm.skill.frontmatter import parse_frontmatter


def lock_drift(manifest: Manifest, lock: Lock) -> dict[str, str]:
    """How each skill's entry in the lock fails to answer the manifest."""
    drift = dict.fromkeys(sorted(lock.skills.keys() - manifest.skills.keys()), "is in the lock but not the manifest")
    for name, want in manifest.skills.items():
        if name not in lock.skills:
            drift[name] = "is in the manifest but not the lock"
        elif not lock.skills[name].satisfies(name, want):
            drift[name] = "has changed in the manifest since it was locked"
    return drift


def moved_pins(old: Mapping[str, Pin], new: Mapping[str, Pin]) -> dict[str, str]:
    return {
        name: f"has changed in {pin.source.label}: expected {old[name].result}, actual {pin.result}"
        for name, pin in new.items()
        if name in old and pin != old[name]
    }


def blocked(
    run: Run, actions: Sequence[Action], found: Mapping[Path, Found], receipts: Receipts, pins: Mapping[str, Pin]
) -> list[Problem]:
    problems = []
    for action in actions:
        place = fs.pretty(action.path)
        if action.verb == "edited":
            files = differences(found[action.path].files, receipts[action.path])
            error = SkillpmError(
                f"{place} was edited ({some(files)}), and is left as it is",
                f"--force {'replaces' if action.name in pins else 'removes'} it and keeps a backup",
                kind="edited",
                details=files if len(files) > 5 else (),
            )
        elif action.verb == "foreign" and found[action.path].kind == "source":
            error = SkillpmError(f"{place} holds a skill's source", "use --as for another name", kind="collision")
        elif action.verb == "foreign":
            error = SkillpmError(
                f"{place} was not installed by skillpm, and is left as it is",
                "`install --as NAME` uses another name; --force replaces it and keeps a backup",
                kind="collision",
            )
        else:
            continue
        problems.append(problem(error, action.name))
    return problems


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
        if name == "synced":
            found.append("Claude Code reserves the name synced, and skips a skill called so; use --as")
    agents = agents_in_play(scope, manifest)
    return found + collisions(Survey(scope.project, planned), agents, install_folders(scope, (), manifest.dirs))


def hints(scope: Scope, manifest: Manifest, folders: Sequence[Path]) -> list[str]:
    return [
        f"{agent.name} is on this machine but reads none of these folders; "
        f"`skillpm install{scope.flag} -a {agent.id}` adds its own"
        for agent in detect(scope.project)
        if install_folder(agent, scope)
        and not any(fs.real(folder) in folders for _, folder in read_folders(agent, scope.project))
    ]
