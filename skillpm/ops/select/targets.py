"""What a command adds to the manifest besides skills: agents, folders and allowances."""

from collections.abc import Sequence

from skillpm.agents.folders import find_agent, install_folder, install_folders
from skillpm.agents.placement import Placement
from skillpm.agents.table import AGENTS, MCP
from skillpm.model.edits import Edits
from skillpm.model.names import parse_pin_key
from skillpm.model.source import HASH
from skillpm.ops.select.arguments import spell_path
from skillpm.project.layers import Layer, State
from skillpm.project.scope import Scope
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.frozen import frozen


@frozen
class Targets:
    """As they were typed."""

    agents: Sequence[str] = ()
    dirs: Sequence[str] = ()
    allow_hidden: Sequence[str] = ()
    """Each is NAME=HASH."""


def check_targets(scope: Scope, targets: Targets) -> None:
    """Raise for a mistake in them, before any wait."""
    install_folders(scope, typed_agents(scope, targets), _dirs(scope, targets))
    _allowances(targets)


def edit_targets(state: State, targets: Targets) -> Edits:
    """Return the edits that add the targets to the manifest."""
    scope, layer = state.scope, state.layers[0]
    check_targets(scope, targets)
    edits = Edits()
    if _keeps_default_agents(layer, targets):
        edits.extend("agents", Placement(state).agents)
    if targets.agents or not (layer.inherited or layer.below):
        edits.extend("agents", typed_agents(scope, targets))
    if targets.dirs:
        edits.extend("dirs", _dirs(scope, targets))
    for name, hash in _allowances(targets).items():
        edits.put(name, hash, "allow-hidden")
    return edits


def typed_hash(text: str, option: str) -> str:
    hash = "sha256:" + text.strip().lower().removeprefix("sha256:")
    if not HASH.fullmatch(hash):
        hint = f"give {option} sha256: and 64 hex digits"
        raise SkillpmError(f"{text!r} is not a hash", hint, kind=ErrorKind.INVALID)
    return hash


def _keeps_default_agents(layer: Layer, targets: Targets) -> bool:
    """Return whether to write the default agents down. A member goes on following its root until -a."""
    if layer.below or layer.own_manifest.agents is not None:
        return False
    if layer.inherited:
        return bool(targets.agents)
    names_a_library = targets.dirs and layer.scope.kind == "system"
    return bool(layer.manifest.entries) or not (targets.agents or names_a_library)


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
        allowances[str(parse_pin_key(name, "--allow-hidden"))] = typed_hash(hash, "--allow-hidden NAME=")
    return allowances
