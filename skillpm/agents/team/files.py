"""The entries that a manifest's `[team]` table stands for."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from skillpm.agents.team.start_hooks import LAUNCHER, START_HOOKS, Launch
from skillpm.model.entry import Entry, Slot
from skillpm.project.manifest import TeamSetup
from skillpm.project.scope import Scope, git_root
from skillpm.util.regex import regex

WORKFLOWS = ("skills-check.yml", "skills-update.yml", "copilot-setup-steps.yml")
_ATTRIBUTES = "# sh cannot read a script that has Windows's line endings.\n* text eol=lf\n"
_PLAIN_PATH = regex(r"[\w ./@+-]*")


def team_entries(scope: Scope, setup: TeamSetup, agents: Iterable[str]) -> list[Entry]:
    entries: list[Entry] = []
    if setup.start_hooks and path_in_repository(scope) is not None:
        entries += _start_hooks(scope, setup, agents)
    if setup.workflows:
        entries += [_from_template(scope.root / ".github/workflows" / name, setup) for name in WORKFLOWS]
    return entries


def path_in_repository(scope: Scope) -> str | None:
    """Return a project's path from the top of its repository, if it has one that every shell takes as text."""
    top = git_root(scope.root) if scope.kind == "project" else None
    path = scope.root.relative_to(top).as_posix() if top else None
    return path if path and _PLAIN_PATH.fullmatch(path) else None


def _start_hooks(scope: Scope, setup: TeamSetup, agents: Iterable[str]) -> Iterator[Entry]:
    launcher = scope.root / LAUNCHER
    yield _from_template(launcher, setup)
    yield Entry(Slot(launcher.with_name(".gitattributes")), _ATTRIBUTES)
    from_top = Path(path_in_repository(scope) or ".", LAUNCHER).as_posix()
    for agent in agents:
        hook = START_HOOKS.get(agent)
        if hook:
            launch = Launch(
                f"sh {LAUNCHER} {agent}", f"git -c \"alias.skillpm-start=!sh './{from_top}'\" skillpm-start {agent}"
            )
            slot = Slot(scope.root / hook.file, ("hooks", hook.event), LAUNCHER, hook.preamble)
            yield Entry(slot, [hook.declare(launch)], agent=agent)


def _from_template(file: Path, setup: TeamSetup) -> Entry:
    template = Path(__file__).with_name(file.name).read_text(encoding="utf-8")
    return Entry(Slot(file), template.replace("@ADDRESS@", setup.address))
