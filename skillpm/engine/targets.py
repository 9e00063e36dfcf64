"""What a command adds to the manifest besides skills: agents, folders and allowances."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from skillpm import fs
from skillpm.agents.folders import find_agent, install_folder, install_folders
from skillpm.agents.table import AGENTS, MCP
from skillpm.engine.state import State
from skillpm.engine.typed import spell_path
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.scope.manifest import parse_manifest
from skillpm.scope.scope import Scope
from skillpm.skill.content import HASH
from skillpm.skill.names import check_key

if TYPE_CHECKING:
    from skillpm.scope.manifest_editor import ManifestEditor


@dataclass(frozen=True)
class Targets:
    """As they were typed."""

    agents: Sequence[str] = ()
    dirs: Sequence[str] = ()
    allow_hidden: Sequence[str] = ()
    """Each is NAME=HASH."""


def check_targets(scope: Scope, targets: Targets) -> None:
    """So that a mistake is reported before any wait."""
    install_folders(scope, typed_agents(scope, targets), _dirs(scope, targets))
    _allowances(targets)


def edit_targets(state: State, targets: Targets) -> "ManifestEditor":
    """An editor of the manifest, with the targets added."""
    from skillpm.scope.manifest_editor import ManifestEditor

    scope = state.scope
    check_targets(scope, targets)
    editor = ManifestEditor(state.manifest_data)
    if _keeps_default_agents(state, targets):
        editor.extend("agents", state.placement.agents)
    if targets.agents or not (state.inherited or scope.is_personal):
        editor.extend("agents", typed_agents(scope, targets))
    if targets.dirs:
        editor.extend("dirs", _dirs(scope, targets))
    for name, hash in _allowances(targets).items():
        editor.put(name, hash, "allow-hidden")
    return editor


def typed_hash(text: str, option: str) -> str:
    hash = "sha256:" + text.strip().lower().removeprefix("sha256:")
    if not HASH.fullmatch(hash):
        hint = f"give {option} sha256: and 64 hex digits"
        raise SkillpmError(f"{text!r} is not a hash", hint, kind=ErrorKind.INVALID)
    return hash


def _keeps_default_agents(state: State, targets: Targets) -> bool:
    """They are written down, unless the first install names others. A member goes on following its root until -a."""
    if state.inherited:
        return (
            bool(targets.agents) and parse_manifest(state.manifest_data, fs.pretty(state.scope.manifest)).agents is None
        )
    if state.manifest.agents is not None:
        return False
    if state.manifest.entries:
        return True
    names_a_library = targets.dirs and state.scope.kind == "system"
    return not targets.agents and not names_a_library


def typed_agents(scope: Scope, targets: Targets) -> list[str]:
    agents = [find_agent(id).id for id in targets.agents if id != "*"]
    if "*" in targets.agents:
        agents += [agent.id for agent in AGENTS.values() if agent is not MCP and install_folder(agent, scope)]
    return agents


def _dirs(scope: Scope, targets: Targets) -> list[str]:
    folders = [scope.contain(scope.cwd / fs.expand_user(text)) for text in targets.dirs]
    return [spell_path(scope, folder).removeprefix("./") for folder in folders]


def _allowances(targets: Targets) -> dict[str, str]:
    allowances = {}
    for text in targets.allow_hidden:
        name, _, hash = text.partition("=")
        allowances[check_key(name, "--allow-hidden")] = typed_hash(hash, "--allow-hidden NAME=")
    return allowances
